//! Which nodes each selection method matches.

use std::cmp::Ordering;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use tidemark_diagnostic::{Diagnostic, Result};

use super::spec::Criterion;
use super::{Ids, Selector};
use crate::{Json, Node, NodeKind, State, python};

/// Text that may hold `*`, `?` and `[…]`.
enum Pattern {
    Plain(String),
    Glob(GlobMatcher),
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

impl Pattern {
    /// In a path, `*` stops at a slash. What is not a valid pattern stands for itself.
    fn new(text: &str, is_path: bool) -> Self {
        let glob = has_wildcard(text).then(|| GlobBuilder::new(text).literal_separator(is_path).build().ok());
        glob.flatten().map_or_else(|| Self::Plain(text.into()), |glob| Self::Glob(glob.compile_matcher()))
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Plain(plain) => plain == text,
            Self::Glob(glob) => glob.is_match(text),
        }
    }
}

impl Selector<'_> {
    pub(super) fn matches(&mut self, Criterion { method, arguments, value, .. }: &Criterion) -> Result<Ids> {
        let project = self.project;
        let keep = |is_match: &dyn Fn(&Node) -> bool| -> Result<Ids> {
            Ok(project.nodes().iter().filter(|node| is_match(node)).map(|node| node.id).collect())
        };
        let pattern = Pattern::new(value, false);
        match method.as_str() {
            "fqn" => keep(&by_fqn(value)),
            "tag" => keep(&|node| node.tags.iter().any(|tag| pattern.matches(tag))),
            "group" => keep(&|node| node.config.str("group").is_some_and(|group| pattern.matches(group))),
            "access" => keep(&|node| node.kind == NodeKind::Model && node.config.access() == value),
            "path" => keep(&by_path(project.root(), project.name(), value)),
            "file" => keep(&|node| {
                let path = Path::new(&node.file.path);
                [path.file_name(), path.file_stem()]
                    .iter()
                    .flatten()
                    .any(|name| pattern.matches(&name.to_string_lossy()))
            }),
            "package" if value == "this" => keep(&|node| &*node.package == project.name()),
            "package" => keep(&|node| pattern.matches(&node.package)),
            "config" => keep(&|node| has_config(node, arguments, value)),
            "test_name" => keep(&|node| match node.generic_test() {
                Some(test) => pattern.matches(&test.name),
                None => node.kind == NodeKind::UnitTest && pattern.matches(&node.name),
            }),
            "test_type" => keep(&by_test_type(value)?),
            "version" => keep(&by_version(value)?),
            "resource_type" => {
                let kinds = NodeKind::ALL.map(NodeKind::as_str);
                let kind = NodeKind::from_name(value).ok_or_else(|| unknown(method, value, &kinds))?;
                keep(&|node| node.kind == kind)
            }
            "state" => self.state(method)?.changed(project, value, &mut self.warnings),
            "result" => {
                let ids = self.state(method)?.with_status(value)?;
                keep(&|node| ids.contains(&node.unique_id))
            }
            "source_status" if value == "fresher" => {
                let ids = self.state(method)?.fresher_sources(&project.settings().target_path)?;
                keep(&|node| ids.contains(&node.unique_id))
            }
            "source_status" => Err(unknown(method, value, &["fresher"])),
            "selector" if has_wildcard(value) => {
                let names = project.selectors().names().filter(|name| pattern.matches(name));
                Ok(names
                    .map(|name| self.named(name))
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect())
            }
            "selector" => self.named(value),
            kind => keep(&by_dotted_name(kind, value)?),
        }
    }
}

impl<'a> Selector<'a> {
    fn state(&self, method: &str) -> Result<&'a State> {
        self.selection.state.as_deref().ok_or_else(|| {
            Diagnostic::new(format!("`{method}:` compares with an earlier invocation, and none was given"))
                .hint("pass --state with the folder that holds its artifacts")
        })
    }
}

pub(crate) fn unknown(method: &str, value: &str, known: &[&str]) -> Diagnostic {
    Diagnostic::new(format!("`{method}:{value}` is not a selection"))
        .hint(format!("after `{method}:` write one of {}", known.join(", ")))
        .suggest(value, known.iter().copied())
}

/// A node's name, or the start of its fqn with or without the package. A wildcard covers the rest of it.
fn by_fqn(value: &str) -> impl Fn(&Node) -> bool {
    let parts: Vec<&str> = value.split('.').collect();
    let fixed = parts.iter().take_while(|part| !has_wildcard(part)).count();
    let rest = (fixed < parts.len()).then(|| Pattern::new(&parts[fixed..].join("."), false));
    let tail = parts[parts.len().saturating_sub(2)..].join("_");
    move |node| {
        let starts_with = |fqn: &[String]| {
            let flat: Vec<&str> = fqn.iter().flat_map(|part| part.split('.')).collect();
            flat.len() >= parts.len()
                && flat[..fixed] == parts[..fixed]
                && rest.as_ref().is_none_or(|rest| rest.matches(&flat[fixed..].join(".")))
        };
        let is_named = node.name == value
            || node.version().is_some_and(|version| format!("{}_v{version}", node.name) == tail)
            || (parts.len() == 1 && rest.as_ref().is_some_and(|rest| rest.matches(&node.name)));
        let unscoped = node.fqn.get(1..).unwrap_or_default();
        node.kind != NodeKind::Source && (is_named || starts_with(&node.fqn) || starts_with(unscoped))
    }
}

/// The node's file or a folder above it, or its properties file.
fn by_path(root: &Path, project: &str, value: &str) -> impl Fn(&Node) -> bool {
    let relative = Path::new(value).trim_prefix(root);
    let parts = relative.iter().map(|part| part.to_string_lossy()).filter(|part| part != ".");
    let pattern = Pattern::new(&parts.collect::<Vec<_>>().join("/"), true);
    move |node| {
        let is_below =
            |path: &str| Path::new(path).ancestors().any(|folder| pattern.matches(&folder.to_string_lossy()));
        // dbt matches a package's own `models/staging` too, provided that the root project has such a path.
        let is_namesake = || {
            let mut folders = Path::new(&node.file.path).ancestors();
            folders.any(|folder| pattern.matches(&folder.to_string_lossy()) && root.join(folder).exists())
        };
        is_below(&node.file.shown_path)
            || node.patch.as_ref().is_some_and(|(file, _)| pattern.matches(&file.shown_path))
            || (&*node.package != project && is_namesake())
    }
}

fn has_config(node: &Node, path: &[String], wanted: &str) -> bool {
    let Some((key, inner)) = path.split_first() else { return false };
    let found = inner.iter().fold(node.config.get(key), |value, key| value?.get(key));
    let is_wanted = |value: &Json| {
        let text = python::str(value);
        text == wanted || ((value.is_boolean() || key == "severity") && text.eq_ignore_ascii_case(wanted))
    };
    let is_configurable = node.has_code() || node.has_relation();
    is_configurable
        && found.is_some_and(|found| {
            found.as_array().map_or_else(|| is_wanted(found), |items| items.iter().any(is_wanted))
        })
}

fn by_test_type(value: &str) -> Result<fn(&Node) -> bool> {
    Ok(match value {
        "generic" | "schema" => |node| node.generic_test().is_some(),
        "singular" => |node| node.kind == NodeKind::Test && node.generic_test().is_none(),
        "data" => |node| node.kind == NodeKind::Test,
        "unit" => |node| node.kind == NodeKind::UnitTest,
        _ => return Err(unknown("test_type", value, &["generic", "singular", "data", "unit"])),
    })
}

fn by_version(value: &str) -> Result<impl Fn(&Node) -> bool + use<>> {
    let wanted = match value {
        "latest" => Some(Ordering::Equal),
        "prerelease" => Some(Ordering::Greater),
        "old" => Some(Ordering::Less),
        "none" => None,
        _ => return Err(unknown("version", value, &["latest", "prerelease", "old", "none"])),
    };
    Ok(move |node: &Node| {
        node.model().is_some_and(|model| {
            model.version.as_ref().zip(model.latest_version.as_ref()).map(|(own, latest)| own.compare(latest))
                == wanted
        })
    })
}

/// `[package.]name`, or for sources `source`, `source.table` or `package.source.table`.
fn by_dotted_name(method: &str, value: &str) -> Result<impl Fn(&Node) -> bool + use<>> {
    let kind = NodeKind::from_name(method);
    let parts: Vec<&str> = value.split('.').collect();
    let [package, source, name] = match (method, parts.as_slice()) {
        ("source", &[source]) => ["*", source, "*"],
        ("source", &[source, name]) => ["*", source, name],
        ("source", &[package, source, name]) => [package, source, name],
        (_, &[name]) => ["*", "*", name],
        (_, &[package, name]) => [package, "*", name],
        _ => {
            return Err(Diagnostic::new(format!("`{method}:{value}` has too many dots"))
                .hint("write a name, with at most its source and its package in front"));
        }
    }
    .map(|part| Pattern::new(part, false));
    Ok(move |node: &Node| {
        Some(node.kind) == kind
            && package.matches(&node.package)
            && node.source().is_none_or(|details| source.matches(&details.source_name))
            && (name.matches(&node.name) || name.matches(&node.versioned_name()))
    })
}
