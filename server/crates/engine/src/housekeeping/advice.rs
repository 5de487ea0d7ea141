//! The indexes that would spare a node's runs from reading its whole table.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind};
use tidemark_report::housekeeping::IndexAdvice;
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Column, Ident, Session};

use crate::model::incremental::{Incremental, Strategy, key_parts};
use crate::model::{column_named, indexes};
use crate::relation_of;

pub(super) fn missing_indexes(session: &Session, node: &Node, layout: &Layout) -> Result<Vec<IndexAdvice>> {
    let table = relation_of(node);
    let (indexes, columns) = (indexes::Existing::on(session, &table)?, session.columns(&table)?);
    let advice = searches(node, &columns).into_iter().filter_map(|(written, reason)| {
        let names: Vec<Ident> = written.iter().map(|name| column_named(name)).collect::<Option<_>>()?;
        let exist = names.iter().all(|name| columns.iter().any(|column| column.name == *name));
        let is_served = names.iter().any(|name| indexes.iter().any(|index| index.starts_with(name)));
        let manner = if layout.partitioning.is_some() { "" } else { " concurrently" };
        (exist && !names.is_empty() && !is_served).then(|| IndexAdvice {
            statement: format!("create index{manner} on {table} ({});", names.iter().join(", ")),
            config: (node.kind != NodeKind::Source)
                .then(|| serde_json::json!({"columns": written}).to_string()),
            columns: names.iter().map(|name| name.as_str().to_owned()).collect(),
            reason: reason.into(),
        })
    });
    Ok(advice.unique_by(|advice| advice.columns.clone()).collect())
}

/// The columns by which every run searches the node's table, and why.
fn searches(node: &Node, columns: &[Column]) -> Vec<(Vec<String>, &'static str)> {
    if let Some(source) = node.source() {
        let reason = "Each freshness check reads the whole table to find its newest loaded_at_field.";
        return source.loaded_at_field.iter().map(|column| (vec![column.clone()], reason)).collect();
    }
    if node.config.materialized() != "incremental" {
        return Vec::new();
    }
    let (strategy, mut searches) = (Incremental::of(node).strategy, Vec::new());
    if strategy != Strategy::Append {
        searches.push((key_parts(node), "Each run reads the whole table to match its unique_key."));
    }
    if strategy != Strategy::Microbatch {
        let reason = "Each run reads the whole table to find its watermark.";
        let names = columns.iter().map(|column| column.name.as_str()).collect_vec();
        let watermark = crate::compare::watermark(node, &names).and_then(|at| columns.get(at));
        searches.extend(watermark.map(|column| (vec![as_written(&column.name)], reason)));
    }
    searches
}

/// Quoted only where a person would have to quote it.
fn as_written(name: &Ident) -> String {
    if column_named(name.as_str()).as_ref() == Some(name) {
        name.as_str().to_owned()
    } else {
        name.to_string()
    }
}
