//! Materializations that a project defines, and built-in macros that it replaces.

mod materialization;
mod script;
mod step;

use std::collections::{HashMap, HashSet};

use serde_json::json;
use tidemark_diagnostic::Result;
use tidemark_project::{Json, Project, Runtime};
use tidemark_template::{Macro, value};
use tidemark_warehouse::Relation;

pub(crate) use self::materialization::{first_row, materialize};
use super::BUILT_IN;
use crate::{Job, Rendering};

pub(super) struct OwnMacros {
    /// The root project's macros, without the prefixes of dispatch.
    names: HashSet<String>,
    materializations: HashMap<String, Macro>,
}

impl OwnMacros {
    fn of(project: &Project) -> Self {
        let own = || project.library().macros().filter(|found| !found.is_built_in());
        let is_root = |package: &str| package == project.name();
        let names = own().filter(|found| is_root(found.package())).map(|found| {
            ["postgres__", "default__"]
                .iter()
                .find_map(|prefix| found.name().strip_prefix(prefix))
                .unwrap_or(found.name())
        });
        let flag =
            project.settings().flags.get("require_explicit_package_overrides_for_builtin_materializations");
        let packages_override = flag.is_some_and(|flag| flag == false);
        let mut candidates = Vec::new();
        for found in own() {
            let Some(rest) = found.name().strip_prefix("materialization_") else { continue };
            let Some((name, adapter @ ("postgres" | "default"))) = rest.rsplit_once('_') else { continue };
            let is_built_in = BUILT_IN.contains(&name) || matches!(name, "seed" | "snapshot" | "test");
            if is_root(found.package()) || packages_override || !is_built_in {
                let rank = (adapter == "postgres", is_root(found.package()));
                candidates.push((rank, name.to_owned(), found.clone()));
            }
        }
        candidates.sort_by(|(a, _, first), (b, _, second)| (a, first.package()).cmp(&(b, second.package())));
        Self {
            names: names.map(str::to_owned).collect(),
            materializations: candidates.into_iter().map(|(_, name, found)| (name, found)).collect(),
        }
    }
}

fn own_macros<'a>(job: &'a Job<'_>) -> &'a OwnMacros {
    job.run.memo().own_macros.get_or_init(|| OwnMacros::of(job.project()))
}

/// Whether the root project has its own version of one of these built-in macros.
pub(crate) fn is_overridden(job: &Job<'_>, macros: &[&str]) -> bool {
    macros.iter().any(|name| own_macros(job).names.contains(*name))
}

/// The macro that materializes the node, unless Tidemark does that itself.
pub(crate) fn materialization(job: &Job<'_>) -> Option<Macro> {
    own_macros(job).materializations.get(job.node.config.materialized()).cloned()
}

/// Runs the statement that a macro `call` gives for making `relation` from `sql`.
pub(super) fn create(job: &Job<'_>, call: &str, relation: &Relation, sql: &str) -> Result<u64> {
    let statement = self::call(job, call, relation, [("sql", json!(sql))])?;
    job.record_statement(&statement)?;
    job.session.execute(&statement)
}

/// Renders the Jinja expression `call`, in which `relation` and `names` can be used.
pub(crate) fn call<const N: usize>(
    job: &Job<'_>,
    call: &str,
    relation: &Relation,
    names: [(&str, Json); N],
) -> Result<String> {
    let template = format!(
        "{{% set relation = this.incorporate(path={{'identifier': relation_name}}, type=relation_type)\
         .quote(identifier=true) %}}{{{{ {call} }}}}"
    );
    let kind = match job.node.config.materialized() {
        kind @ ("view" | "materialized_view") => kind,
        _ => "table",
    };
    let about = [("relation_name", json!(relation.name.as_str())), ("relation_type", json!(kind))];
    job.project().render(Some(job.node), &template, &runtime_with(job, names.into_iter().chain(about))?)
}

fn runtime_with<'n>(job: &Job<'_>, names: impl IntoIterator<Item = (&'n str, Json)>) -> Result<Runtime> {
    let mut runtime = job.runtime(&Rendering::default())?;
    runtime.names.extend(names.into_iter().map(|(name, json)| (name.to_owned(), value::from_json(&json))));
    Ok(runtime)
}
