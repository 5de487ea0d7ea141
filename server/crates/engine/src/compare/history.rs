//! Earlier comparisons, as the pages show them.

use serde::de::IgnoredAny;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::compare::{ComparedModel, ModelComparisons, RowFilter, RowPage, VerdictSummary};
use tidemark_store::Store;

use super::is_comparable;
use crate::model::incremental::{Incremental, Strategy};
use crate::{Engine, relation_of};

/// The verdict that stands for each incremental model that has been compared, in one query.
pub fn latest_verdicts(engine: &Engine) -> Result<Vec<VerdictSummary>> {
    let tables: Vec<_> = comparable(&engine.project).map(relation_of).collect();
    if tables.is_empty() {
        return Ok(Vec::new());
    }
    Store::open_existing(&engine.session())?.map_or(Ok(Vec::new()), |store| store.latest_verdicts(&tables))
}

fn comparable(project: &Project) -> impl Iterator<Item = &Node> {
    project.nodes_of(NodeKind::Model).filter(|node| is_comparable(node))
}

/// Every incremental model: those with drift first, then by name.
pub fn models(project: &Project, verdicts: &[VerdictSummary]) -> Vec<ComparedModel> {
    let mut models: Vec<_> = comparable(project).map(|node| model(project, node, verdicts)).collect();
    models.sort_by_cached_key(|model| {
        (!model.latest.as_ref().is_some_and(VerdictSummary::needs_attention), model.name.clone())
    });
    models
}

fn model(project: &Project, node: &Node, verdicts: &[VerdictSummary]) -> ComparedModel {
    let Incremental { strategy, key, .. } = Incremental::of(node);
    let default = if strategy == Strategy::Append { "append" } else { "delete+insert" };
    ComparedModel {
        unique_id: node.unique_id.clone(),
        name: node.label(),
        selector: project.ls_selector(node),
        relation: relation_of(node).label(),
        strategy: node.config.str("incremental_strategy").unwrap_or(default).to_owned(),
        key,
        latest: verdicts.iter().find(|verdict| verdict.unique_id == node.unique_id).cloned(),
    }
}

/// A model's page, open at the comparison `id` or else at the newest.
pub fn comparisons(engine: &Engine, node: &Node, id: Option<i64>) -> Result<ModelComparisons> {
    let (project, table) = (&engine.project, relation_of(node));
    let downstream =
        downstream_tables(project, node).map(|node| (node.unique_id.clone(), node.label())).collect();
    let mut page = ModelComparisons {
        model: model(project, node, &[]),
        history: Vec::new(),
        shown: None,
        repair: None,
        downstream,
    };
    let Some(store) = Store::open_existing(&engine.session())? else { return Ok(page) };
    page.history = store.verdicts(&table)?;
    page.model.latest = store.latest_verdicts(std::slice::from_ref(&table))?.pop();
    if let Some(summary) = page.history.iter().find(|summary| Some(summary.id) == id).or(page.history.first())
    {
        page.shown = store.comparison(&table, summary.id)?.map(|comparison| (summary.clone(), comparison));
    }
    page.repair = store.last_repair::<IgnoredAny>(&table)?.filter(|kept| kept.fits).map(|kept| kept.repair);
    Ok(page)
}

pub fn differing_rows(engine: &Engine, node: &Node, id: i64, filter: &RowFilter) -> Result<RowPage> {
    let store = Store::open_existing(&engine.session())?;
    store.map_or(Ok(RowPage::default()), |store| {
        store.differing_rows(&relation_of(node), id, filter, RowPage::SIZE)
    })
}

/// The models below `node` that keep rows of their own, and so do not follow a repair by themselves.
pub fn downstream_tables<'a>(project: &'a Project, node: &Node) -> impl Iterator<Item = &'a Node> {
    let below = project.graph().descendants([node.id], None).into_iter().map(|id| project.node(id));
    below.filter(|node| {
        node.kind == NodeKind::Model && !matches!(node.config.materialized(), "view" | "ephemeral")
    })
}
