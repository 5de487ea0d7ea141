//! What the pages call: each area implements its trait on [`State`].

pub mod access;
pub mod alerts;
pub mod api;
pub mod catalog;
pub mod columns;
pub mod compare;
pub mod demo;
mod download;
pub mod freshness;
pub mod lineage;
pub mod runs;
pub mod schedules;
pub mod seeds;
mod shell;
pub mod snapshots;

use std::sync::Arc;

use tidemark_app::Backend;
use tidemark_diagnostic::{Context, Result};
use tidemark_store::Store;

use self::access::Routes;
use crate::workspace::{ByType, Workspace};

/// What all requests share. Cheap to clone.
#[derive(Clone)]
pub struct State {
    pub workspace: Arc<Workspace>,
    /// Whether this is `tidemark demo`, whose raw data the pages may change.
    pub demo: bool,
    shared: Arc<ByType>,
}

impl State {
    pub fn new(workspace: Arc<Workspace>, demo: bool) -> Self {
        Self { workspace, demo, shared: Arc::default() }
    }

    /// An area's own state, which lasts as long as the server.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.get_or_insert_with(T::default)
    }

    /// The store on the pages' share of the connections; `None` until something has been recorded.
    fn store(&self) -> Result<Option<Store>> {
        Store::open_existing(&self.workspace.warehouse().session())
    }
}

/// Runs work that reads files or the database from an async handler.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.context("the request was cut short")?
}

pub fn routes() -> Routes {
    api::routes()
        .merge(catalog::routes())
        .merge(compare::routes())
        .merge(seeds::routes())
        .merge(snapshots::routes())
}

impl Backend for State {
    fn accounts(&self) -> &dyn tidemark_app::access::Accounts {
        self
    }

    fn catalog(&self) -> &dyn tidemark_app::catalog::Catalog {
        self
    }

    fn columns(&self) -> &dyn tidemark_app::columns::Columns {
        self
    }

    fn compare(&self) -> &dyn tidemark_app::compare::Compare {
        self
    }

    fn demo(&self) -> &dyn tidemark_app::demo::Demo {
        self
    }

    fn freshness(&self) -> &dyn tidemark_app::freshness::Freshness {
        self
    }

    fn lineage(&self) -> &dyn tidemark_app::lineage::Lineage {
        self
    }

    fn runs(&self) -> &dyn tidemark_app::runs::Runs {
        self
    }

    fn schedules(&self) -> &dyn tidemark_app::schedules::Schedules {
        self
    }

    fn seeds(&self) -> &dyn tidemark_app::seeds::Seeds {
        self
    }

    fn shell(&self) -> &dyn tidemark_app::shell::Shell {
        self
    }

    fn snapshots(&self) -> &dyn tidemark_app::snapshots::Snapshots {
        self
    }
}
