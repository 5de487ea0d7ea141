//! Macros, doc blocks and groups in the manifest's shape.

use itertools::Itertools;
use serde_json::json;
use tidemark_template::Library;

use crate::{DocBlock, Json, Macro, Project};

impl Project {
    /// Seconds since 1970, as `created_at` has them.
    pub(super) fn loaded_at(&self) -> f64 {
        self.globals().runtime.started_at.timestamp_micros() as f64 / 1e6
    }

    pub(super) fn macro_json(&self, defined: &Macro) -> Json {
        let docs = json!({"show": defined.is_shown, "node_color": null});
        let mut callees = macros_named_in(&defined.sql, &defined.package, self.library());
        callees.retain(|callee| *callee != defined.unique_id);
        json!({
            "name": defined.name, "resource_type": "macro", "package_name": defined.package,
            "path": defined.path,
            "original_file_path": defined.path, "unique_id": defined.unique_id, "macro_sql": defined.sql,
            "depends_on": {"macros": callees}, "description": defined.description, "meta": defined.meta,
            "docs": docs,
            "config": {"meta": defined.meta, "docs": docs}, "patch_path": defined.patch_path,
            "arguments": defined.arguments, "created_at": self.loaded_at(), "supported_languages": null,
        })
    }

    pub(super) fn groups_json(&self) -> Json {
        let entries = self.groups().iter().map(|group| {
            let unique_id = format!("group.{}.{}", group.package, group.name);
            let fields = json!({
                "name": group.name, "resource_type": "group", "package_name": group.package,
                "path": group.path,
                "original_file_path": group.original_file_path, "unique_id": unique_id, "owner": group.owner,
                "description": group.description, "config": {"meta": group.meta},
            });
            (unique_id, fields)
        });
        entries.collect()
    }
}

pub(super) fn doc_json(doc: &DocBlock) -> Json {
    json!({
        "name": doc.name, "resource_type": "doc", "package_name": doc.package, "path": doc.path,
        "original_file_path": doc.original_file_path, "unique_id": doc.unique_id,
        "block_contents": doc.contents,
    })
}

/// The unique ids of the macros that Jinja in `package` calls or dispatches to, on any branch.
///
/// It goes by the names in front of brackets inside tags, without running anything.
pub(crate) fn macros_named_in(code: &str, package: &str, library: &Library) -> Vec<String> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '.';
    let mut rest = code;
    let tags = std::iter::from_fn(|| {
        loop {
            rest = rest.split_once('{')?.1;
            if rest.starts_with('#') {
                rest = rest.split_once("#}")?.1;
            } else if rest.starts_with(['{', '%']) {
                let tag;
                (tag, rest) = rest.split_at(tag_length(rest));
                return Some(tag);
            }
        }
    });
    let calls = tags.flat_map(|tag| tag.match_indices('(').map(|(bracket, _)| tag.split_at(bracket)));
    let callees = calls.filter_map(|(before, arguments)| {
        let name = before.trim_end().rsplit(|letter| !is_in_name(letter)).next()?;
        match name.split_once('.') {
            Some(("adapter", "dispatch")) => {
                let mut quoted = arguments.split(')').next()?.split(['\'', '"']).skip(1).step_by(2);
                library.dispatch(package, quoted.next()?, quoted.next()).ok()
            }
            Some((namespace, name)) => library.find_in(namespace, name),
            None => library.find(package, name),
        }
    });
    callees.map(tidemark_template::Macro::unique_id).unique().collect()
}

/// How far a tag reaches from after its first brace. Braces in its strings and mappings do not end it.
fn tag_length(tag: &str) -> usize {
    let (mut depth, mut quote, mut is_escaped) = (1_usize, None, false);
    let is_end = |letter: char| {
        match (quote, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(mark), _) if letter == mark => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '{') => depth += 1,
            (None, '}') => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    tag.find(is_end).unwrap_or(tag.len())
}
