//! Replaces, alters or drops a relation without losing the views built on it.
//!
//! A view that can follow the change does. One that cannot stops the change, unless the caller owns it
//! and will rebuild it: then it goes on reading a *retired* copy, which goes when its last reader does.

mod alter;
mod dependents;
mod locks;
mod replace;
mod retired;
mod watch;

use std::time::Duration;

use tidemark_diagnostic::{Diagnostic, Result};

pub use self::retired::is_retired;
pub use self::watch::Watch;
use crate::{Ident, Relation, Session, sqlstate};

const DEFAULT_DEADLINE: Duration = Duration::from_mins(1);
/// Leaves room for the names that PostgreSQL and Citus derive for indexes, partitions and shards.
const KEPT_NAME_BYTES: usize = 20;
/// A longer name is staged even when it is new: PostgreSQL would cut the names that it derives, which
/// may then collide with those of a relation being made at the same moment.
const LONGEST_DIRECT_NAME: usize = 36;

/// Relations whose names share this many bytes take turns, since their array types' names are cut alike.
const SHARED_STEM_BYTES: usize = 56;

/// Each method works in the caller's transaction, if there is one, and changes nothing when it fails.
pub struct Swap<'a> {
    session: &'a Session,
    deadline: Duration,
    is_own: Box<dyn Fn(&Relation) -> bool + 'a>,
    warn: Box<dyn Fn(&str) + 'a>,
}

impl<'a> Swap<'a> {
    /// Waits a minute for locks, and takes every dependent view to be someone else's.
    pub fn new(session: &'a Session) -> Self {
        Self { session, deadline: DEFAULT_DEADLINE, is_own: Box::new(|_| false), warn: Box::new(|_| ()) }
    }

    /// How long to keep trying for a lock.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Says which relations the caller builds itself, so that they never stop a change.
    pub fn owning(self, is_own: impl Fn(&Relation) -> bool + 'a) -> Self {
        Self { is_own: Box::new(is_own), ..self }
    }

    /// Receives word of waits, and of views that were left on old data.
    pub fn warning(self, warn: impl Fn(&str) + 'a) -> Self {
        Self { warn: Box::new(warn), ..self }
    }

    /// Has `build` create a table or view under the name that it is given, then puts it in `target`'s
    /// place. Readers are held up only for the exchange. Indexes, constraints and partitions whose names
    /// begin with the given name are renamed to match `target`.
    pub fn replace<T>(&self, target: &Relation, build: impl FnOnce(&Relation) -> Result<T>) -> Result<T> {
        if target.name.as_str().len() <= LONGEST_DIRECT_NAME && self.session.kind_of(target)?.is_none() {
            return build(target);
        }
        self.session.transaction(|| {
            let staged = scratch_name(target, "new");
            let outcome = build(&staged)?;
            if let Some(stem) = target.name.as_str().as_bytes().get(..SHARED_STEM_BYTES) {
                self.session.lock(&Relation::new(target.schema.as_str(), hex::encode(stem)));
            }
            self.exchange(target, &staged, retired::name_for(target)).map(|()| outcome)
        })
    }

    /// Gives the view `target` a new query where it stands, and so leaves all that it has and all that is
    /// built on it alone. False when that cannot be done, as when a column would change.
    pub fn redefine(&self, target: &Relation, query: &str) -> Result<bool> {
        let sql = format!("create or replace view {target} as (\n{query}\n)");
        match self.exclusively(target, || self.session.batch(&sql)) {
            Err(error) if locks::is_interruption(&error) => Err(error),
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// Drops `target` if it exists, unless something depends on it.
    pub fn drop(&self, target: &Relation) -> Result<()> {
        let Some(survey) = dependents::survey(self.session, target)? else { return Ok(()) };
        let statement = format!("drop {} {target}", survey.kind.keyword());
        self.patiently(target, &survey.peers, || self.session.batch(&statement))
            .map_err(|error| explain_dependents(error, target))?;
        self.sweep(&survey)
    }

    fn owns(&self, relation: &Relation) -> bool {
        is_retired(relation) || (self.is_own)(relation)
    }
}

/// A name beside `relation` that nothing else has, and that is short whatever `relation`'s length.
pub fn scratch_name(relation: &Relation, purpose: &str) -> Relation {
    let name = relation.name.as_str();
    let start = &name[..name.floor_char_boundary(KEPT_NAME_BYTES)];
    let name = Ident::new(format!("{start}__{purpose}_{:08x}", rand::random::<u32>()));
    Relation { schema: relation.schema.clone(), name }
}

/// Replaces PostgreSQL's advice to use CASCADE.
fn explain_dependents(error: Diagnostic, target: &Relation) -> Diagnostic {
    if !error.has_code(sqlstate::DEPENDENT_OBJECTS_EXIST) {
        return error;
    }
    let message = format!("{} was left as it is, because other objects depend on it", target.label());
    Diagnostic { message, ..error }.hint("drop or change the objects named above, then run again")
}
