//! Keeps the history of a query's rows.
//!
//! A run makes one pass over source and history to find the `suspects`, gives each of them one of the
//! `verdicts` by the strategy's `rules`, and then applies that plan. A preview stops before the last step.
//!
//! Whatever the source holds, each key has at most one open version, its versions neither overlap nor
//! end before they start, and every version has a start and an id of its own.

mod apply;
mod clock;
mod findings;
mod fingerprint;
mod history;
mod integrity;
mod keys;
mod mend;
mod moments;
mod plan;
mod reshape;
mod rows;
mod rules;
mod run;
mod settings;
mod source;
mod suspects;
mod table;
mod undo;
mod verdicts;

pub use history::{outline, overview, search, size};
pub use integrity::check;
pub use mend::{mend, preview_mend};
pub use moments::{as_of, diff, export_as_of, export_diff, join_sql};
pub(crate) use run::run;
pub use run::{conclude, preview};
pub use undo::{last_changes, undo};
