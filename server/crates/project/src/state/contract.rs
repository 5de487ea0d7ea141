//! Changes that break a model's contract with its readers.

use chrono::{DateTime, Utc};
use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Manifest;
use crate::{Json, Project};

fn is_enforced(model: &Json) -> bool {
    model["contract"]["enforced"] == true
}

fn holds_constraints(model: &Json) -> bool {
    matches!(model["config"]["materialized"].as_str(), Some("table" | "incremental"))
}

fn columns(model: &Json) -> impl Iterator<Item = (&String, &Json)> {
    model["columns"].as_object().into_iter().flatten()
}

/// Everything that the model promises; null if it promises nothing.
pub(super) fn terms(model: &Json) -> Json {
    if !is_enforced(model) {
        return Json::Null;
    }
    let promised = columns(model)
        .map(|(name, column)| (name.clone(), json!([column["data_type"], column["constraints"]])));
    let constraints =
        holds_constraints(model).then(|| [&model["config"]["materialized"], &model["constraints"]]);
    json!([promised.collect::<Json>(), constraints])
}

/// A break is an error in a versioned model, and a warning in any other.
pub(super) fn check_for_breaks(
    project: &Project,
    manifest: &Manifest,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let mut ids: Vec<&String> = manifest.nodes.keys().filter(|id| id.starts_with("model.")).collect();
    ids.sort_unstable();
    for (id, old) in ids.into_iter().filter_map(|id| Some((id, manifest.node(id).filter(is_enforced)?))) {
        let node = project.by_unique_id(id);
        let retirement = old["deprecation_date"].as_str().and_then(|date| date.parse::<DateTime<Utc>>().ok());
        let found = match node {
            Some(node) => breaks(&old, &project.node_json(node, None)),
            None if retirement.is_some_and(|date| date < Utc::now()) => Vec::new(),
            None => vec!["the model was removed, renamed or disabled".into()],
        };
        if found.is_empty() {
            continue;
        }
        let problem = Diagnostic::new(format!("this is a breaking change to the contract of {id}"))
            .hint("make the change in a new version of the model");
        let problem = found.into_iter().fold(problem, Diagnostic::note);
        let problem = node.into_iter().fold(problem, |problem, node| problem.at(node.place()));
        if !old["version"].is_null() {
            return Err(problem);
        }
        warnings.push(problem.code("UnversionedBreakingChange"));
    }
    Ok(())
}

fn breaks(old: &Json, new: &Json) -> Vec<String> {
    if !is_enforced(new) {
        return vec!["the contract is no longer enforced".into()];
    }
    let lost_constraints = |before: &Json, after: &Json| -> Vec<String> {
        let kept = after["constraints"].as_array().filter(|_| holds_constraints(new));
        let held = before["constraints"].as_array().filter(|_| holds_constraints(old)).into_iter().flatten();
        let lost = held.filter(|constraint| kept.is_none_or(|kept| !kept.contains(constraint)));
        let subject = before["name"].as_str().unwrap_or_default();
        lost.map(|constraint| format!("`{subject}` lost a {} constraint", constraint["type"])).collect()
    };
    // A change of length or precision alone does not count.
    let base_type = |column: &Json| {
        column["data_type"].as_str()?.split('(').next().map(|name| name.trim().to_lowercase())
    };
    let mut found = lost_constraints(old, new);
    for (name, before) in columns(old) {
        let Some(after) = new["columns"].get(name) else {
            found.push(format!("the column `{name}` was removed"));
            continue;
        };
        if base_type(before) != base_type(after) {
            found.push(format!(
                "the column `{name}` changed from {} to {}",
                before["data_type"], after["data_type"]
            ));
        }
        found.extend(lost_constraints(before, after));
    }
    found
}
