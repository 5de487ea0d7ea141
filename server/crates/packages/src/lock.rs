//! `package-lock.yml`, in dbt's format, so that either tool honours the other's.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value as Json, json};
use sha1::{Digest, Sha1};
use tidemark_diagnostic::Result;
use tidemark_project::Map;
use tidemark_template::{value, yaml};

use crate::listing::{Reader, Requirement, read_yaml};
use crate::resolve::Pinned;

const FILE_NAME: &str = "package-lock.yml";

/// The locked packages, unless there is no lock or it was made for other requirements.
pub(crate) fn read(root: &Path, reader: &Reader, wanted: &[Requirement]) -> Result<Option<Vec<Requirement>>> {
    let hash = hash(wanted)?;
    let read = read_yaml(&root.join(FILE_NAME), FILE_NAME)
        .map_err(|error| error.hint("run `tidemark deps --upgrade` to write the file afresh"))?;
    let current = read.filter(|lock| lock.get("sha1_hash").and_then(yaml::Node::as_str) == Some(&hash));
    current.map(|lock| reader.entries(&lock, FILE_NAME)).transpose()
}

pub(crate) fn write(root: &Path, wanted: &[Requirement], pinned: &[Pinned]) -> Result<()> {
    let entries = pinned.iter().map(|package| {
        let mut entry = package.lock_entry();
        entry.sort_keys();
        entry_text(&entry, "  ")
    });
    let text =
        format!("packages:\n{}sha1_hash: {}\n", entries.collect::<String>(), scalar(&hash(wanted)?.into()));
    Ok(fs_err::write(root.join(FILE_NAME), text)?)
}

/// One item of a YAML list.
pub(crate) fn entry_text(entry: &Map, margin: &str) -> String {
    entry.iter().enumerate().fold(String::new(), |mut text, (index, (key, value))| {
        _ = writeln!(text, "{margin}{} {key}: {}", if index == 0 { '-' } else { ' ' }, scalar(value));
        text
    })
}

/// Text goes unquoted if it reads back the same. JSON is YAML too.
fn scalar(value: &Json) -> String {
    let reads_back = |text: &&str| {
        yaml::parse(text, "").is_ok_and(|read| read.root.as_str() == Some(text)) && !text.contains('\n')
    };
    value.as_str().filter(reads_back).map_or_else(|| value.to_string(), str::to_owned)
}

/// dbt hashes each entry with its defaults filled in and its unrendered form attached.
fn hash(wanted: &[Requirement]) -> Result<String> {
    let line = |requirement: &Requirement| {
        let mut entry = requirement.rendered.clone();
        entry.shift_remove("install-prerelease");
        let defaults = match requirement.kind() {
            "package" => json!({"install_prerelease": false}),
            "git" => json!({"revision": null, "subdirectory": null, "warn-unpinned": null}),
            "private" => {
                json!({"provider": null, "revision": null, "subdirectory": null, "warn-unpinned": null})
            }
            _ => json!({}),
        };
        for (key, default) in defaults.as_object().into_iter().flatten() {
            entry.entry(key).or_insert_with(|| default.clone());
        }
        entry.insert("unrendered".into(), requirement.written.clone().into());
        value::sorted_json_text(&value::from_json(&entry.into()))
    };
    let mut lines = wanted.iter().map(line).collect::<Result<Vec<_>>>()?;
    lines.sort();
    Ok(hex::encode(Sha1::digest(lines.join("\n"))))
}
