//! The artifacts of an earlier invocation, of Tidemark or of dbt.

mod contract;
mod modified;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tidemark_diagnostic::{Diagnostic, Place, Result};

use crate::{Json, Node, NodeKind, RelationName};

const MANIFEST: &str = "manifest.json";
const RUN_RESULTS: &str = "run_results.json";
const SOURCES: &str = "sources.json";

/// A `--state` or `--defer-state` folder.
#[derive(Debug)]
pub struct State {
    folder: PathBuf,
    manifest: Option<Manifest>,
    results: Option<Results>,
    sources: Option<Results>,
}

/// Each node is kept as text until it is needed, since parsed JSON takes many times the memory.
type Nodes = HashMap<String, Box<RawValue>>;

#[derive(Debug, Deserialize)]
struct Manifest {
    nodes: Nodes,
    #[serde(default)]
    sources: Nodes,
    #[serde(default)]
    exposures: Nodes,
    #[serde(default)]
    metrics: Nodes,
    #[serde(default)]
    semantic_models: Nodes,
    #[serde(default)]
    saved_queries: Nodes,
    #[serde(default)]
    unit_tests: Nodes,
    #[serde(default)]
    functions: Nodes,
    #[serde(default)]
    macros: HashMap<String, OldMacro>,
}

#[derive(Debug, Deserialize)]
struct OldMacro {
    macro_sql: String,
}

#[derive(Debug, Deserialize)]
struct Results {
    results: Vec<Outcome>,
}

#[derive(Debug, Deserialize)]
struct Outcome {
    unique_id: String,
    status: String,
    max_loaded_at: Option<String>,
}

impl Manifest {
    fn node(&self, unique_id: &str) -> Option<Json> {
        let Self {
            nodes,
            sources,
            exposures,
            metrics,
            semantic_models,
            saved_queries,
            unit_tests,
            functions,
            ..
        } = self;
        let sections =
            [nodes, sources, exposures, metrics, semantic_models, saved_queries, unit_tests, functions];
        serde_json::from_str(sections.iter().find_map(|section| section.get(unique_id))?.get()).ok()
    }
}

impl Results {
    fn load_times(&self) -> HashMap<&str, DateTime<Utc>> {
        let time = |outcome: &Outcome| outcome.max_loaded_at.as_deref()?.parse().ok();
        self.results.iter().filter_map(|outcome| Some((outcome.unique_id.as_str(), time(outcome)?))).collect()
    }
}

impl State {
    /// Reads the folder now, so that the run may overwrite it. A relative path starts at `project_root`.
    pub fn load(project_root: &Path, folder: &Path) -> Result<Self> {
        let folder = project_root.join(folder);
        Ok(Self {
            manifest: read(&folder, MANIFEST)?,
            results: read(&folder, RUN_RESULTS)?,
            sources: read(&folder, SOURCES)?,
            folder,
        })
    }

    /// Fails unless the folder had a `manifest.json`, which `--defer` and `clone` need.
    pub fn require_manifest(&self) -> Result<()> {
        self.manifest().map(drop)
    }

    fn manifest(&self) -> Result<&Manifest> {
        self.manifest.as_ref().ok_or_else(|| missing(&self.folder, MANIFEST))
    }

    /// Where that invocation built `node`; `None` if it was new since, or ephemeral.
    pub fn relation(&self, node: &Node) -> Option<RelationName> {
        let is_built = node.kind.is_refable() || node.kind == NodeKind::Function;
        let old = self.manifest.as_ref().filter(|_| is_built)?.node(&node.unique_id)?;
        (old["config"]["materialized"] != "ephemeral").then_some(RelationName {
            database: old["database"].as_str().unwrap_or_default().into(),
            schema: old["schema"].as_str()?.into(),
            identifier: old["alias"].as_str()?.into(),
            quoting: node.relation.quoting,
        })
    }

    /// Unique ids.
    pub(crate) fn with_status(&self, status: &str) -> Result<HashSet<&String>> {
        let outcomes = &self.results.as_ref().ok_or_else(|| missing(&self.folder, RUN_RESULTS))?.results;
        Ok(outcomes
            .iter()
            .filter(|outcome| outcome.status == status)
            .map(|outcome| &outcome.unique_id)
            .collect())
    }

    /// The unique ids of the sources that have newer rows in the `sources.json` of `target_path`.
    pub(crate) fn fresher_sources(&self, target_path: &Path) -> Result<HashSet<String>> {
        let before = self.sources.as_ref().ok_or_else(|| missing(&self.folder, SOURCES))?.load_times();
        let not_checked = || missing(target_path, SOURCES).hint("run `tidemark source freshness` first");
        let now: Results = read(target_path, SOURCES)?.ok_or_else(not_checked)?;
        let fresher =
            now.load_times().into_iter().filter(|(id, time)| before.get(id).is_none_or(|old| old < time));
        Ok(fresher.map(|(id, _)| id.into()).collect())
    }
}

fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Option<T>> {
    let path = folder.join(name);
    if !path.is_file() {
        return Ok(None);
    }
    serde_json::from_slice(&fs_err::read(&path)?).map_err(|error| {
        Diagnostic::new(format!("this is not a whole {name}: {error}"))
            .at(Place::file(path.display()))
            .hint("copy it again from the invocation that wrote it")
    })
}

fn missing(folder: &Path, name: &str) -> Diagnostic {
    Diagnostic::new(format!("there is no {name} in {}", folder.display()))
        .hint("give --state the target folder of an earlier invocation")
}
