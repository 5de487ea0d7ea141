//! Relations that Tidemark built and that no node owns any more.

use std::collections::HashSet;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::housekeeping::{Fate, Orphan};
use tidemark_store::Store;
use tidemark_warehouse::swap::Swap;
use tidemark_warehouse::{Relation, RelationKind, args, sqlstate};

use super::storage::size_of;
use crate::model::{deployment, pointer};
use crate::{Engine, relation_of};

const KINDS_AND_SIZES: &str = "
    select coalesce(c.relkind::text, ''), coalesce(pg_total_relation_size(c.oid), 0)
    from unnest($1::text[]) with ordinality as listed (name, place)
    left join pg_class c on c.oid = to_regclass(listed.name) order by place";

/// Those of this project on this target. Changes nothing.
pub fn orphans(engine: &Engine) -> Result<Vec<Orphan>> {
    let Some(store) = Store::open_existing(&engine.session())? else { return Ok(Vec::new()) };
    Ok(find(engine, &store)?.into_iter().map(|(_, orphan)| orphan).collect())
}

/// Drops the orphans that may be dropped, unless something else depends on them.
pub fn drop_orphans(engine: &Engine) -> Result<Vec<Orphan>> {
    let Some(store) = Store::open_existing(&engine.session())? else { return Ok(Vec::new()) };
    let mut found = find(engine, &store)?;
    // One orphan may stand on another, so the rounds go on while any of them drops something.
    let mut has_dropped = true;
    while std::mem::take(&mut has_dropped) {
        for (relation, orphan) in &mut found {
            let is_waiting =
                matches!(&orphan.fate, Fate::Refused(e) if e.has_code(sqlstate::DEPENDENT_OBJECTS_EXIST));
            if orphan.fate == Fate::Listed || is_waiting {
                orphan.fate = drop_one(&store, relation, &orphan.unique_id)
                    .map_or_else(Fate::Refused, |()| Fate::Dropped);
                has_dropped |= orphan.fate == Fate::Dropped;
            }
        }
    }
    Ok(found.into_iter().map(|(_, orphan)| orphan).collect())
}

fn drop_one(store: &Store, relation: &Relation, unique_id: &str) -> Result<()> {
    let session = store.session();
    session.transaction(|| {
        session.lock(relation);
        if store.built(relation)?.is_none_or(|built| built.unique_id != unique_id) {
            return Err(Diagnostic::new("something else has replaced it since it was listed"));
        }
        Swap::new(session).drop(relation)?;
        store.forget_built(relation)
    })
}

fn find(engine: &Engine, store: &Store) -> Result<Vec<(Relation, Orphan)>> {
    let (project, session) = (&engine.project, store.session());
    // A source counts too: an old model's table is often kept as one.
    let owned: HashSet<Relation> =
        project.nodes().iter().filter(|node| node.has_relation()).map(relation_of).collect();
    let disabled: HashSet<&str> = project.disabled().iter().map(|node| node.unique_id.as_str()).collect();
    let mut unowned = store.built_by(deployment(project))?;
    unowned.retain(|built| {
        !owned.contains(&built.relation()) && !pointer::is_current(project, &built.unique_id)
    });
    let names: Vec<String> = unowned.iter().map(|built| built.relation().to_string()).collect();
    let measured: Vec<(String, i64)> = session.fetch(KINDS_AND_SIZES, args![names])?;
    let mut found = Vec::new();
    for (built, (code, own_bytes)) in unowned.into_iter().zip(measured) {
        let (relation, kind) =
            (built.relation(), RelationKind::from_code(&code).unwrap_or(RelationKind::Table));
        let fate = if built.is_snapshot && kind.is_table() {
            Fate::KeptAsSnapshot
        } else if disabled.contains(built.unique_id.as_str()) {
            Fate::KeptAsDisabled
        } else {
            Fate::Listed
        };
        let is_in_parts = kind == RelationKind::PartitionedTable || session.has_citus()?;
        let bytes = if is_in_parts { size_of(session, &relation)? } else { own_bytes.unsigned_abs() };
        let kind = kind.keyword().into();
        let orphan = Orphan { relation: relation.label(), kind, unique_id: built.unique_id, bytes, fate };
        found.push((relation, orphan));
    }
    Ok(found)
}
