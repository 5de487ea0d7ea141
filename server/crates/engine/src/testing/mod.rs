//! Data tests and unit tests.

mod data;
mod fixture;
mod screen;
mod unit;

pub use data::{evaluate, failing_rows, store_failures};
pub(crate) use data::{passed, run as run_data_test, stores_failures};
pub(crate) use screen::{screen, screenable};
pub(crate) use unit::run as run_unit_test;
