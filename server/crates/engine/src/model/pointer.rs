//! `latest_version_pointer`: a view of a model's latest version, under the model's plain name.

use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Json, Node, Project};
use tidemark_warehouse::RelationKind;

use super::overrides;
use crate::{Job, Stages, finishing, relation_of};

const ID_ENDING: &str = "__latest_version_pointer";
const NAMING_MACRO: &str = "generate_latest_version_pointer_alias";

/// Does nothing unless the job's model is a latest version that asks for a pointer.
pub(super) fn build(job: &Job<'_>) -> Result<()> {
    if !is_wanted(job.project(), job.node) {
        return Ok(());
    }
    let mut pointer = job.node.clone();
    pointer.unique_id.push_str(ID_ENDING);
    pointer.relation.identifier = name(job)?;
    let view = relation_of(&pointer);
    if let Some(owner) =
        job.project().nodes().iter().find(|node| node.has_relation() && relation_of(node) == view)
    {
        let message =
            format!("the latest version pointer cannot be {}, which is {}", view.label(), owner.label());
        return Err(Diagnostic::new(message).hint("give `latest_version_pointer` an `alias`, or disable it"));
    }
    let (query, pointer) = (format!("select * from {}", job.relation()), job.for_node(&pointer));
    pointer.write_with(Stages::BARE, || {
        super::replace_with_query(&pointer, RelationKind::View, &query)?;
        pointer.note_built();
        finishing::grant(&pointer)
    })
}

/// Whether `unique_id` is that of a pointer which the project still builds.
pub(crate) fn is_current(project: &Project, unique_id: &str) -> bool {
    let model = unique_id.strip_suffix(ID_ENDING).and_then(|id| project.by_unique_id(id));
    model.is_some_and(|model| is_wanted(project, model))
}

fn is_wanted(project: &Project, node: &Node) -> bool {
    let is_latest =
        node.model().is_some_and(|model| model.version.is_some() && model.version == model.latest_version);
    let config = node.config.get("latest_version_pointer");
    let own = config.and_then(|config| config.as_bool().or_else(|| config.get("enabled")?.as_bool()));
    let by_default = || project.settings().flags.get("latest_version_pointer_enabled_by_default")?.as_bool();
    is_latest && own.or_else(by_default).unwrap_or(false)
}

fn name(job: &Job<'_>) -> Result<String> {
    let alias = job.node.config.map("latest_version_pointer").get("alias").and_then(Json::as_str);
    let alias = alias.map(str::trim).filter(|alias| !alias.is_empty());
    if !overrides::is_overridden(job, &[NAMING_MACRO]) {
        return Ok(alias.unwrap_or(&job.node.name).to_owned());
    }
    let call = format!("{NAMING_MACRO}(given, model)");
    overrides::call(job, &call, &job.relation(), [("given", json!(alias))]).map(|name| name.trim().to_owned())
}
