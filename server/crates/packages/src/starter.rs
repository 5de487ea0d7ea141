//! `init`: a new project that builds as it is.

use std::io::Write;
use std::path::{Path, PathBuf};

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::yaml;

use crate::listing::read_yaml;
use crate::{PROJECT_FILE, is_project_name};

const PROFILES_FILE: &str = "profiles.yml";
const FILES: [(&str, &str); 5] = [
    (PROJECT_FILE, include_str!("../starter/dbt_project.yml")),
    (".gitignore", "target/\ndbt_packages/\nlogs/\n.env\n"),
    ("seeds/raw_orders.csv", include_str!("../starter/seeds/raw_orders.csv")),
    ("models/daily_sales.sql", include_str!("../starter/models/daily_sales.sql")),
    ("models/properties.yml", include_str!("../starter/models/properties.yml")),
];
const EMPTY_FOLDERS: [&str; 3] = ["macros", "snapshots", "tests"];

#[derive(Debug, Clone, Copy)]
pub enum ProfileChoice<'a> {
    /// A `profiles.yml` in the project, which reads the `PG*` variables.
    New,
    /// The name of a profile that exists, or that the user will write.
    Named(&'a str),
}

/// Creates the folder `name` under `parent`, and returns it.
pub fn create_project(parent: &Path, name: &str, profile: ProfileChoice) -> Result<PathBuf> {
    if !is_project_name(name) || name == "dbt" {
        return Err(Diagnostic::new(format!("`{name}` cannot be the name of a project"))
            .hint("use letters, digits and underscores, and do not start with a digit"));
    }
    let root = parent.join(name);
    if root.exists() && fs_err::read_dir(&root).map_or(true, |mut entries| entries.next().is_some()) {
        return Err(Diagnostic::new(format!("{} already exists", root.display())).hint("choose another name"));
    }
    let profile_name = if let ProfileChoice::Named(profile) = profile { profile } else { name };
    for folder in EMPTY_FOLDERS {
        write_new(&root.join(folder).join(".gitkeep"), "")?;
    }
    for (path, text) in FILES {
        write_new(
            &root.join(path),
            &text.replace("PROJECT_NAME", &quoted(name)).replace("PROFILE_NAME", &quoted(profile_name)),
        )?;
    }
    if matches!(profile, ProfileChoice::New) {
        create_profile(&root)?;
    }
    Ok(root)
}

/// Gives the project in `root` a `profiles.yml`, and returns its path.
pub fn create_profile(root: &Path) -> Result<PathBuf> {
    let project = read_yaml(&root.join(PROJECT_FILE), PROJECT_FILE)?.unwrap_or_default();
    let profile = project.get("profile").and_then(yaml::Node::as_str).ok_or_else(|| {
        Diagnostic::new(format!("{PROJECT_FILE} names no profile"))
            .hint("add `profile:` with a name of your choice")
    })?;
    let path = root.join(PROFILES_FILE);
    write_new(&path, &include_str!("../starter/profiles.yml").replace("PROFILE_NAME", &quoted(profile)))?;
    Ok(path)
}

/// A name such as `no` would not be text in YAML otherwise.
fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs_err::File::create_new(path)?.write_all(text.as_bytes())?)
}
