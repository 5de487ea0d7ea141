//! Relations that Tidemark built and that no node owns any more.

use std::collections::HashSet;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::housekeeping::{Fate, Orphan};
use tidemark_store::Store;
use tidemark_warehouse::swap::Swap;
use tidemark_warehouse::{Relation, RelationKind, sqlstate};

use super::storage::size_of;
use crate::model::{deployment, pointer};
use crate::{Engine, relation_of};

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
    let mut found = Vec::new();
    for built in store.built_by(deployment(project))? {
        let relation = built.relation();
        if owned.contains(&relation) || pointer::is_current(project, &built.unique_id) {
            continue;
        }
        let kind = session.kind_of(&relation)?.unwrap_or(RelationKind::Table);
        let fate = if built.is_snapshot && kind.is_table() {
            Fate::KeptAsSnapshot
        } else if project.disabled().iter().any(|node| node.unique_id == built.unique_id) {
            Fate::KeptAsDisabled
        } else {
            Fate::Listed
        };
        let (kind, bytes) = (kind.keyword().into(), size_of(session, &relation)?);
        let orphan = Orphan { relation: relation.label(), kind, unique_id: built.unique_id, bytes, fate };
        found.push((relation, orphan));
    }
    Ok(found)
}
