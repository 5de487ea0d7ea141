//! dbt's selector language.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{NodeId, NodeKind, Project, State};

/// Which tests come along with the selected nodes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum IndirectSelection {
    /// Those with any parent selected.
    #[default]
    Eager,
    /// Those with every parent selected.
    Cautious,
    /// Those whose parents are all selected or upstream of what is.
    Buildable,
    Empty,
}

impl FromStr for IndirectSelection {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "eager" => Ok(Self::Eager),
            "cautious" => Ok(Self::Cautious),
            "buildable" => Ok(Self::Buildable),
            "empty" => Ok(Self::Empty),
            _ => Err(Diagnostic::new(format!("`{name}` is not a mode of indirect selection"))
                .hint("use eager, cautious, buildable or empty")),
        }
    }
}

/// The default selects everything, or what the default selector of `selectors.yml` does.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Each item may hold several criteria, separated by spaces.
    pub select: Vec<String>,
    pub exclude: Vec<String>,
    /// A name from `selectors.yml`; it takes the place of `select` and `exclude`.
    pub selector: Option<String>,
    pub indirect: IndirectSelection,
    /// The kinds to keep once the criteria have been applied; empty keeps all.
    pub kinds: Vec<NodeKind>,
    /// `--state`, for `state:`, `result:` and `source_status:`.
    pub state: Option<Arc<State>>,
}

#[derive(Debug, Clone, Default)]
pub struct Selected {
    /// Ephemeral models are included. Hooks are not.
    pub nodes: BTreeSet<NodeId>,
    /// For criteria that match nothing.
    pub warnings: Vec<Diagnostic>,
}

impl Project {
    pub fn select(&self, _selection: &Selection) -> Result<Selected> {
        Err(Diagnostic::new("nodes cannot be selected yet"))
    }
}
