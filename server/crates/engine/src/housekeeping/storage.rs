//! A node's layout, partitions, missing indexes and query plan.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind};
use tidemark_report::housekeeping::{IndexAdvice, PartitionSize, QueryPlan, Storage};
use tidemark_warehouse::dialect::{Layout, Partition};
use tidemark_warehouse::{Column, Ident, Isolation, Relation, RelationKind, Session, args};

use crate::model::incremental::{Incremental, Strategy, key_parts};
use crate::model::microbatch::Schedule;
use crate::model::{column_named, indexes};
use crate::{Engine, Rendering, relation_of};

/// A page must not hang behind a rebuild.
const IMPATIENT: &str = "set local lock_timeout = '2s'";

/// Empty for a node that has no table.
pub fn storage(engine: &Engine, node: &Node) -> Result<Storage> {
    let (session, table) = (engine.session(), relation_of(node));
    if !node.has_relation() || !session.kind_of(&table)?.is_some_and(RelationKind::is_table) {
        return Ok(Storage::default());
    }
    session.rehearse(Isolation::ReadCommitted, || {
        session.defer(IMPATIENT);
        let layout = Layout::of(&session, &table)?;
        Ok(Storage {
            missing_indexes: missing_indexes(&session, node, &layout)?,
            layout: layout.describe(),
            partitions: measure(&session, &layout, &session.partitions(&table)?)?,
        })
    })
}

/// The plan of the query that the node's next run would start with.
pub fn plan(engine: &Engine, node: &Node) -> Result<QueryPlan> {
    let job = engine.job(node);
    let explained = job.session.rehearse(Isolation::ReadOnly, || {
        job.session.defer(IMPATIENT);
        let is_microbatch = node.config.materialized() == "incremental"
            && Incremental::of(node).strategy == Strategy::Microbatch;
        let batch = if is_microbatch { Schedule::of(&job)?.batches.pop() } else { None };
        let sql = job.compile_with(&Rendering { batch, ..Rendering::default() })?;
        // Prepared, so that the text can only ever be one statement.
        job.session.fetch::<(String,)>(&format!("explain (\n{sql}\n)"), args![])
    });
    let lines = explained.map_err(|error| job.locate(error))?;
    let text = lines.into_iter().map(|(line,)| line).join("\n");
    Ok(QueryPlan { text: tidemark_diagnostic::secrets::mask(&text).into_owned() })
}

fn missing_indexes(session: &Session, node: &Node, layout: &Layout) -> Result<Vec<IndexAdvice>> {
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

fn measure(session: &Session, layout: &Layout, partitions: &[Partition]) -> Result<Vec<PartitionSize>> {
    let names = partitions.iter().map(|partition| partition.relation().to_string()).collect_vec();
    let sql = format!(
        "select coalesce({}, 0), c.reltuples::int8
         from unnest($1::text[]) with ordinality as listed (name, place)
         join pg_class c on c.oid = listed.name::regclass order by place",
        layout.dialect().size_of("c.oid")
    );
    let sizes: Vec<(i64, i64)> = session.fetch(&sql, args![names])?;
    let size = |(partition, (bytes, rows)): (&Partition, (i64, i64))| PartitionSize {
        name: partition.relation().name.as_str().to_owned(),
        range: match partition.start.zip(partition.end) {
            Some((start, end)) => format!("{} to {}", start.date(), end.date()),
            None if partition.is_default => "NULL and all other dates".into(),
            None => "unbounded".into(),
        },
        estimated_rows: u64::try_from(rows).ok(),
        bytes: bytes.unsigned_abs(),
    };
    Ok(partitions.iter().zip(sizes).map(size).collect())
}

/// The bytes that a relation takes, with its indexes and partitions.
pub(super) fn size_of(session: &Session, relation: &Relation) -> Result<u64> {
    let layout = Layout::of(session, relation)?;
    let partitions = measure(session, &layout, &session.partitions(relation)?)?;
    if !partitions.is_empty() {
        return Ok(partitions.iter().map(|partition| partition.bytes).sum());
    }
    let sql = format!("select coalesce({}, 0)", layout.dialect().size_of("to_regclass($1)"));
    session.fetch_one::<(i64,)>(&sql, args![relation.to_string()]).map(|(bytes,)| bytes.unsigned_abs())
}
