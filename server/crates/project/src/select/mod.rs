//! dbt's selector language.

mod methods;
mod named;
mod spec;

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};

pub(crate) use self::methods::unknown;
pub(crate) use self::named::Selectors;
use self::spec::{Criterion, Operator, Spec};
use crate::{Node, NodeId, NodeKind, Project, State};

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
    /// Ephemeral models are included; hooks only if `kinds` asks for them; empty files only for `ls`.
    pub nodes: BTreeSet<NodeId>,
    /// For criteria that match nothing.
    pub warnings: Vec<Diagnostic>,
}

type Ids = BTreeSet<NodeId>;

impl Project {
    pub fn select(&self, selection: &Selection) -> Result<Selected> {
        let mut selector = Selector { project: self, selection, warnings: Vec::new(), open: Vec::new() };
        let is_unsaid = selection.select.is_empty() && selection.exclude.is_empty();
        let named = selection.selector.as_deref().or(self.selectors().default_name().filter(|_| is_unsaid));
        let picked = match named {
            Some(name) => selector.named(name)?,
            None => selector.evaluate(&Spec::of_flags(&selection.select, &selection.exclude)?)?.direct,
        };
        let is_listing = matches!(self.options().flags.which.as_str(), "list" | "ls");
        let is_kept = |node: &Node| {
            let is_empty = node.has_code() && node.raw_code.trim().is_empty();
            let is_asked_for = selection.kinds.contains(&node.kind)
                || (selection.kinds.is_empty() && node.kind != NodeKind::Operation);
            is_asked_for && (is_listing || !is_empty)
        };
        let nodes = picked.into_iter().filter(|id| is_kept(self.node(*id))).collect();
        Ok(Selected { nodes, warnings: selector.warnings })
    }
}

struct Selector<'a> {
    project: &'a Project,
    selection: &'a Selection,
    warnings: Vec<Diagnostic>,
    /// The named selectors being evaluated, outermost first.
    open: Vec<String>,
}

#[derive(Default)]
struct Picked {
    direct: Ids,
    /// Tests with only some of their parents selected, which a wider union may yet bring in.
    waiting: Ids,
}

impl Selector<'_> {
    fn named(&mut self, name: &str) -> Result<Ids> {
        if self.open.iter().any(|open| open == name) {
            return Err(Diagnostic::new(format!(
                "selectors include each other: {} → {name}",
                self.open.join(" → ")
            ))
            .hint("remove one of the `selector` methods in selectors.yml"));
        }
        self.open.push(name.into());
        let picked = self.evaluate(self.project.selectors().get(name)?)?;
        self.open.pop();
        Ok(picked.direct)
    }

    fn evaluate(&mut self, spec: &Spec) -> Result<Picked> {
        match spec {
            Spec::Everything => Ok(Picked {
                direct: self.project.nodes().iter().map(|node| node.id).collect(),
                waiting: Ids::new(),
            }),
            Spec::Criterion(criterion) => self.criterion(criterion),
            Spec::Combined(operator, parts) => {
                let parts = parts.iter().map(|part| self.evaluate(part)).collect::<Result<Vec<_>>>()?;
                Ok(self.combine(*operator, parts))
            }
            Spec::Typed(text, spec) => {
                let picked = self.evaluate(spec)?;
                if picked.direct.is_empty() {
                    let names = self.project.nodes().iter().filter(|node| node.kind.is_refable());
                    let warning = Diagnostic::new(format!("the selection `{text}` matches no enabled nodes"))
                        .suggest(text.trim_matches(['+', '@']), names.map(|node| node.name.as_str()));
                    self.warnings.push(warning.code("NoNodesForSelectionCriteria"));
                }
                Ok(picked)
            }
        }
    }

    fn criterion(&mut self, criterion: &Criterion) -> Result<Picked> {
        let graph = self.project.graph();
        let matched = self.matches(criterion)?;
        let start = || matched.iter().copied();
        let mut direct = matched.clone();
        if criterion.childrens_parents {
            direct.extend(graph.descendants(start(), None));
            direct.extend(graph.ancestors(direct.clone(), None));
        }
        direct.extend(criterion.parents.into_iter().flat_map(|reach| graph.ancestors(start(), reach.depth)));
        direct
            .extend(criterion.children.into_iter().flat_map(|reach| graph.descendants(start(), reach.depth)));

        let mode = criterion.indirect.unwrap_or(self.selection.indirect);
        if mode == IndirectSelection::Empty || criterion.method == "selector" {
            return Ok(Picked { direct, waiting: Ids::new() });
        }
        let tests = direct.iter().flat_map(|id| self.project.tests_of(*id)).map(|test| test.id).collect();
        Ok(self.admit(direct, tests, mode))
    }

    fn combine(&self, operator: Operator, parts: Vec<Picked>) -> Picked {
        let fold = |mut left: Ids, mut right: Ids| {
            match operator {
                Operator::Union => left.append(&mut right),
                Operator::Intersection => left.retain(|id| right.contains(id)),
                Operator::Difference => left.retain(|id| !right.contains(id)),
            }
            left
        };
        let candidates = if parts.iter().all(|part| part.waiting.is_empty()) {
            Ids::new()
        } else {
            parts.iter().map(|part| &part.direct | &part.waiting).reduce(fold).unwrap_or_default()
        };
        let direct = parts.into_iter().map(|part| part.direct).reduce(fold).unwrap_or_default();
        match self.selection.indirect {
            mode @ (IndirectSelection::Cautious | IndirectSelection::Buildable) => {
                self.admit(direct, candidates, mode)
            }
            IndirectSelection::Eager | IndirectSelection::Empty => {
                Picked { waiting: &candidates - &direct, direct }
            }
        }
    }

    /// Adds those of `tests` whose parents are selected enough for `mode`.
    fn admit(&self, mut direct: Ids, tests: Ids, mode: IndirectSelection) -> Picked {
        let is_buildable = mode == IndirectSelection::Buildable;
        let upstream = self.project.graph().ancestors(direct.iter().copied().filter(|_| is_buildable), None);
        let is_at_hand = |parent: &NodeId| {
            direct.contains(parent)
                || upstream.contains(parent)
                || (is_buildable && self.project.node(*parent).kind == NodeKind::Source)
        };
        let is_admitted = |test: &NodeId| {
            mode == IndirectSelection::Eager || self.project.node(*test).depends_on.iter().all(is_at_hand)
        };
        let (mut admitted, waiting): (Ids, Ids) = tests.into_iter().partition(is_admitted);
        direct.append(&mut admitted);
        Picked { direct, waiting }
    }
}
