//! What `--warn-error` and `--warn-error-options` make of a warning.
//!
//! A warning is a [`Diagnostic`] whose `code` is the name of dbt's event, such as `NoNodeForYamlKey`.

use tidemark_diagnostic::{Diagnostic, Result};

use crate::Map;
use crate::config::strings;
use crate::problems::misspelt_key;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WarningAction {
    Silence,
    Warn,
    Error,
}

/// The default leaves every warning a warning.
#[derive(Debug, Clone, Default)]
pub struct WarningPolicy {
    error: Vec<String>,
    warn: Vec<String>,
    silence: Vec<String>,
}

const EVERY_DEPRECATION: &str = "Deprecations";

/// dbt has many more, which a project may name too, so only a near miss of one of these is refused.
const EVENTS: [&str; 13] = [
    EVERY_DEPRECATION,
    "DeprecatedModel",
    "DepsUnpinned",
    "FreshnessConfigProblem",
    "JinjaLogWarning",
    "NoNodeForYamlKey",
    "NoNodesForSelectionCriteria",
    "NodeNotFoundOrDisabled",
    "NothingToDo",
    "SeedExceedsLimitSamePath",
    "UnusedResourceConfigPath",
    "UnversionedBreakingChange",
    "WrongResourceSchemaFile",
];

impl WarningPolicy {
    /// `options` has the keys `error` (or `include`), `warn` (or `exclude`) and `silence`.
    pub fn new(warn_error: bool, options: &Map) -> Result<Self> {
        const KEYS: [&str; 5] = ["error", "include", "warn", "exclude", "silence"];
        if let Some(key) = options.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(Diagnostic::new(format!("`{key}` is not a key of warn-error-options"))
                .hint("the keys are `error`, `warn` and `silence`"));
        }
        let names = |keys: &[&str]| -> Vec<String> {
            keys.iter().filter_map(|key| options.get(*key)).flat_map(strings).map(String::from).collect()
        };
        if let Some((name, meant)) =
            names(&KEYS).iter().find_map(|name| Some((name, misspelt_key(name, EVENTS)?)))
        {
            return Err(Diagnostic::new(format!(
                "`{name}` in warn-error-options is not the name of a warning"
            ))
            .hint(format!("did you mean `{meant}`?")));
        }
        let mut error = names(&["error", "include"]);
        if warn_error {
            error.push("all".into());
        }
        Ok(Self { error, warn: names(&["warn", "exclude"]), silence: names(&["silence"]) })
    }

    /// An event's own name counts before `Deprecations`, and that before `all`.
    pub fn action(&self, event: &str) -> WarningAction {
        let by_name = |name: &str| {
            let lists = [
                (&self.silence, WarningAction::Silence),
                (&self.warn, WarningAction::Warn),
                (&self.error, WarningAction::Error),
            ];
            lists
                .into_iter()
                .find(|(list, _)| list.iter().any(|listed| listed == name))
                .map(|(_, action)| action)
        };
        let is_all_errors = self.error.iter().any(|name| name == "all" || name == "*");
        by_name(event)
            .or_else(|| event.ends_with("Deprecation").then(|| by_name(EVERY_DEPRECATION)).flatten())
            .unwrap_or(if is_all_errors { WarningAction::Error } else { WarningAction::Warn })
    }

    /// The warnings to show, or else those that count as errors.
    pub fn sift(&self, warnings: &[Diagnostic]) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let with_action = |action| -> Vec<Diagnostic> {
            let has_action =
                |warning: &&Diagnostic| self.action(warning.code.as_deref().unwrap_or("")) == action;
            warnings.iter().filter(has_action).cloned().collect()
        };
        let errors = with_action(WarningAction::Error);
        if errors.is_empty() { Ok(with_action(WarningAction::Warn)) } else { Err(errors) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_warning_is_refused_and_one_that_only_dbt_has_is_not() {
        let policy = |name: &str| WarningPolicy::new(false, &Map::from_iter([("error".into(), name.into())]));
        assert_eq!(policy("NoNodeForYamlKy").unwrap_err().hint.unwrap(), "did you mean `NoNodeForYamlKey`?");
        assert_eq!(policy("LogTestResult").unwrap().action("NothingToDo"), WarningAction::Warn);
        assert_eq!(policy("NothingToDo").unwrap().action("NothingToDo"), WarningAction::Error);
    }
}
