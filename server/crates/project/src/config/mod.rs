//! A node's settings after precedence has been applied.

mod check;
mod defaults;
mod layer;
mod tree;

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Result;

use self::defaults::Defaults;
pub(crate) use self::layer::Layer;
pub(crate) use self::tree::Tree;
use crate::document::typed;
use crate::{Json, Map, NodeKind};

/// Cheap to clone: nodes with the same settings share one value.
///
/// Known keys were checked while parsing, so the getters cannot fail. Keys are dbt's; hooks are under
/// `pre-hook` and `post-hook`.
#[derive(Debug, Clone)]
pub struct Config(Arc<Settings>);

#[derive(Debug, Clone)]
struct Settings {
    defaults: &'static Defaults,
    set: Map,
    unrendered: Map,
    /// The keys that `config()` set.
    called: Vec<String>,
}

/// One statement of a `pre-hook` or `post-hook`, its Jinja unrendered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    pub sql: String,
    pub transaction: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub columns: Vec<String>,
    #[serde(default)]
    pub unique: bool,
    /// `btree`, `hash`, `gin`…
    #[serde(rename = "type")]
    pub method: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PersistDocs {
    pub relation: bool,
    pub columns: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Contract {
    pub enforced: bool,
    pub alias_types: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Warn,
    Error,
}

static EMPTY: LazyLock<Map> = LazyLock::new(Map::new);

impl Config {
    /// Applies `layers` in order, each over the ones before it.
    pub(crate) fn new(kind: NodeKind, layers: Vec<&Layer>) -> Self {
        let defaults = defaults::of(kind);
        let mut settings = Settings { defaults, set: Map::new(), unrendered: Map::new(), called: Vec::new() };
        for layer in layers {
            layer.apply(&mut settings);
        }
        if kind == NodeKind::Test {
            layer::reconcile_stored_failures(&mut settings.set);
        }
        Self(Arc::new(settings))
    }

    /// The same settings with one of them replaced.
    pub(crate) fn with(&self, key: &str, value: Json) -> Self {
        let mut settings = Settings::clone(&self.0);
        settings.set.insert(key.into(), value);
        Self(Arc::new(settings))
    }

    pub(crate) fn was_called(&self, key: &str) -> bool {
        self.0.called.iter().any(|called| layer::canonical(called) == layer::canonical(key))
    }

    /// The value that was set, or dbt's default. Null counts as absent.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.raw(key).filter(|value| !value.is_null())
    }

    pub(crate) fn raw(&self, key: &str) -> Option<&Json> {
        let key = layer::canonical(key);
        self.0.set.get(key).or_else(|| self.0.defaults.get(key))
    }

    /// Every key and value, defaults included.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Json)> {
        let Settings { defaults, set, .. } = &*self.0;
        let known = defaults.iter().map(|(key, default)| (key, set.get(key).unwrap_or(default)));
        known.chain(set.iter().filter(|(key, _)| !defaults.contains_key(*key)))
    }

    /// Only the keys that the project set.
    pub fn explicit(&self) -> &Map {
        &self.0.set
    }

    /// The keys that the project set, as written, for comparing states across targets.
    pub fn unrendered(&self) -> &Map {
        &self.0.unrendered
    }

    pub fn str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    pub fn integer(&self, key: &str) -> Option<i64> {
        self.get(key)?.as_i64()
    }

    /// A key that takes one string or a list of them.
    pub fn strings(&self, key: &str) -> Vec<&str> {
        self.get(key).map_or_default(strings)
    }

    pub fn map(&self, key: &str) -> &Map {
        self.get(key).and_then(Json::as_object).unwrap_or(&EMPTY)
    }

    pub fn enabled(&self) -> bool {
        self.bool("enabled").unwrap_or(true)
    }

    /// `view`, `table`, `incremental`, `ephemeral`, `materialized_view`, `seed`, `snapshot`, `test`
    /// or a custom one.
    pub fn materialized(&self) -> &str {
        self.str("materialized").unwrap_or_default()
    }

    pub fn meta(&self) -> &Map {
        self.map("meta")
    }

    /// A setting under `meta: {tidemark: {…}}`.
    pub fn tidemark(&self, key: &str) -> Option<&Json> {
        self.meta().get("tidemark")?.get(key).filter(|value| !value.is_null())
    }

    pub fn pre_hooks(&self) -> Vec<Hook> {
        self.list("pre-hook")
    }

    pub fn post_hooks(&self) -> Vec<Hook> {
        self.list("post-hook")
    }

    /// Checked only when indexes are built, since other adapters give this key other shapes.
    pub fn indexes(&self) -> Result<Vec<Index>> {
        self.get("indexes")
            .map_or(Ok(Vec::new()), |written| typed(written.clone(), "indexes"))
            .map_err(|error| error.hint("write `[{'columns': ['id'], 'unique': true, 'type': 'btree'}]`"))
    }

    fn list<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Vec<T> {
        self.get(key).and_then(|value| Vec::deserialize(value).ok()).unwrap_or_default()
    }

    /// Whether to rebuild from nothing: the node's own `full_refresh`, or else the flag.
    pub fn full_refresh(&self, flag: bool) -> bool {
        self.bool("full_refresh").unwrap_or(flag)
    }

    /// Columns or expressions, as written.
    pub fn unique_key(&self) -> Vec<&str> {
        self.strings("unique_key").into_iter().filter(|key| !key.is_empty()).collect()
    }

    /// Grantees by privilege. An empty list means "revoke from everyone".
    pub fn grants(&self) -> IndexMap<&str, Vec<&str>> {
        self.map("grants")
            .iter()
            .map(|(privilege, grantees)| (privilege.as_str(), strings(grantees)))
            .collect()
    }

    pub fn column_types(&self) -> IndexMap<&str, &str> {
        let types = self.map("column_types").iter();
        types.filter_map(|(column, data_type)| Some((column.as_str(), data_type.as_str()?))).collect()
    }

    pub fn persist_docs(&self) -> PersistDocs {
        let is_on = |key| self.map("persist_docs").get(key).and_then(Json::as_bool).unwrap_or(false);
        PersistDocs { relation: is_on("relation"), columns: is_on("columns") }
    }

    pub fn contract(&self) -> Contract {
        let flag = |key| self.map("contract").get(key).and_then(Json::as_bool);
        Contract {
            enforced: flag("enforced").unwrap_or(false),
            alias_types: flag("alias_types").unwrap_or(true),
        }
    }

    pub fn severity(&self) -> Severity {
        let is_warn = self.str("severity").is_some_and(|severity| severity.eq_ignore_ascii_case("warn"));
        if is_warn { Severity::Warn } else { Severity::Error }
    }

    /// `private`, `protected` or `public`.
    pub fn access(&self) -> &str {
        self.str("access").unwrap_or("protected")
    }

    /// Whether the docs list the node (`docs: {show: …}`).
    pub fn is_shown(&self) -> bool {
        self.map("docs").get("show").and_then(Json::as_bool).unwrap_or(true)
    }
}

impl Serialize for Config {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// A value that is one string or a list of them.
pub(crate) fn strings(value: &Json) -> Vec<&str> {
    match value {
        Json::Array(items) => items.iter().filter_map(Json::as_str).collect(),
        other => other.as_str().into_iter().collect(),
    }
}
