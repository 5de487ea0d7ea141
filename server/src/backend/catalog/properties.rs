//! A node's owner, settings and particulars, as labelled text.

use itertools::Itertools;
use tidemark_app::ui::format;
use tidemark_diagnostic::secrets::mask;
use tidemark_project::{Json, Node, Owner, Project, Threshold};

const SHOWN_APART: [&str; 5] = ["tags", "meta", "freshness", "loaded_at_field", "loaded_at_query"];

fn text(value: &Json) -> String {
    match value {
        Json::String(text) => mask(text).into_owned(),
        Json::Array(items) => items.iter().map(text).join(", "),
        Json::Object(fields) => {
            format!("{{{}}}", fields.iter().map(|(key, value)| format!("{key}: {}", text(value))).join(", "))
        }
        other => other.to_string(),
    }
}

/// The exposure's owner, `meta.owner`, or the owner of the node's group.
pub fn owner(project: &Project, node: &Node) -> Option<String> {
    let named = |owner: &Owner| owner.name.clone().or_else(|| owner.email.as_ref().map(text));
    let group = || project.groups().iter().find(|group| node.group.as_ref() == Some(&group.name));
    let in_meta = || node.meta().get("owner").or_else(|| node.source()?.source_meta.get("owner")).map(text);
    node.exposure()
        .and_then(|exposure| named(&exposure.owner))
        .or_else(in_meta)
        .or_else(|| named(&group()?.owner))
}

/// The settings that the project made. `meta` is spread out.
pub fn config(node: &Node) -> Vec<(String, String)> {
    let is_empty = |value: &Json| {
        value.is_null()
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(serde_json::Map::is_empty)
    };
    let settings = node
        .config
        .explicit()
        .iter()
        .filter(|(key, value)| !SHOWN_APART.contains(&key.as_str()) && !is_empty(value));
    let meta = node.meta().iter().map(|(key, value)| (format!("meta.{key}"), text(value)));
    settings.map(|(key, value)| (key.clone(), text(value))).chain(meta).collect()
}

pub fn properties(node: &Node) -> Vec<(String, String)> {
    let mut all = vec![("Package", Some(node.package.to_string())), ("Group", node.group.clone())];
    if let Some(model) = node.model() {
        all.extend([
            ("Access", Some(node.config.access().to_owned())),
            ("Key", Some(model.primary_key.join(", "))),
            ("Contract", node.config.contract().enforced.then(|| "enforced".to_owned())),
            ("Latest version", model.latest_version.as_ref().map(ToString::to_string)),
            ("Deprecated on", model.deprecation_date.clone()),
        ]);
    }
    if let Some(source) = node.source() {
        let limit =
            |limit: Option<Threshold>| limit.map(|limit| format::plural(limit.count, limit.period.as_str()));
        all.extend([
            ("Loader", Some(source.loader.clone())),
            ("Loaded at", source.loaded_at_field.clone().or_else(|| source.loaded_at_query.clone())),
            ("Rows checked", source.freshness.as_ref().and_then(|rules| rules.filter.clone())),
            ("Late after", limit(source.freshness.as_ref().and_then(|rules| rules.warn_after))),
            ("Stale after", limit(source.freshness.as_ref().and_then(|rules| rules.error_after))),
        ]);
    }
    if let Some(exposure) = node.exposure() {
        all.extend([
            ("Label", exposure.label.clone()),
            ("Type", Some(exposure.kind.clone())),
            ("Maturity", exposure.maturity.clone()),
            ("Contact", exposure.owner.email.as_ref().map(text)),
        ]);
    }
    if let Some(test) = node.generic_test() {
        all.push(("Test", Some(test.name.clone())));
        all.extend(
            test.kwargs
                .iter()
                .filter(|(key, _)| *key != "model")
                .map(|(key, value)| (key.as_str(), Some(text(value)))),
        );
    }
    let properties_file = node.patch.as_ref().map(|(file, _)| file.shown_path.clone());
    all.extend([("Described in", properties_file), ("Unique id", Some(node.unique_id.clone()))]);
    let given = |(label, value): (&str, Option<String>)| {
        Some((label.to_owned(), mask(&value.filter(|value| !value.is_empty())?).into_owned()))
    };
    all.into_iter().filter_map(given).collect()
}
