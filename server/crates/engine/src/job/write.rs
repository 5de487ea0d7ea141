//! The transaction in which a node changes its relation.

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Hook;

use super::Job;
use crate::finishing;

/// What surrounds the body of a write. The default is everything.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    /// Renders the node's SQL under its lock and before its hooks, so that `is_incremental()` stays true
    /// to what the body finds.
    pub compile: bool,
    pub pre_hooks: bool,
    /// Grants and comments.
    pub finishing: bool,
    pub post_hooks: bool,
}

impl Stages {
    /// Only the lock and the transaction.
    pub const BARE: Self = Self { compile: false, pre_hooks: false, finishing: false, post_hooks: false };
}

impl Default for Stages {
    fn default() -> Self {
        Self { compile: true, pre_hooks: true, finishing: true, post_hooks: true }
    }
}

impl Job<'_> {
    /// Runs `body` and the node's hooks in one transaction, under the lock on the node's relation.
    pub fn write<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.write_with(Stages::default(), body)
    }

    pub fn write_with<T>(&self, stages: Stages, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.write_then(stages, body, || Ok(()))
    }

    /// `last` runs after the post-hooks, just before the commit.
    pub(crate) fn write_then<T>(
        &self,
        stages: Stages,
        body: impl FnOnce() -> Result<T>,
        last: impl FnOnce() -> Result<()>,
    ) -> Result<T> {
        self.check_destination()?;
        self.label_queries()?;
        let config = &self.node.config;
        let pre_hooks = if stages.pre_hooks { config.pre_hooks() } else { Vec::new() };
        let post_hooks = if stages.post_hooks { config.post_hooks() } else { Vec::new() };
        self.run_hooks(&pre_hooks, false, "pre-hook")?;
        let written = self.session.transaction(|| {
            self.session.lock(&self.relation());
            self.ready_to_change()?;
            if stages.compile && self.node.has_code() {
                self.compile()?;
            }
            self.run_hooks(&pre_hooks, true, "pre-hook")?;
            self.session.ensure_open()?;
            let written = body()?;
            if stages.finishing {
                finishing::apply(self)?;
            }
            self.run_hooks(&post_hooks, true, "post-hook")?;
            last()?;
            Ok(written)
        })?;
        self.run_hooks(&post_hooks, false, "post-hook")?;
        Ok(written)
    }

    /// Relations are addressed by schema and name alone, so another database's must not be taken for ours.
    fn check_destination(&self) -> Result<()> {
        let (wanted, connected) =
            (self.node.relation.database.trim_matches('"'), &self.project().target().database);
        if !wanted.is_empty() && !wanted.eq_ignore_ascii_case(connected) {
            return Err(Diagnostic::new(format!(
                "cannot build in the database `{wanted}` from `{connected}`"
            ))
            .hint(
                "PostgreSQL writes only to the database it is connected to: remove the `database` config",
            ));
        }
        self.relation().name.check_length()
    }

    fn run_hooks(&self, hooks: &[Hook], in_transaction: bool, kind: &str) -> Result<()> {
        for (number, hook) in hooks.iter().enumerate().filter(|(_, hook)| hook.transaction == in_transaction)
        {
            let in_hook =
                |error: Diagnostic| error.note(format!("in {kind} {} of {}", number + 1, self.node.label()));
            let sql = self.render(&hook.sql).map_err(in_hook)?;
            if !sql.trim().is_empty() {
                self.session.batch(&sql).map_err(in_hook)?;
            }
        }
        Ok(())
    }
}
