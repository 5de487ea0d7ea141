//! The database as a materialization in Jinja sees it: commits are real, and views are not dropped.

use parking_lot::Mutex;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::NodeId;
use tidemark_template::{Database, LogLevel, QueryResult};
use tidemark_warehouse::Relation;
use tidemark_warehouse::dialect::statements;
use tidemark_warehouse::swap::Watch;

use super::step::Step;
use crate::Job;
use crate::job::Adapter;

/// As `make_backup_relation` names the old relation.
const BACKUP_SUFFIX: &str = "__dbt_backup";
const KEPT_IN_BACKUP_NAME: usize = 63 - BACKUP_SUFFIX.len();

pub(super) struct Script {
    adapter: Adapter,
    node: NodeId,
    watch: Mutex<Watch>,
}

impl Script {
    /// Call it in the node's transaction, under its lock.
    pub fn start(job: &Job<'_>) -> Result<Self> {
        let target = job.relation();
        let backup: String = target.name.as_str().chars().take(KEPT_IN_BACKUP_NAME).collect();
        let backup = Relation::new(target.schema.as_str(), backup + BACKUP_SUFFIX);
        Ok(Self {
            adapter: Adapter { run: job.run.clone(), session: job.session.clone(), node: Some(job.node.id) },
            node: job.node.id,
            watch: Mutex::new(job.swap()?.watch(&target, &backup)?),
        })
    }

    /// Begins a transaction unless one is open, and returns whether it did. Each takes the node's lock.
    pub fn resume(&self) -> Result<bool> {
        let job = self.job();
        let is_new = job.session.resume()?;
        if is_new {
            job.session.lock(&job.relation());
        }
        Ok(is_new)
    }

    /// Call it before the last commit.
    pub fn finish(&self) -> Result<()> {
        if self.settle()? {
            return Ok(());
        }
        let target = self.job().relation().label();
        Err(Diagnostic::new(format!("the materialization would leave no {target}, which views depend on"))
            .hint("drop those views first, or have it build a table or view of that name"))
    }

    fn job(&self) -> Job<'_> {
        let Adapter { run, session, .. } = &self.adapter;
        Job::new(run.clone(), run.engine().project.node(self.node), session.clone())
    }

    fn settle(&self) -> Result<bool> {
        self.job().swap()?.settle(&mut self.watch.lock())
    }

    fn perform(&self, statement: &str, step: &Step<'_>) -> Result<QueryResult> {
        let job = self.job();
        let swap = job.swap()?;
        let watched = step.relation().map(|written| swap.watched(&mut self.watch.lock(), written));
        match (step, watched.transpose()?.flatten()) {
            (Step::Drop { keyword, .. }, Some((relation, kind))) if keyword == kind.keyword() => {
                swap.retire(&relation).map(|()| QueryResult::default())
            }
            (Step::ChangeColumns { columns, actions, .. }, Some((relation, _))) => {
                swap.claim(&relation)?;
                swap.alter(&relation, columns, actions).map(|()| QueryResult::default())
            }
            (Step::Alter { .. }, Some((relation, _))) => {
                swap.claim(&relation).and_then(|()| self.adapter.query(statement))
            }
            _ => self.adapter.query(statement),
        }
    }
}

impl Database for Script {
    fn query(&self, sql: &str) -> Result<QueryResult> {
        let steps: Vec<_> = statements(sql).into_iter().map(|text| (text, Step::of(text))).collect();
        if steps.iter().all(|(_, step)| *step == Step::Other) {
            return self.adapter.query(sql);
        }
        // As in PostgreSQL, statements that are sent together outside a transaction get one of their own.
        let (mut result, mut is_implicit) = (QueryResult::default(), false);
        for (statement, step) in &steps {
            result = QueryResult::default();
            match step {
                Step::Begin => is_implicit = self.begin().map(|()| false)?,
                // It may end a transaction that the macro began with settings of its own.
                Step::Commit if !self.adapter.session.in_transaction() => {
                    self.adapter.query(statement)?;
                }
                Step::Commit => is_implicit = self.commit().map(|()| false)?,
                _ => {
                    is_implicit |= self.resume()?;
                    result = self.perform(statement, step)?;
                }
            }
        }
        if is_implicit {
            self.commit()?;
        }
        Ok(result)
    }

    fn log(&self, level: LogLevel, message: &str) -> Result<()> {
        self.adapter.log(level, message)
    }

    fn begin(&self) -> Result<()> {
        self.resume().map(drop)
    }

    /// A commit between dropping the relation and making it again is put off until it is there.
    fn commit(&self) -> Result<()> {
        let session = &self.adapter.session;
        if session.in_transaction() && self.settle()? { session.pause() } else { Ok(()) }
    }
}
