//! The states that everything is described with. Each has a shape as well as a colour.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Icon, icon};

/// Ordered from least to most in need of attention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tone {
    /// Never checked, skipped, or not applicable.
    #[default]
    Unknown,
    Good,
    /// Under way, or worth knowing.
    Info,
    Warn,
    Bad,
}

impl Tone {
    /// Sets the CSS variables `--tone`, `--tone-soft` and `--tone-solid`.
    pub fn class(self) -> &'static str {
        match self {
            Self::Unknown => "tone-unknown",
            Self::Good => "tone-good",
            Self::Info => "tone-info",
            Self::Warn => "tone-warn",
            Self::Bad => "tone-bad",
        }
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Unknown => Icon::Dash,
            Self::Good => Icon::Check,
            Self::Info => Icon::Info,
            Self::Warn => Icon::Alert,
            Self::Bad => Icon::Close,
        }
    }
}

#[component]
pub fn Badge(
    tone: Tone,
    #[prop(into)] label: String,
    /// The reasons, shown on hover.
    #[prop(optional, into)]
    title: Option<String>,
) -> impl IntoView {
    view! { <span class=format!("badge {}", tone.class()) title=title>{icon(tone.icon())}{label}</span> }
}

/// A badge for tight places: the label is shown on hover and read aloud.
#[component]
pub fn StatusMark(tone: Tone, #[prop(into)] label: String) -> impl IntoView {
    view! {
        <span class=format!("mark {}", tone.class()) role="img" aria-label=label.clone() title=label>
            {icon(tone.icon())}
        </span>
    }
}
