//! Finds the views on a relation, and takes them down and puts them back.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use itertools::Itertools;
use sqlx::FromRow;
use sqlx::postgres::types::Oid;
use tidemark_diagnostic::{Diagnostic, Result};

use super::locks::is_interruption;
use super::{Swap, retired};
use crate::{Ident, Isolation, Relation, RelationKind, Session, args};

/// Views can be made to read each other in a ring, so the walk upwards needs an end.
pub(super) const ALL_LAYERS: i32 = 200;

/// What is around a relation, seen before any lock is taken.
pub(super) struct Survey {
    pub kind: RelationKind,
    /// The relation, and every other that a swap of it may change.
    pub peers: Vec<Oid>,
    /// Locks the views before what they read, which is the order in which readers lock them.
    pub lock: String,
    pub has_referrers: bool,
    pub reads_retired: bool,
}

pub(super) fn survey(session: &Session, target: &Relation) -> Result<Option<Survey>> {
    let related: Vec<(String, Oid, String, String, String)> =
        session.fetch(include_str!("survey.sql"), args![target.to_string(), retired::NAME_PATTERN])?;
    let having = |wanted: &'static str| related.iter().filter(move |(role, ..)| role == wanted);
    let Some((_, _, code, ..)) = having("target").next() else { return Ok(None) };
    let kind = RelationKind::from_code(code).ok_or_else(|| {
        Diagnostic::new(format!("{} exists, and is neither a table nor a view", target.label()))
            .hint("choose another name, or set an `alias`")
    })?;
    let lock =
        having("view").chain(having("target")).map(|(.., name, owner)| lock_alone(name, owner)).join(";\n");
    Ok(Some(Survey {
        kind,
        peers: related.iter().map(|(_, oid, ..)| *oid).collect(),
        lock,
        has_referrers: having("referrer").next().is_some(),
        reads_retired: having("read").next().is_some(),
    }))
}

/// LOCK on a view would lock all that it reads too; giving a relation to its owner locks it alone.
pub(super) fn lock_alone(relation: &impl Display, owner: &str) -> String {
    format!("alter table {relation} owner to {owner}")
}

#[derive(FromRow)]
pub(super) struct View {
    pub oid: Oid,
    schema: String,
    name: String,
    pub is_materialized: bool,
    /// The views directly on the swapped relation that this one is, or stands on.
    pub roots: Vec<Oid>,
    options: String,
    query: String,
    pub owner: String,
    /// Whether it belongs to another role, which may read the swapped relation.
    pub owner_reads: bool,
}

impl View {
    /// Lowest first. With `columns`, only views that use one of them, and those above.
    pub fn on(
        session: &Session,
        target: &Relation,
        layers: i32,
        columns: Option<&[Ident]>,
    ) -> Result<Vec<Self>> {
        let columns: Option<Vec<&str>> = columns.map(|names| names.iter().map(Ident::as_str).collect());
        session.fetch(include_str!("views.sql"), args![target.to_string(), layers, columns])
    }

    pub fn relation(&self) -> Relation {
        Relation::new(&self.schema, &self.name)
    }

    pub fn is_direct(&self) -> bool {
        self.roots.contains(&self.oid)
    }

    /// Binds the view to whatever now bears the names in its query. It keeps all else that it has.
    pub fn repoint(&self) -> String {
        format!("create or replace view {}{} as {}", self.relation(), self.options, self.query)
    }

    fn keyword(&self) -> &'static str {
        if self.is_materialized { RelationKind::MaterializedView } else { RelationKind::View }.keyword()
    }

    fn create(&self, query: &str) -> String {
        // It is filled once it has its owner back, so that its query runs with that role's rights.
        let data = if self.is_materialized { " with no data" } else { "" };
        format!("create {} {}{} as {query}{data}", self.keyword(), self.relation(), self.options)
    }

    fn belongings(&self, session: &Session) -> Result<String> {
        let arguments = args![self.oid, self.relation().to_string(), self.keyword()];
        let statements: Vec<(String,)> = session.fetch(include_str!("belongings.sql"), arguments)?;
        Ok(statements.into_iter().map(|(statement,)| statement).join(";\n"))
    }
}

/// Every view above a relation, saved so that any of them can be dropped and made again.
pub(super) struct Stack {
    pub views: Vec<View>,
    belongings: HashMap<Oid, String>,
    /// Each view's query as it reads the retired copy.
    retired_queries: HashMap<Oid, String>,
}

impl Stack {
    pub fn save(
        session: &Session,
        target: &Relation,
        retired: &Relation,
        columns: Option<&[Ident]>,
    ) -> Result<Self> {
        let views = View::on(session, target, ALL_LAYERS, columns)?;
        let belongings =
            views.iter().map(|view| Ok((view.oid, view.belongings(session)?))).collect::<Result<_>>()?;
        let on_retired = if views.is_empty() {
            Vec::new()
        } else {
            session.rehearse(Isolation::ReadCommitted, || {
                session.batch(&format!("alter table {target} rename to {}", retired.name))?;
                View::on(session, retired, 1, columns)
            })?
        };
        let retired_queries = on_retired.into_iter().map(|view| (view.oid, view.query)).collect();
        Ok(Self { views, belongings, retired_queries })
    }

    fn create(&self, view: &View, on_retired: bool) -> String {
        let query = self.retired_queries.get(&view.oid).filter(|_| on_retired).unwrap_or(&view.query);
        format!("{};\n{}", view.create(query), self.belongings.get(&view.oid).map_or("", String::as_str))
    }
}

impl Swap<'_> {
    /// Drops the views that `is_taken_down` picks, runs `change`, and makes them again. When one cannot
    /// be made, the caller's own views beneath it join `behind` and read the retired copy instead.
    pub(super) fn restack(
        &self,
        target: &Relation,
        stack: &Stack,
        behind: &mut HashSet<Oid>,
        is_taken_down: impl Fn(&View, &HashSet<Oid>) -> bool,
        change: impl Fn(&HashSet<Oid>) -> Result<()>,
    ) -> Result<()> {
        loop {
            let taken = stack.views.iter().filter(|view| is_taken_down(view, behind)).collect_vec();
            let mut broken = None;
            let attempt = self.session.transaction(|| {
                for view in taken.iter().rev() {
                    self.session.batch(&format!("drop {} {}", view.keyword(), view.relation()))?;
                }
                change(behind)?;
                taken.iter().try_for_each(|view| {
                    let made = self.session.batch(&stack.create(view, behind.contains(&view.oid)));
                    made.map(drop).inspect_err(|_| broken = Some(*view))
                })
            });
            let (error, view) = match (attempt, broken) {
                (Err(error), Some(view)) if !is_interruption(&error) => (error, view),
                (done, _) => return done,
            };
            let beneath = stack.views.iter().filter(|root| view.roots.contains(&root.oid));
            let own = beneath.filter(|root| self.owns(&root.relation()) && !behind.contains(&root.oid));
            let own = own.map(|root| root.oid).collect_vec();
            if own.is_empty() {
                return Err(cannot_survive(error, view, target));
            }
            behind.extend(if own.contains(&view.oid) { vec![view.oid] } else { own });
        }
    }

    pub(super) fn report_behind(&self, target: &Relation, stack: &Stack, behind: &HashSet<Oid>) {
        let left = stack.views.iter().filter(|view| behind.contains(&view.oid)).map(View::relation);
        for view in left.filter(|view| !retired::is_retired(view)) {
            let (view, target) = (view.label(), target.label());
            (self.warn)(&format!(
                "{view} does not fit the new {target}, and reads the old one until it is rebuilt"
            ));
        }
    }
}

fn cannot_survive(cause: Diagnostic, view: &View, target: &Relation) -> Diagnostic {
    let (name, target) = (view.relation().label(), target.label());
    let message = format!("the {} {name} would not survive this change to {target}", view.keyword());
    Diagnostic { code: cause.code, ..Diagnostic::new(message) }
        .note(cause.message)
        .hint(format!("nothing was changed: edit or drop {name}, or keep what it reads in {target}"))
}
