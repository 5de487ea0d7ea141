//! Snapshots and their history.

mod history;
mod integrity;
mod list;
mod moments;
mod page;
mod parts;
mod runs;
mod server;
mod sizes;

pub use list::SnapshotsPage;
pub use page::SnapshotPage;
pub use server::{Listed, Snapshots};
