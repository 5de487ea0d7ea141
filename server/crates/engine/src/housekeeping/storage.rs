//! How a node's table is stored, and the room that it takes.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::Node;
use tidemark_report::housekeeping::{PartitionSize, Storage};
use tidemark_warehouse::dialect::{Layout, Partition};
use tidemark_warehouse::{Isolation, Relation, RelationKind, Session, args};

use super::IMPATIENT;
use super::advice::missing_indexes;
use crate::{Engine, relation_of};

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
