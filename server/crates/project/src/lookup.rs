//! Finds the node that a `ref`, `source`, `metric` or `function` call names.

use std::collections::HashMap;
use std::fmt;

use itertools::Itertools;
use tidemark_diagnostic::Diagnostic;

use crate::{Node, NodeKind, Ref, Settings};

#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    Ref(&'a Ref),
    Source(&'a [String; 2]),
    Metric(&'a [String]),
    Function(&'a [String]),
}

impl<'a> Wanted<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Ref(reference) => &reference.name,
            Self::Source([_, table]) => table,
            Self::Metric(names) | Self::Function(names) => names.last().map_or("", String::as_str),
        }
    }

    fn package(self) -> Option<&'a str> {
        match self {
            Self::Ref(reference) => reference.package.as_deref(),
            Self::Metric([package, _]) | Self::Function([package, _]) => Some(package),
            _ => None,
        }
    }

    fn is_of_kind(self, node: &Node) -> bool {
        match self {
            Self::Ref(_) => node.kind.is_refable(),
            Self::Source(_) => node.kind == NodeKind::Source,
            Self::Metric(_) => node.kind == NodeKind::Metric,
            Self::Function(_) => node.kind == NodeKind::Function,
        }
    }

    /// For a node that has the wanted name.
    fn matches(self, node: &Node) -> bool {
        let fits = match self {
            Self::Ref(Ref { version: Some(version), .. }) => node.version() == Some(version),
            Self::Ref(_) => node.model().is_none_or(|model| model.version == model.latest_version),
            Self::Source([name, _]) => node.source().is_some_and(|source| source.source_name == *name),
            Self::Metric(_) | Self::Function(_) => true,
        };
        fits && self.is_of_kind(node) && self.package().is_none_or(|package| package == &*node.package)
    }
}

impl fmt::Display for Wanted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(Ref { name, package, version }) => {
                write!(f, "ref('{}'", package.iter().chain([name]).join("', '"))?;
                version.iter().try_for_each(|version| write!(f, ", v={}", version.0))?;
                f.write_str(")")
            }
            Self::Source(names) => write!(f, "source('{}')", names.join("', '")),
            Self::Metric(names) => write!(f, "metric('{}')", names.join("', '")),
            Self::Function(names) => write!(f, "function('{}')", names.join("', '")),
        }
    }
}

pub(crate) enum Miss {
    Absent,
    /// The position of the disabled node.
    Disabled(usize),
    /// The unique ids of nodes in several packages.
    Ambiguous(Vec<String>),
}

/// Positions by name in the lists of enabled and of disabled nodes.
#[derive(Default)]
pub(crate) struct Names {
    enabled: HashMap<String, Vec<usize>>,
    disabled: HashMap<String, Vec<usize>>,
}

impl Names {
    pub fn new(nodes: &[Node], disabled: &[Node]) -> Self {
        let index = |nodes: &[Node]| {
            let named = nodes.iter().enumerate().filter(|(_, node)| !node.kind.is_test());
            named.map(|(position, node)| (node.name.clone(), position)).into_group_map()
        };
        Self { enabled: index(nodes), disabled: index(disabled) }
    }
}

/// [`Names`] with the lists that it was made from.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub names: &'a Names,
    pub nodes: &'a [Node],
    pub disabled: &'a [Node],
    pub settings: &'a Settings,
}

impl<'a> Lookup<'a> {
    /// Every enabled node with this name.
    pub fn named(self, name: &str) -> impl Iterator<Item = (usize, &'a Node)> + Clone + use<'a> {
        let positions = self.names.enabled.get(name).into_iter().flatten();
        positions.filter_map(move |position| Some((*position, self.nodes.get(*position)?)))
    }

    /// The position of the node. The root project comes first, then the caller's package, then any other.
    pub fn find(self, wanted: Wanted, from_package: &str) -> Result<usize, Miss> {
        let candidates = self.named(wanted.name()).filter(|(_, node)| wanted.matches(node));
        let mut order = [&*self.settings.package.name, from_package];
        if self.settings.has_flag("require_ref_searches_node_package_before_root") {
            order.reverse();
        }
        let in_package = |package: &str| candidates.clone().find(|(_, node)| &*node.package == package);
        if let Some((position, _)) = order.into_iter().find_map(in_package) {
            return Ok(position);
        }
        match candidates.at_most_one() {
            Ok(Some((position, _))) => Ok(position),
            Err(several) => Err(Miss::Ambiguous(several.map(|(_, node)| node.unique_id.clone()).collect())),
            Ok(None) => {
                let mut positions = self.names.disabled.get(wanted.name()).into_iter().flatten();
                let is_match = |position: &&usize| {
                    self.disabled.get(**position).is_some_and(|node| wanted.matches(node))
                };
                Err(positions.find(is_match).map_or(Miss::Absent, |position| Miss::Disabled(*position)))
            }
        }
    }

    /// Says why `wanted` was not found; `caller` is the node that asked.
    pub fn explain(self, wanted: Wanted, miss: &Miss, caller: Option<&Node>) -> Diagnostic {
        let subject =
            caller.map_or_else(|| "this".into(), |node| format!("the {} `{}`", node.kind, node.label()));
        let error = |reason: &str| Diagnostic::new(format!("{subject} depends on {wanted}, which {reason}"));
        match miss {
            Miss::Disabled(position) => {
                let file = self.disabled.get(*position).map_or("", |node| &node.file.shown_path);
                error("is disabled")
                    .note(format!("it is defined in {file}"))
                    .hint("enable it, or disable this too")
            }
            Miss::Ambiguous(ids) => error("several packages define")
                .note(format!("it may mean {}", ids.join(" or ")))
                .hint(format!("name the package: ref('package', '{}')", wanted.name())),
            Miss::Absent => self.suggest(wanted, error("does not exist")),
        }
    }

    fn suggest(self, wanted: Wanted, error: Diagnostic) -> Diagnostic {
        let peers = self.nodes.iter().filter(|node| wanted.is_of_kind(node));
        if let Wanted::Source(names) = wanted {
            let labels: Vec<String> = peers.map(Node::label).collect();
            let error = error.hint("declare it under `sources:` in a properties file");
            return error.suggest(&names.join("."), labels.iter().map(String::as_str));
        }
        let namesakes = peers.clone().filter(|node| node.name == wanted.name());
        let namesakes = namesakes.map(|node| &node.unique_id).join(", ");
        if namesakes.is_empty() {
            error.suggest(wanted.name(), peers.map(|node| node.name.as_str()))
        } else {
            error.hint(format!("check the package and the version; the project has {namesakes}"))
        }
    }
}
