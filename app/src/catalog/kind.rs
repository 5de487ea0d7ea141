//! The kinds of thing that have a page.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::ui::{Icon, icon};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Model,
    Source,
    Seed,
    Snapshot,
    Exposure,
    Analysis,
    Macro,
    Test,
    UnitTest,
    Function,
    Hook,
    /// Metrics, semantic models and saved queries.
    Semantic,
}

impl Kind {
    /// The name of one, the name of several, the icon and the colour.
    fn look(self) -> (&'static str, &'static str, Icon, &'static str) {
        match self {
            Self::Model => ("Model", "Models", Icon::Model, "model"),
            Self::Source => ("Source", "Sources", Icon::Database, "source"),
            Self::Seed => ("Seed", "Seeds", Icon::Table, "seed"),
            Self::Snapshot => ("Snapshot", "Snapshots", Icon::History, "snapshot"),
            Self::Exposure => ("Exposure", "Exposures", Icon::Exposure, "exposure"),
            Self::Analysis => ("Analysis", "Analyses", Icon::Analysis, "other"),
            Self::Macro => ("Macro", "Macros", Icon::Code, "other"),
            Self::Test => ("Test", "Tests", Icon::Test, "other"),
            Self::UnitTest => ("Unit test", "Unit tests", Icon::Test, "other"),
            Self::Function => ("Function", "Functions", Icon::Code, "other"),
            Self::Hook => ("Hook", "Hooks", Icon::Play, "other"),
            Self::Semantic => ("Semantic layer", "Semantic layer", Icon::Analysis, "other"),
        }
    }

    pub fn label(self) -> &'static str {
        self.look().0
    }

    pub fn plural(self) -> &'static str {
        self.look().1
    }

    pub fn is_test(self) -> bool {
        matches!(self, Self::Test | Self::UnitTest)
    }

    /// Whether a run can build or test it.
    pub fn is_run(self) -> bool {
        self.is_test() || matches!(self, Self::Model | Self::Seed | Self::Snapshot | Self::Function)
    }

    pub(super) fn symbol(self) -> AnyView {
        let (label, _, symbol, colour) = self.look();
        view! { <span class=format!("kind kind-{colour}") title=label>{icon(symbol)}</span> }.into_any()
    }
}
