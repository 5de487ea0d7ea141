//! PostgreSQL: connections, catalog, quoting, locks and swaps. Knows no dbt.
//!
//! Every call blocks, so none may be made on a thread that runs async tasks.

mod catalog;
mod connect;
mod connection;
mod copy;
pub mod dialect;
mod error;
mod hints;
mod names;
mod pool;
mod rows;
mod session;
mod settings;
pub mod swap;
mod transaction;
pub mod widen;

pub use catalog::{Column, RelationKind};
pub use error::{diagnose, sqlstate};
pub use names::{Ident, Relation, literal};
pub use pool::{Cancel, Warehouse};
pub use rows::{Field, Rows};
pub use session::{Args, Session};
pub use settings::Settings;
pub use transaction::Isolation;
