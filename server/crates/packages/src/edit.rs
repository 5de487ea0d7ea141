//! `deps --add-package`: edits the list in place, keeping its comments.

use std::path::Path;

use serde_json::Value as Json;
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_project::Map;
use tidemark_template::yaml::{self, Node};

use crate::listing::{LIST_FILES, Requirement, read_yaml};
use crate::lock::entry_text;

/// Adds `package`, written `name@version`, or replaces its entry. `source` is `hub`, `git` or `local`.
/// Returns the name of the file.
pub fn add_package(root: &Path, package: &str, source: &str) -> Result<&'static str> {
    let key = if source == "hub" { "package" } else { source };
    let entry = new_entry(package, key)?;
    let uses_second = read_yaml(&root.join(LIST_FILES[1]), LIST_FILES[1])?
        .is_some_and(|file| file.get("packages").is_some());
    let name = LIST_FILES[usize::from(uses_second)];
    let path = root.join(name);
    let text = if path.exists() { fs_err::read_to_string(&path)? } else { String::new() };
    let document = yaml::parse_secret(&text, name)?.root;
    let listed = document.get("packages").and_then(Node::as_sequence).unwrap_or_default();
    let replaced = listed.iter().position(|old| old.get(key).map(Node::to_json).as_ref() == entry.get(key));

    let edited = edited(&text, &document, replaced, &entry);
    let mut expected: Vec<Json> = listed.iter().map(Node::to_json).collect();
    expected.splice(replaced.map_or(0..0, |index| index..index + 1), [entry.clone().into()]);
    let found =
        yaml::parse(&edited, name).ok().and_then(|edited| edited.root.get("packages").map(Node::to_json));
    if found != Some(expected.into()) {
        return Err(Diagnostic::new(
            "the list is not written one entry under the other, so it cannot be edited",
        )
        .at(Place::file(name))
        .hint(format!("add this yourself:\n{}", entry_text(&entry, "  "))));
    }
    fs_err::write(path, edited)?;
    Ok(name)
}

fn new_entry(package: &str, key: &str) -> Result<Map> {
    // The `@` of `git@host:path` is followed by a path, not by a version.
    let versioned =
        package.rsplit_once('@').filter(|(_, version)| key != "local" && !version.contains([':', '/']));
    let mut entry = Map::from_iter([(key.to_owned(), versioned.map_or(package, |(name, _)| name).into())]);
    if let Some((_, version)) = versioned {
        let version = if version.contains(',') { version.split(',').collect() } else { version.into() };
        entry.insert(if key == "git" { "revision" } else { "version" }.into(), version);
    }
    Requirement::new(entry.clone(), entry, Place::file("--add-package"))
        .map(|requirement| requirement.written)
        .map_err(|error| error.hint("write it like dbt-labs/dbt_utils@1.3.0"))
}

/// The entry takes the place of item `replaced`, or goes first.
fn edited(text: &str, document: &Node, replaced: Option<usize>, entry: &Map) -> String {
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    let Some(list) = document.as_mapping().and_then(|keys| keys.get("packages")) else {
        return format!("{}packages:\n{}", lines.concat(), entry_text(entry, "  "));
    };
    let index_of = |node: &Node| node.position.line - 1;
    let Some(item) = list.value.as_sequence().and_then(|items| items.get(replaced.unwrap_or(0))) else {
        let line = index_of(&list.key).min(lines.len() - 1);
        lines[line] = format!("packages:\n{}", entry_text(entry, "  "));
        return lines.concat();
    };
    let first = index_of(item).min(lines.len() - 1);
    let depth = |line: &str| line.len() - line.trim_start().len();
    let margin = depth(&lines[first]);
    let length = 1 + lines[first + 1..]
        .iter()
        .take_while(|line| !line.trim().is_empty() && depth(line) > margin)
        .count();
    lines.splice(
        first..first + if replaced.is_some() { length } else { 0 },
        [entry_text(entry, &" ".repeat(margin))],
    );
    lines.concat()
}
