//! Runs: the queue, the recorder that writes their history, and the queries that read it.

mod batch;
mod history;
mod prune;
mod queue;
mod recorder;
mod text;

use tidemark_report::runs::Origin;

pub use prune::Retention;
pub use queue::ClaimedRun;
pub use recorder::{Recorder, Recording};

/// One project on one target. Servers of the same scope share a queue, schedules and alerts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    project: String,
    target: String,
    key: String,
}

impl Scope {
    /// The schema tells apart developers who each call their own target `dev`.
    pub fn new(project: &str, target: &str, schema: &str) -> Self {
        Self {
            project: project.to_owned(),
            target: target.to_owned(),
            key: format!("{project}/{target}/{schema}"),
        }
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    pub fn target(&self) -> &str {
        &self.target
    }

    pub fn key(&self) -> &str {
        &self.key
    }
}

#[derive(Clone, Debug)]
pub struct NewRun {
    pub scope: Scope,
    /// The command line, without `tidemark`.
    pub command: String,
    pub author: String,
    pub origin: Origin,
    pub schedule: Option<String>,
    /// Each runs as a run of its own, if the one before it succeeds.
    pub next_commands: Vec<String>,
    pub retry_of: Option<i64>,
}

impl NewRun {
    pub fn new(scope: Scope, command: impl Into<String>, author: impl Into<String>, origin: Origin) -> Self {
        let (command, author) = (command.into(), author.into());
        Self { scope, command, author, origin, schedule: None, next_commands: Vec::new(), retry_of: None }
    }

    pub fn terminal(scope: Scope, command: impl Into<String>, author: impl Into<String>) -> Self {
        Self::new(scope, command, author, Origin::Terminal)
    }
}
