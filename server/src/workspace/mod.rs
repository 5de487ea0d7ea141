//! The served project, kept up to date with its files.

mod by_type;
mod latest;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use by_type::ByType;
pub use latest::Latest;
use parking_lot::{Mutex, RwLock};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::Engine;
use tidemark_project::{LoadOptions, Project};
use tidemark_warehouse::{Settings, Warehouse};
use tokio::sync::watch::{Receiver, Sender};

/// However many people are reading, the pages leave the database's other connections to runs.
const PAGE_CONNECTIONS: usize = 12;

/// One successful reading of the project's files.
pub struct Version {
    pub engine: Engine,
    derived: ByType,
}

impl Version {
    fn new(project: Project, previous: Option<&Engine>) -> Arc<Self> {
        let warehouse = match previous {
            Some(previous) if previous.project.target() == project.target() => previous.warehouse.clone(),
            _ => {
                // A page should say at once that the database is down.
                let settings = tidemark_engine::warehouse_of(project.target()).settings().clone();
                Warehouse::new(Settings { retries: 0, ..settings }).limited(PAGE_CONNECTIONS)
            }
        };
        Arc::new(Self { engine: Engine { project, warehouse }, derived: ByType::default() })
    }

    /// A value that depends only on the project, such as an index: built once and kept until a file changes.
    pub fn derived<T: Send + Sync + 'static>(&self, build: impl FnOnce(&Engine) -> T) -> Arc<T> {
        self.derived.get_or_insert_with(|| build(&self.engine))
    }
}

pub struct Workspace {
    options: LoadOptions,
    root: PathBuf,
    last_good: RwLock<Arc<Version>>,
    errors: RwLock<Arc<[Diagnostic]>>,
    /// Held while the files are read, so that an older reading never replaces a newer one.
    reading: Mutex<()>,
    /// `None` once the server is stopping.
    revision: Sender<Option<u64>>,
}

impl Workspace {
    /// Reads the project and follows its files from then on.
    pub fn open(options: LoadOptions) -> Result<Arc<Self>, Vec<Diagnostic>> {
        let project = Project::load(&options)?;
        let workspace = Arc::new(Self {
            options,
            root: project.root().to_owned(),
            last_good: RwLock::new(Version::new(project, None)),
            errors: RwLock::default(),
            reading: Mutex::default(),
            // A random start, so that a page left open across a restart sees a change.
            revision: Sender::new(Some(rand::random::<u32>().into())),
        });
        if let Err(error) = watch::follow(&workspace) {
            tracing::warn!("pages will not follow edits to the project: {error}");
        }
        Ok(workspace)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn options(&self) -> &LoadOptions {
        &self.options
    }

    /// The last version that loaded.
    pub fn version(&self) -> Arc<Version> {
        self.last_good.read().clone()
    }

    /// The last project that loaded, on the pages' share of the connections.
    pub fn engine(&self) -> Engine {
        self.version().engine.clone()
    }

    pub fn warehouse(&self) -> Warehouse {
        self.version().engine.warehouse.clone()
    }

    /// Why the files on disk do not load; empty when they do.
    pub fn errors(&self) -> Arc<[Diagnostic]> {
        self.errors.read().clone()
    }

    /// As [`Self::engine`], but refused while the files on disk do not load.
    pub fn current_engine(&self) -> Result<Engine> {
        self.errors.read().first().cloned().map_or_else(|| Ok(self.engine()), Err)
    }

    /// Reads the files now. A write should start from this rather than from the last good version.
    pub fn reload(&self) -> Result<Engine> {
        let _reading = self.reading.lock();
        let errors = match Project::load(&self.options) {
            Ok(project) => {
                let version = Version::new(project, Some(&self.engine()));
                *self.last_good.write() = version;
                Vec::new()
            }
            Err(errors) => errors,
        };
        let first_error = errors.first().cloned();
        *self.errors.write() = errors.into();
        self.notify();
        first_error.map_or_else(|| Ok(self.engine()), Err)
    }

    /// Tells open pages to load again, as after a run.
    pub fn notify(&self) {
        self.revision.send_modify(|revision| *revision = revision.map(|number| number + 1));
    }

    /// Changes at each reload and each [`Self::notify`].
    pub fn revision(&self) -> u64 {
        self.revision.borrow().unwrap_or_default()
    }

    pub fn revisions(&self) -> Receiver<Option<u64>> {
        self.revision.subscribe()
    }

    /// Ends the open pages' event streams, which would otherwise hold up a graceful shutdown.
    pub fn close(&self) {
        self.revision.send_replace(None);
    }
}
