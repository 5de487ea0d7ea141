//! Keeps the views on a relation while someone else's SQL replaces it, one statement after another.
//!
//! The views follow the old relation through its renames, and a drop only retires it. Before each commit
//! they are moved to whatever bears the name by then.

use itertools::Itertools;
use sqlx::FromRow;
use sqlx::postgres::types::Oid;
use tidemark_diagnostic::{Diagnostic, Result};

use super::dependents::{ALL_LAYERS, Survey, lock_alone, survey};
use super::{Swap, is_retired, retired, scratch_name};
use crate::{Relation, RelationKind, args};

const NAMED: &str = "
    select n.nspname::text, c.relname::text from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.oid = $1";

/// A relation, or a view that stands on it.
#[derive(FromRow)]
struct Layer {
    oid: Oid,
    schema: String,
    name: String,
    /// `None` when the session's role may not act as the owner.
    owner: Option<String>,
}

impl Layer {
    fn relation(&self) -> Relation {
        Relation::new(&self.schema, &self.name)
    }
}

/// Lasts from [`Swap::watch`] to the last [`Swap::settle`].
pub struct Watch {
    target: Relation,
    /// The relation that had the target's name when the views were last settled.
    present: Option<Oid>,
    /// Those that had it before. Views that wait for their own rebuild may still stand on them.
    former: Vec<Oid>,
    /// The views above the target that the caller would not rebuild.
    outside_views: Vec<Relation>,
    first_survey: Option<Survey>,
}

impl Swap<'_> {
    /// `leftover` is where an earlier, interrupted replacement may have left the old relation.
    pub fn watch(&self, target: &Relation, leftover: &Relation) -> Result<Watch> {
        let present = self.oid_of(&target.to_string())?;
        Ok(Watch {
            target: target.clone(),
            former: self.oid_of(&leftover.to_string())?.into_iter().collect(),
            present,
            outside_views: self.views_on(target)?.into_iter().filter(|view| !self.owns(view)).collect(),
            first_survey: survey(self.session, target)?,
        })
    }

    /// The relation that SQL calls `written`, if it is or was the watched one and views stand on it.
    pub fn watched(&self, watch: &mut Watch, written: &str) -> Result<Option<(Relation, RelationKind)>> {
        // A watched view is made anew when something beneath it is swapped at the same time.
        if watch.present.is_some() && self.name_of(watch.present)?.is_none() {
            self.require_views(watch)?;
            watch.present = self.oid_of(&watch.target.to_string())?;
        }
        let oid =
            self.oid_of(written)?.filter(|oid| watch.present == Some(*oid) || watch.former.contains(oid));
        let Some(relation) = self.name_of(oid)? else { return Ok(None) };
        if self.has_views(&relation)? {
            return Ok(self.session.kind_of(&relation)?.map(|kind| (relation, kind)));
        }
        // Views that were dropped by name are not missed.
        if oid == watch.present {
            watch.outside_views.clear();
        }
        Ok(None)
    }

    /// Takes now the locks that moving the views will need. Once `relation` is renamed they could not
    /// be waited for, since their holders may be waiting for it.
    pub fn claim(&self, relation: &Relation) -> Result<()> {
        let layers = self.layers(relation)?;
        let peers = layers.iter().map(|layer| layer.oid).collect_vec();
        // A view may be made again while its turn is waited for, so the names are looked up afresh.
        self.patiently(relation, &peers, || {
            let lock = |layer: &Layer| Some(lock_alone(&layer.relation(), layer.owner.as_ref()?));
            self.session.batch(&self.layers(relation)?.iter().filter_map(lock).join(";\n")).map(drop)
        })
    }

    /// Frees the names of `relation` and its parts, as a drop would.
    pub fn retire(&self, relation: &Relation) -> Result<()> {
        self.claim(relation)?;
        let retired = retired::name_for(relation);
        self.session.batch(&format!("alter table {relation} rename to {}", retired.name))?;
        self.rename_parts_away(&retired)
    }

    /// Moves the views to the relation that has the watched name now. False while none has, and views
    /// wait for one: a commit would then leave them on a relation that is meant to be gone.
    pub fn settle(&self, watch: &mut Watch) -> Result<bool> {
        let (target, last) = (&watch.target, watch.present);
        let present = self.oid_of(&target.to_string())?;
        if present == last {
            return Ok(true);
        }
        match self.name_of(last)? {
            None => self.require_views(watch)?,
            Some(old) if is_retired(&old) || self.has_views(&old)? => {
                if present.is_none() {
                    return Ok(false);
                }
                self.session.transaction(|| self.hand_over(&old, target))?;
            }
            Some(_) => {}
        }
        watch.former.extend(last);
        watch.present = self.oid_of(&target.to_string())?;
        watch.first_survey.as_ref().map_or(Ok(()), |survey| self.sweep(survey)).map(|()| true)
    }

    /// Puts `old` back and exchanges it as any other. Unless it was retired, it keeps its present name.
    fn hand_over(&self, old: &Relation, target: &Relation) -> Result<()> {
        // A new view that reads the old relation hands on its rows, as the other views do.
        if !is_retired(old) && self.views_on(old)?.contains(target) {
            return Ok(());
        }
        self.claim(old)?;
        let staged = scratch_name(target, "new");
        self.exclusively(target, || self.rename(target, &staged))?;
        self.rename(old, target)?;
        if is_retired(old) {
            return self.exchange(target, &staged, retired::name_for(target));
        }
        let kept = scratch_name(target, "old");
        self.exchange(target, &staged, kept.clone())?;
        self.session.kind_of(&kept)?.map_or(Ok(()), |_| self.rename(&kept, old))
    }

    fn rename(&self, from: &Relation, to: &Relation) -> Result<()> {
        if from.schema == to.schema {
            return self.session.batch(&format!("alter table {from} rename to {}", to.name)).map(drop);
        }
        // Its own name and those of its indexes may be taken in the other schema.
        let leaving = scratch_name(from, "moved");
        self.rename(from, &leaving)?;
        self.rename_parts_away(&leaving)?;
        self.session.batch(&format!("alter table {leaving} set schema {}", to.schema))?;
        self.rename(&Relation { schema: to.schema.clone(), name: leaving.name }, to)
    }

    /// For a relation that was dropped out of sight, as by a function.
    fn require_views(&self, watch: &Watch) -> Result<()> {
        for view in &watch.outside_views {
            if self.session.kind_of(view)?.is_none() {
                let (view, target) = (view.label(), watch.target.label());
                return Err(Diagnostic::new(format!("the view {view} would be dropped along with {target}"))
                    .hint(format!("drop {target} in a statement of its own, and the view is kept")));
            }
        }
        Ok(())
    }

    fn has_views(&self, relation: &Relation) -> Result<bool> {
        Ok(!self.views_on(relation)?.is_empty())
    }

    fn views_on(&self, relation: &Relation) -> Result<Vec<Relation>> {
        Ok(self.layers(relation)?.iter().map(Layer::relation).filter(|view| view != relation).collect())
    }

    fn layers(&self, relation: &Relation) -> Result<Vec<Layer>> {
        self.session.fetch(include_str!("above.sql"), args![relation.to_string(), ALL_LAYERS])
    }

    fn oid_of(&self, written: &str) -> Result<Option<Oid>> {
        self.session.fetch_one("select to_regclass($1)::oid", args![written]).map(|(oid,)| oid)
    }

    fn name_of(&self, oid: Option<Oid>) -> Result<Option<Relation>> {
        let Some(oid) = oid else { return Ok(None) };
        let found: Option<(String, String)> = self.session.fetch_optional(NAMED, args![oid])?;
        Ok(found.map(|(schema, name)| Relation::new(schema, name)))
    }
}
