//! Finds the installed PostgreSQL server.

use std::env;
use std::path::{Path, PathBuf};

use tidemark_diagnostic::Result;

use crate::cannot_start;

const OVERRIDE: &str = "TIDEMARK_PG_BIN";

/// Where Debian, Red Hat and Homebrew keep one folder per version, off the PATH, and how its name starts.
const VERSIONED: [(&str, &str); 3] =
    [("/usr/lib/postgresql", ""), ("/usr", "pgsql-"), ("/opt/homebrew/opt", "postgresql@")];

/// The folder that holds `initdb` and `postgres`. Data that exists can only be read by its own `version`.
pub fn find(version: Option<u32>) -> Result<PathBuf> {
    if let Some(folder) = env::var_os(OVERRIDE).map(PathBuf::from) {
        return if holds_server(&folder) {
            Ok(folder)
        } else {
            Err(cannot_start(format!("{OVERRIDE} names {}, which has no initdb", folder.display())))
        };
    }
    let installed = versioned();
    let matching =
        installed.iter().filter(|(major, _)| Some(*major) == version).map(|(_, folder)| folder.clone());
    let path = env::var_os("PATH").unwrap_or_default();
    let newest_first = installed.iter().rev().map(|(_, folder)| folder.clone());
    matching
        .chain(env::split_paths(&path))
        .chain(newest_first)
        .find(|folder| holds_server(folder))
        .ok_or_else(|| {
            cannot_start("the PostgreSQL server is not installed").hint(format!(
                "install it (`apt-get install postgresql`), or set {OVERRIDE} to the folder with initdb"
            ))
        })
}

fn holds_server(folder: &Path) -> bool {
    folder.join("initdb").is_file() && folder.join("postgres").is_file()
}

fn versioned() -> Vec<(u32, PathBuf)> {
    let mut found = Vec::new();
    for (parent, prefix) in VERSIONED {
        for entry in fs_err::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let major = name.to_str().and_then(|name| name.strip_prefix(prefix)?.parse().ok());
            found.extend(major.map(|major| (major, entry.path().join("bin"))));
        }
    }
    found.sort();
    found
}
