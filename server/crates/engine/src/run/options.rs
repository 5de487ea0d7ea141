use std::sync::Arc;

use chrono::{DateTime, Utc};
use tidemark_project::{State, WarningPolicy};

/// What the flags of a command ask of its nodes.
#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The flag alone; [`Job::full_refresh`](crate::Job::full_refresh) also heeds the node's config.
    pub full_refresh: bool,
    /// Every `ref` and `source` reads no rows.
    pub empty: bool,
    pub store_failures: bool,
    pub fail_fast: bool,
    pub audit_first: bool,
    /// Lets a snapshot close most of its open keys as deleted.
    pub allow_mass_delete: bool,
    /// The batches of microbatch models to run, start included and end left out.
    pub event_time: Option<(DateTime<Utc>, DateTime<Utc>)>,
    /// Cuts every input that has an `event_time` to this span.
    pub sample: Option<(DateTime<Utc>, DateTime<Utc>)>,
    /// `--state`.
    pub state: Option<Arc<State>>,
    pub defer: Option<Defer>,
    pub warnings: WarningPolicy,
    /// Whether SQL is written below `target/`.
    pub writes_files: bool,
    /// Whether Jinja's `print` is shown.
    pub prints: bool,
    /// Whether the statements of each node are logged.
    pub logs_sql: bool,
}

/// Nodes that are not selected are read from where another invocation built them.
#[derive(Clone, Debug)]
pub struct Defer {
    pub state: Arc<State>,
    /// Even when the node has been built in this target too.
    pub favor_state: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            full_refresh: false,
            empty: false,
            store_failures: false,
            fail_fast: false,
            audit_first: false,
            allow_mass_delete: false,
            event_time: None,
            sample: None,
            state: None,
            defer: None,
            warnings: WarningPolicy::default(),
            writes_files: true,
            prints: true,
            logs_sql: false,
        }
    }
}
