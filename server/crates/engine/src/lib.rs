//! Compiles and runs nodes.
//!
//! An [`Engine`] is a project with its database, a [`Run`] is one invocation, and a [`Job`] is one
//! node's part in it.

pub mod artifacts;
pub mod catalog;
pub mod columns;
pub mod compare;
mod finishing;
pub mod freshness;
mod function;
pub mod housekeeping;
mod job;
pub mod model;
pub mod operation;
mod planner;
mod run;
pub mod seed;
pub mod snapshot;
pub mod testing;

use std::sync::Arc;
use std::time::Duration;

pub use job::{Job, Outcome, Rendering, Stages};
pub use run::{Defer, Observer, Run, RunOptions, Task, exit_of};
use tidemark_project::{Column, Node, Project, RelationName, Runtime, Target};
use tidemark_warehouse::{Ident, Relation, Session, Settings, Warehouse};

/// Templates may nest deeply, so every thread that renders needs a stack of this size.
pub const STACK_BYTES: usize = tidemark_template::STACK_SIZE;

/// Cheap to clone.
#[derive(Clone)]
pub struct Engine {
    pub project: Project,
    pub warehouse: Warehouse,
}

impl Engine {
    /// Connects only when something needs the database.
    pub fn new(project: Project) -> Self {
        Self { warehouse: warehouse_of(project.target()), project }
    }

    /// For a project that was read again. The connections are kept unless the profile changed.
    pub fn with_project(&self, project: Project) -> Self {
        if project.target() == self.project.target() {
            Self { project, warehouse: self.warehouse.clone() }
        } else {
            Self::new(project)
        }
    }

    pub fn session(&self) -> Session {
        self.warehouse.session()
    }

    /// A job outside any command, for a preview: an invocation of its own that reports to nobody.
    pub fn job<'a>(&self, node: &'a Node) -> Job<'a> {
        let options = RunOptions { writes_files: false, ..RunOptions::default() };
        let runtime = Runtime::new(self.project.options().flags.clone());
        Run::with_runtime(self.clone(), options, [node.id].into(), Arc::new(|_| ()), runtime).job(node)
    }
}

pub fn warehouse_of(target: &Target) -> Warehouse {
    let target = target.clone();
    let defaults = Settings::default();
    Warehouse::new(Settings {
        host: target.host,
        port: target.port,
        user: target.user,
        password: target.password,
        database: target.database,
        role: target.role,
        search_path: target.search_path,
        sslmode: target.sslmode,
        sslrootcert: target.sslrootcert,
        sslcert: target.sslcert,
        sslkey: target.sslkey,
        application_name: target.application_name.unwrap_or(defaults.application_name),
        // libpq waits without end for 0.
        connect_timeout: Duration::from_secs(if target.connect_timeout == 0 {
            86_400
        } else {
            target.connect_timeout
        }),
        retries: target.retries,
        keepalives_idle: target.keepalives_idle,
    })
}

/// Where a node is built, or a source is found.
pub fn relation_of(node: &Node) -> Relation {
    relation_named(&node.relation)
}

pub fn relation_named(name: &RelationName) -> Relation {
    Relation::new(name.catalog_schema(), name.catalog_name())
}

/// A documented column's name in the database.
fn column_name(column: &Column) -> Ident {
    if column.quote == Some(true) { Ident::new(&column.name) } else { Ident::from_sql(&column.name) }
}
