//! The settings made in one place, and the rules by which they combine with others.

use tidemark_diagnostic::{Place, Result};

use super::{Settings, check};
use crate::document::Yaml;
use crate::problems::Problems;
use crate::{Json, Map};

/// One folder of `dbt_project.yml`, one `config:` block or one `config()` call.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layer {
    settings: Vec<Setting>,
}

#[derive(Debug, Clone)]
struct Setting {
    /// As spelt in the project.
    key: String,
    value: Json,
    /// As written in YAML; `None` for an argument of `config()`.
    unrendered: Option<Json>,
}

pub(super) fn canonical(key: &str) -> &str {
    match key {
        "pre_hook" => "pre-hook",
        "post_hook" => "post-hook",
        other => other,
    }
}

impl Layer {
    /// The `config:` of a properties entry, and the `older` keys that may stand beside it instead.
    pub fn of_entry(entry: Yaml, older: &[&str]) -> Self {
        let mut layer = Self::default();
        older.iter().filter_map(|key| entry.get(key)).for_each(|setting| layer.read(setting));
        entry.section("config").into_iter().flat_map(Yaml::entries).for_each(|setting| layer.read(setting));
        layer
    }

    pub fn read(&mut self, setting: Yaml) {
        let key = setting.key.trim_start_matches('+').trim();
        // These are rendered later, when `this` is known.
        let is_late = matches!(canonical(key), "pre-hook" | "post-hook" | "loaded_at_query");
        let value = if is_late { setting.raw() } else { setting.json() };
        check::spelling(key, &setting.document.problems, || setting.place());
        if let Some(value) = setting.keep(check::normalize(canonical(key), value)) {
            self.settings.push(Setting { key: key.into(), value, unrendered: Some(setting.raw()) });
        }
    }

    /// Adds one argument of `config()`.
    pub fn call(
        &mut self,
        key: &str,
        value: Json,
        problems: &Problems,
        place: impl Fn() -> Place,
    ) -> Result<()> {
        check::spelling(key, problems, place);
        let value = check::normalize(canonical(key), value)?;
        self.settings.push(Setting { key: key.into(), value, unrendered: None });
        Ok(())
    }

    /// Adds a value that was worked out rather than written.
    pub fn put(&mut self, key: &str, value: Json) {
        self.settings.push(Setting { key: key.into(), unrendered: Some(value.clone()), value });
    }

    pub fn is_empty(&self) -> bool {
        self.settings.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.iter().filter(|(written, _)| *written == key).map(|(_, value)| value).last()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.settings.iter().map(|setting| (setting.key.as_str(), &setting.value))
    }

    pub(super) fn apply(&self, settings: &mut Settings) {
        for Setting { key, value, unrendered } in &self.settings {
            settings.unrendered.insert(key.clone(), unrendered.as_ref().unwrap_or(value).clone());
            if unrendered.is_none() {
                settings.called.push(key.clone());
            }
            let key = canonical(key);
            let default = || settings.defaults.get(key).cloned().unwrap_or_default();
            merge(key, settings.set.entry(key).or_insert_with(default), value);
        }
    }
}

fn merge(key: &str, current: &mut Json, new: &Json) {
    match (key, current, new) {
        ("pre-hook" | "post-hook" | "tags" | "packages", Json::Array(items), Json::Array(more)) => {
            items.extend_from_slice(more);
        }
        ("grants", Json::Object(grants), Json::Object(more)) => merge_grants(grants, more),
        (key, Json::Object(entries), Json::Object(more)) if check::MERGED_BY_KEY.contains(&key) => {
            entries.extend(more.clone());
        }
        (_, current, _) => current.clone_from(new),
    }
}

/// `+select` adds to the grantees so far, and `select` replaces them.
fn merge_grants(grants: &mut Map, more: &Map) {
    for (privilege, grantees) in more {
        let current = grants.entry(privilege.trim_start_matches('+')).or_insert(Json::Null);
        match (current, grantees) {
            (Json::Array(current), Json::Array(added)) if privilege.starts_with('+') => {
                current.extend_from_slice(added);
            }
            (current, _) => current.clone_from(grantees),
        }
    }
}

/// `store_failures_as` decides where it is set, and otherwise follows `store_failures`.
pub(super) fn reconcile_stored_failures(set: &mut Map) {
    if let Some(kind) = set.get("store_failures_as").and_then(Json::as_str) {
        set.insert("store_failures".into(), (kind != "ephemeral").into());
    } else if let Some(is_stored) = set.get("store_failures").and_then(Json::as_bool) {
        set.insert("store_failures_as".into(), if is_stored { "table" } else { "ephemeral" }.into());
    }
}
