//! Joins nodes to the entries that describe them in properties files.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;
use tidemark_template::{Source, has_jinja};

use super::code::Draft;
use super::columns::{Declared, without_repeats};
use super::generic_tests::Subject;
use super::matching::{Assigned, Matching};
use super::{Parser, Properties};
use crate::config::Layer;
use crate::document::Yaml;
use crate::{Details, Model, Node, NodeKind, Version};

const SECTIONS: [(&str, NodeKind); 6] = [
    ("models", NodeKind::Model),
    ("seeds", NodeKind::Seed),
    ("snapshots", NodeKind::Snapshot),
    ("analyses", NodeKind::Analysis),
    ("data_tests", NodeKind::Test),
    ("functions", NodeKind::Function),
];

const FILE_KEYS: &[&str] = &[
    "version",
    "models",
    "seeds",
    "snapshots",
    "analyses",
    "data_tests",
    "functions",
    "sources",
    "macros",
    "exposures",
    "groups",
    "unit_tests",
    "metrics",
    "semantic_models",
    "saved_queries",
    "anchors",
];

const ENTRY_KEYS: &[&str] = &[
    "name",
    "description",
    "config",
    "columns",
    "tests",
    "data_tests",
    "constraints",
    "versions",
    "latest_version",
    "deprecation_date",
    "time_spine",
    "quote_columns",
    "relation",
    "meta",
    "docs",
    "group",
    "contract",
    "access",
    "arguments",
    "returns",
    "overloads",
];

/// Configs that may stand beside `config:` instead of under it.
const OLDER_KEYS: &[&str] = &["meta", "docs", "group", "contract", "access"];

/// One entry of a properties file, or one version of a model in it.
#[derive(Clone)]
pub(super) struct Patch<'a> {
    pub file: &'a Properties,
    pub kind: NodeKind,
    pub name: String,
    pub entry: Yaml<'a>,
    pub version: Option<Versioned<'a>>,
}

#[derive(Clone)]
pub(super) struct Versioned<'a> {
    pub entry: Yaml<'a>,
    pub version: Version,
    pub latest: Version,
}

impl<'a> Patch<'a> {
    /// The version's entry if it has `key`, or else the model's.
    pub fn with_key(&self, keys: &[&str]) -> Yaml<'a> {
        let own = self.version.as_ref().map(|version| version.entry);
        own.filter(|entry| keys.iter().any(|key| entry.get(key).is_some())).unwrap_or(self.entry)
    }

    /// The names of the files that may define the node, best first.
    pub fn file_stems(&self) -> Vec<String> {
        let Some(Versioned { entry, version, latest }) = &self.version else {
            return vec![self.name.clone()];
        };
        let own = entry.text("defined_in").unwrap_or_else(|| format!("{}_v{version}", self.name));
        [own].into_iter().chain((version == latest).then(|| self.name.clone())).collect()
    }

    fn column_entries(&self) -> Vec<Yaml<'a>> {
        let shared = self.entry.items("columns");
        let Some(version) = &self.version else { return shared.collect() };
        let is_rule = |item: &Yaml| item.get("include").or(item.get("exclude")).is_some();
        let (rules, own): (Vec<Yaml>, Vec<Yaml>) = version.entry.items("columns").partition(is_rule);
        let listed = |key| rules.first().map_or_default(|rule| rule.strings(key));
        let (included, excluded) = (listed("include"), listed("exclude"));
        let takes_all = rules.first().is_none_or(|rule| rule.get("include").is_none())
            || included.iter().any(|name| name == "all" || name == "*");
        let is_kept = |column: &Yaml| {
            column
                .text("name")
                .is_none_or(|name| (takes_all || included.contains(&name)) && !excluded.contains(&name))
        };
        shared.filter(is_kept).chain(own).collect()
    }
}

impl Parser {
    /// The finished nodes, and after each one its generic tests.
    pub(super) fn patch(&self, drafts: Vec<Draft>, properties: &[Properties]) -> Vec<Node> {
        let patches: Vec<Patch> = properties.par_iter().flat_map_iter(patches_in).collect();
        let Matching { assigned, misplaced } = self.match_up(&drafts, &patches);
        let finished =
            drafts.into_par_iter().zip(assigned).flat_map_iter(|(draft, patch)| self.finish(draft, patch));
        let mut nodes: Vec<Node> = finished.collect();
        // An entry under the wrong section still has its tests run.
        nodes.extend(misplaced.into_iter().flat_map(|(patch, id)| {
            let columns = self.columns(patch.column_entries().into_iter());
            self.generic_tests(&Subject::of_patch(patch, id, None), &columns)
        }));
        nodes
    }

    fn finish(&self, Draft { mut node, calls }: Draft, patch: Option<Assigned>) -> Vec<Node> {
        let mut layers = Vec::new();
        let mut columns = Vec::new();
        if let Some(Assigned { patch, .. }) = patch {
            let entries =
                [patch.entry].into_iter().chain(patch.version.as_ref().map(|version| version.entry));
            layers.extend(entries.map(|entry| Layer::of_entry(entry, OLDER_KEYS)));
            columns = self.columns(patch.column_entries().into_iter());
            self.apply(&mut node, patch, &columns);
        }
        self.configure(&mut node, &layers.iter().chain([&calls]).collect_vec());
        self.name_relation(&mut node);
        self.record_hooks(&mut node);

        let subject = patch.filter(|assigned| assigned.has_tests);
        let subject = subject
            .map(|assigned| Subject::of_patch(assigned.patch, node.unique_id.clone(), node.group.clone()));
        let mut nodes = subject.map_or_default(|subject| self.generic_tests(&subject, &columns));
        node.columns = without_repeats(columns);
        super::generic_tests::infer_primary_key(&mut node, &nodes);
        nodes.insert(0, node);
        nodes
    }

    fn apply(&self, node: &mut Node, patch: &Patch, columns: &[Declared]) {
        let description = self.describe(patch.with_key(&["description"]));
        node.description = description.text;
        node.doc_blocks = description.blocks;
        node.patch = Some((patch.file.document.file.clone(), patch.entry.line()));
        if let Some(Versioned { version, .. }) = &patch.version {
            node.name.clone_from(&patch.name);
            node.relation.identifier.clone_from(&patch.name);
            node.unique_id = format!("model.{}.{}.v{version}", node.package, patch.name);
            node.fqn.pop();
            node.fqn.extend([patch.name.clone(), format!("v{version}")]);
            node.config = self.config_of(node, &[]);
        }
        if node.kind == NodeKind::Function {
            node.details = Details::Function(Box::new(self.function(patch.entry)));
        }
        if node.kind != NodeKind::Model {
            return;
        }
        let constrained = patch.with_key(&["constraints"]);
        for entry in columns.iter().map(|(_, entry)| *entry).chain([constrained]) {
            self.mention_foreign_keys(node, entry);
        }
        let own = patch.version.as_ref().map_or(patch.entry, |version| version.entry);
        let time_spine = |spine: Yaml| {
            let custom = spine.get("custom_granularities").map_or(json!([]), Yaml::json);
            json!({
                "standard_granularity_column": spine.required("standard_granularity_column"),
                "custom_granularities": custom,
            })
        };
        node.details = Details::Model(Box::new(Model {
            version: patch.version.as_ref().map(|version| version.version.clone()),
            latest_version: patch.version.as_ref().map(|version| version.latest.clone()),
            deprecation_date: own.get("deprecation_date").and_then(deprecation_date),
            constraints: constrained.items("constraints").filter_map(Yaml::deserialize).collect(),
            primary_key: Vec::new(),
            time_spine: patch.entry.section("time_spine").map(time_spine),
        }));
    }

    /// A `ref` in a hook makes a parent too.
    fn record_hooks(&self, node: &mut Node) {
        if node.kind == NodeKind::Test || node.config.explicit().is_empty() {
            return;
        }
        let hooks = node.config.pre_hooks().into_iter().chain(node.config.post_hooks());
        for hook in hooks.filter(|hook| has_jinja(&hook.sql)).collect_vec() {
            let source = Source::new(format!("a hook of {}", node.file.shown_path), hook.sql);
            let mut mentions =
                self.record(node, |renderer| renderer.render_source(&source).map(drop)).mentions;
            mentions.refs.retain(|parent| parent.name != node.name);
            self.keep_direct_calls(&mut mentions, &node.package, source.text());
            node.mentions.extend(mentions);
        }
    }
}

fn patches_in(file: &Properties) -> Vec<Patch<'_>> {
    let root = file.document.root();
    root.check_keys(FILE_KEYS);
    let mut patches = Vec::new();
    for (section, kind) in SECTIONS {
        for (name, entry) in root.named_items(section) {
            entry.check_keys(ENTRY_KEYS);
            let patch = Patch { file, kind, name, entry, version: None };
            let versions = if kind == NodeKind::Model { versions(entry) } else { Vec::new() };
            patches.extend(
                versions.iter().map(|version| Patch { version: Some(version.clone()), ..patch.clone() }),
            );
            patches.extend(versions.is_empty().then_some(patch));
        }
    }
    patches
}

fn versions(model: Yaml) -> Vec<Versioned> {
    let entries = model.items("versions").filter(|entry| entry.is_mapping() && entry.required("v").is_some());
    let listed: Vec<(Yaml, Version)> = entries.filter_map(|entry| Some((entry, entry.parse("v")?))).collect();
    for (entry, version) in listed.iter().duplicates_by(|(_, version)| version.to_string()) {
        entry.fail(format!("version {version} is listed twice"), "keep one of the two entries");
    }
    let known = || listed.iter().map(|(_, version)| version);
    let Some(latest) = model.parse("latest_version").or_else(|| known().max_by(|a, b| a.compare(b)).cloned())
    else {
        return Vec::new();
    };
    if let Some(written) = model.get("latest_version").filter(|_| !known().contains(&latest)) {
        written.fail(
            format!("{latest} is not among the model's versions"),
            format!("add `- v: {latest}` under `versions`"),
        );
    }
    listed.into_iter().map(|(entry, version)| Versioned { entry, version, latest: latest.clone() }).collect()
}

fn deprecation_date(written: Yaml) -> Option<String> {
    let text = written.as_text()?;
    let moment = super::checks::parse_moment(&text);
    if moment.is_none() {
        written.fail("`deprecation_date` is not a date", "write it as 2030-01-31");
    }
    moment.map(|moment| moment.to_rfc3339())
}
