//! How many versions a snapshot holds. Counting reads the whole table, so a page is drawn first.

use std::collections::BTreeMap;

use leptos::prelude::*;
use tidemark_report::snapshot::{Overview, Size};

use super::server::snapshot_sizes;
use crate::ui::{Loaded, format, load_later};

#[derive(Clone, Copy)]
pub(super) struct Sizes(Loaded<BTreeMap<String, Size>>);

impl Sizes {
    /// Counts again whenever an overview changes, as it does with a run or an undo.
    pub fn of(overviews: impl Fn() -> Vec<Overview> + Send + Sync + 'static) -> Self {
        Self(load_later(overviews, |overviews| {
            let built = overviews.into_iter().filter(|overview| overview.has_table);
            snapshot_sizes(built.map(|overview| overview.name).collect())
        }))
    }

    /// The versions, and the open rows.
    pub fn counts(self, name: &str) -> [AnyView; 2] {
        let parts: [fn(Size) -> u64; 2] = [|size| size.versions, |size| size.open];
        parts.map(|part| {
            let name = name.to_owned();
            let text = move || match self.0.map(|sizes| sizes.get(&name).copied()).flatten() {
                Some(size) => format::count(part(size)),
                None if self.0.is_pending() => "…".to_owned(),
                None => "–".to_owned(),
            };
            text.into_any()
        })
    }
}
