//! What the docs read from the database: tables and their columns, sizes, and samples of rows.

mod artifact;
mod reading;
mod tables;

pub use artifact::write_catalog_json;
pub use reading::{compile_offline, compile_online, sample};
pub use tables::{Size, Table, TableColumn, Tables, measure, read_tables};
