//! `profiles.yml`: where to connect.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use tidemark_diagnostic::secrets::Password;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::has_jinja;

use crate::context::YamlScope;
use crate::document::{Document, Yaml};
use crate::settings::Root;
use crate::{Json, LoadOptions, SourceFile, python};

const FILE_NAME: &str = "profiles.yml";

const KEYS: &[&str] = &[
    "type",
    "host",
    "port",
    "user",
    "password",
    "pass",
    "dbname",
    "database",
    "schema",
    "threads",
    "connect_timeout",
    "role",
    "search_path",
    "keepalives_idle",
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "application_name",
    "autocommit",
    "retries",
];

/// One output of a profile, with every key of dbt-postgres.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    pub profile_name: String,
    /// The `profiles.yml` it came from.
    pub file: PathBuf,
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Password,
    pub database: String,
    pub schema: String,
    /// `--threads` if given; at least 1.
    pub threads: usize,
    /// Seconds.
    pub connect_timeout: u64,
    pub role: Option<String>,
    pub search_path: Option<String>,
    pub keepalives_idle: u32,
    pub sslmode: Option<String>,
    pub sslcert: Option<String>,
    pub sslkey: Option<String>,
    pub sslrootcert: Option<String>,
    pub application_name: Option<String>,
    pub autocommit: bool,
    pub retries: u32,
}

impl Target {
    /// Reads the profile without parsing the project's nodes.
    pub fn load(options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        Self::of(&Root::find(options)?, options)
    }

    pub(crate) fn of(root: &Root, options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        let target = Self::read(root, options);
        root.problems().check()?;
        target.ok_or_else(|| vec![Diagnostic::new("the profile is incomplete")])
    }

    fn read(root: &Root, options: &LoadOptions) -> Option<Self> {
        let problems = root.problems();
        let profile_name = options.profile.clone().or_else(|| root.document.root().required("profile"))?;
        let folder: Arc<Path> = problems.keep(find_folder(&root.folder, options))?.into();
        let shown_folder =
            if folder == root.folder { String::new() } else { format!("{}/", folder.display()) };
        let file = problems.keep(SourceFile::unread(&folder, &shown_folder, FILE_NAME.into()).read())?;
        let scope = YamlScope { holds_secrets: true, ..root.document.scope.clone() };
        let document = Document::parse(Arc::new(file), scope, problems)?;

        let profile = choose(document.root(), "profile", &profile_name)?;
        let name =
            options.target.clone().or_else(|| profile.text("target")).unwrap_or_else(|| "default".into());
        let Some(outputs) = profile.section("outputs") else {
            profile.fail(
                format!("the profile `{profile_name}` has no `outputs`"),
                "add one target under `outputs:`",
            );
            return None;
        };
        let mut target = Self::from_output(choose(outputs, "target", &name)?)?;
        target.threads = options.threads.unwrap_or(target.threads).max(1);
        Some(Self { name, profile_name, file: folder.join(FILE_NAME), ..target })
    }

    fn from_output(output: Yaml) -> Option<Self> {
        let kind = output.required("type")?;
        if kind != "postgres" {
            let message =
                format!("the target `{}` is of type `{kind}`, and Tidemark runs on PostgreSQL", output.key);
            output.fail(message, "choose a target with `type: postgres`");
            return None;
        }
        output.check_keys(KEYS);
        let required = |key| output.required(key).unwrap_or_default();
        Some(Self {
            host: required("host"),
            port: scalar(output, "port", "a port number").unwrap_or(5432),
            user: required("user"),
            password: output.get("password").or(output.get("pass")).map_or_default(password),
            database: output.text("database").unwrap_or_else(|| required("dbname")),
            schema: required("schema"),
            threads: scalar(output, "threads", "a whole number").unwrap_or(1),
            connect_timeout: scalar(output, "connect_timeout", "a number of seconds").unwrap_or(10),
            role: output.text("role"),
            search_path: output.text("search_path"),
            keepalives_idle: scalar(output, "keepalives_idle", "a number of seconds").unwrap_or(0),
            sslmode: output.text("sslmode"),
            sslcert: output.text("sslcert"),
            sslkey: output.text("sslkey"),
            sslrootcert: output.text("sslrootcert"),
            application_name: output.text("application_name"),
            autocommit: scalar(output, "autocommit", "true or false").unwrap_or(false),
            retries: scalar(output, "retries", "a whole number").unwrap_or(1),
            ..Self::default()
        })
    }

    /// What Jinja sees as `target`: everything but the password.
    pub(crate) fn to_json(&self) -> Json {
        json!({
            "host": self.host, "port": self.port, "user": self.user, "database": self.database,
            "dbname": self.database, "schema": self.schema, "connect_timeout": self.connect_timeout,
            "role": self.role, "search_path": self.search_path, "keepalives_idle": self.keepalives_idle,
            "sslmode": self.sslmode, "sslcert": self.sslcert, "sslkey": self.sslkey,
            "sslrootcert": self.sslrootcert, "application_name": self.application_name,
            "autocommit": self.autocommit, "retries": self.retries, "type": "postgres",
            "threads": self.threads, "name": self.name, "target_name": self.name,
            "profile_name": self.profile_name,
        })
    }
}

fn find_folder(project_root: &Path, options: &LoadOptions) -> Result<PathBuf> {
    let usual = [
        std::env::current_dir().ok(),
        std::env::home_dir().map(|home| home.join(".dbt")),
        Some(project_root.into()),
    ];
    let given = options.profiles_dir.as_ref().map(std::path::absolute).transpose()?;
    let candidates = given.map_or_else(|| usual.into_iter().flatten().collect(), |folder| vec![folder]);
    candidates.iter().find(|folder| folder.join(FILE_NAME).is_file()).cloned().ok_or_else(|| {
        let searched = candidates.iter().map(|folder| folder.display().to_string()).unique().join(", ");
        Diagnostic::new(format!("found no {FILE_NAME}"))
            .note(format!("looked in {searched}"))
            .hint("write one there, or name its folder with --profiles-dir")
    })
}

fn choose<'a>(choices: Yaml<'a>, what: &str, name: &str) -> Option<Yaml<'a>> {
    if choices.get(name).is_none() {
        let names = || choices.entries().map(|entry| entry.key).filter(|key| *key != "config");
        let missing = Diagnostic::new(format!("there is no {what} named `{name}`"));
        let known = names().join(", ");
        let hint =
            if known.is_empty() { format!("add `{name}:` here") } else { format!("there are: {known}") };
        choices.report(missing.hint(hint).suggest(name, names()));
    }
    choices.section(name)
}

/// Takes text too, since that is what `env_var` gives. The error never quotes the value.
fn scalar<T: FromStr>(output: Yaml, key: &str, expected: &str) -> Option<T> {
    let value = output.get(key)?;
    let rendered = Some(value.json()).filter(|rendered| !rendered.is_null())?;
    let parsed = python::str(&rendered).trim().to_lowercase().parse().ok();
    if parsed.is_none() {
        value.report(Diagnostic::new(format!("`{key}` must be {expected}")));
    }
    parsed
}

/// A password that is not valid Jinja is taken as typed, as in dbt.
fn password(value: Yaml) -> Password {
    let Some(text) = value.node.as_str().filter(|text| has_jinja(text)) else {
        return Password::new(value.as_text().unwrap_or_default());
    };
    let rendered = value.try_render(text).map(|rendered| python::str(&rendered));
    Password::new(rendered.unwrap_or_else(|_| {
        if text.contains("env_var") {
            let warning =
                Diagnostic::new("the password's `env_var` could not be read, so it is used as typed");
            value.warn("Note", warning.hint("set the environment variable that it names"));
        }
        text.into()
    }))
}
