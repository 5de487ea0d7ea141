//! `dbt_project.yml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result, secrets};

use crate::context::{Globals, Vars, YamlScope};
use crate::document::{Document, Yaml};
use crate::problems::Problems;
use crate::{LoadOptions, Map, Quoting, Runtime, SourceFile};

pub(crate) const PROJECT_FILE: &str = "dbt_project.yml";

const KEYS: &[&str] = &[
    "name",
    "version",
    "config-version",
    "profile",
    "model-paths",
    "seed-paths",
    "snapshot-paths",
    "test-paths",
    "analysis-paths",
    "macro-paths",
    "function-paths",
    "docs-paths",
    "asset-paths",
    "target-path",
    "log-path",
    "packages-install-path",
    "clean-targets",
    "query-comment",
    "quoting",
    "require-dbt-version",
    "restrict-access",
    "on-run-start",
    "on-run-end",
    "dispatch",
    "flags",
    "vars",
    "models",
    "seeds",
    "snapshots",
    "sources",
    "analyses",
    "tests",
    "data_tests",
    "unit_tests",
    "exposures",
    "metrics",
    "semantic-models",
    "saved-queries",
    "functions",
    "dbt-cloud",
];

/// The root project or an installed package. Paths are as written, from `root`.
#[derive(Debug, Clone)]
pub struct Package {
    pub name: Arc<str>,
    pub version: Option<String>,
    pub root: Arc<Path>,
    pub model_paths: Vec<String>,
    pub seed_paths: Vec<String>,
    pub snapshot_paths: Vec<String>,
    pub test_paths: Vec<String>,
    pub analysis_paths: Vec<String>,
    pub macro_paths: Vec<String>,
    pub function_paths: Vec<String>,
    pub docs_paths: Vec<String>,
    pub asset_paths: Vec<String>,
    /// Whether `orders.sql.jinja` counts as `orders.sql`.
    pub(crate) allows_jinja_extensions: bool,
}

/// The root project's settings, which can be read without its nodes, packages or profile.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The root project; `package.root` is absolute.
    pub package: Package,
    /// Absolute, with `--target-path` applied.
    pub target_path: PathBuf,
    /// Absolute.
    pub packages_install_path: PathBuf,
    /// As written.
    pub clean_targets: Vec<String>,
    /// The `flags:` mapping: `fail_fast`, `warn_error`, `warn_error_options`, `indirect_selection`…
    pub flags: Map,
    pub query_comment: QueryComment,
    /// How the names of the project's own relations are printed.
    pub quoting: Quoting,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum QueryComment {
    /// The project says nothing.
    #[default]
    Default,
    Off,
    /// `comment` is Jinja, or `None` for the default text.
    Custom {
        comment: Option<String>,
        append: bool,
    },
}

impl Package {
    pub(crate) fn read(project: Yaml, root: Arc<Path>) -> Self {
        project.check_keys(KEYS);
        let name = project.required("name").unwrap_or_default();
        let is_identifier = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && !name.starts_with(|letter: char| letter.is_numeric());
        if let Some(written) = project.get("name").filter(|_| !is_identifier) {
            let hint = "use letters, digits and underscores, and do not start with a digit";
            written.fail(format!("`{name}` cannot be the name of a project"), hint);
        }
        let paths = |keys: &[&str], default: &str| {
            let key = keys.iter().find(|key| project.get(key).is_some());
            key.map_or_else(|| vec![default.into()], |key| project.strings(key))
        };
        let mut package = Self {
            name: name.into(),
            version: project.text("version"),
            root,
            model_paths: paths(&["model-paths", "source-paths"], "models"),
            seed_paths: paths(&["seed-paths", "data-paths"], "seeds"),
            snapshot_paths: paths(&["snapshot-paths"], "snapshots"),
            test_paths: paths(&["test-paths"], "tests"),
            analysis_paths: paths(&["analysis-paths"], "analyses"),
            macro_paths: paths(&["macro-paths"], "macros"),
            function_paths: paths(&["function-paths"], "functions"),
            docs_paths: project.strings("docs-paths"),
            asset_paths: project.strings("asset-paths"),
            allows_jinja_extensions: project
                .get("flags")
                .and_then(|flags| flags.parse("allow_jinja_file_extensions"))
                .unwrap_or(false),
        };
        if project.get("docs-paths").is_none() {
            package.docs_paths = package.resource_paths().cloned().collect();
        }
        package
    }

    /// Every folder that may hold code or properties files.
    pub fn resource_paths(&self) -> impl Iterator<Item = &String> {
        let code = [&self.model_paths, &self.snapshot_paths, &self.analysis_paths, &self.function_paths];
        code.into_iter().chain([&self.seed_paths, &self.macro_paths, &self.test_paths]).flatten().unique()
    }
}

impl Settings {
    /// For `deps`, `clean` and `debug`.
    pub fn load(options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        let root = Root::find(options)?;
        let settings = Self::read(&root, options);
        root.problems().check().map(|()| settings)
    }

    pub(crate) fn read(root: &Root, options: &LoadOptions) -> Self {
        let project = root.document.root();
        let path = |key, default: &str| project.text(key).unwrap_or_else(|| default.into());
        let target_path = path("target-path", "target");
        let is_quoted =
            |part| project.section("quoting").and_then(|quoting| quoting.parse(part)).unwrap_or(true);
        Self {
            package: Package::read(project, root.folder.clone()),
            target_path: root.folder.join(options.target_path.as_deref().unwrap_or(Path::new(&target_path))),
            packages_install_path: root.folder.join(path("packages-install-path", "dbt_packages")),
            clean_targets: project
                .get("clean-targets")
                .map_or(vec![target_path], |_| project.strings("clean-targets")),
            flags: project.map("flags"),
            query_comment: project.written("query-comment").map_or_default(QueryComment::read),
            quoting: Quoting {
                database: is_quoted("database"),
                schema: is_quoted("schema"),
                identifier: is_quoted("identifier"),
            },
        }
    }

    /// A switch under `flags:` that is off unless set.
    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.get(name).is_some_and(|value| value == true)
    }
}

impl QueryComment {
    fn read(written: Yaml) -> Self {
        let comment = written.written("comment").unwrap_or(written);
        let append = written.parse("append").unwrap_or(false);
        match comment.node.as_str() {
            Some(text) if !text.trim().is_empty() => Self::Custom { comment: Some(text.into()), append },
            None if comment.node.as_mapping().is_some() => Self::Custom { comment: None, append },
            _ => Self::Off,
        }
    }
}

/// The root project's `dbt_project.yml`, before a profile has been chosen.
pub(crate) struct Root {
    pub folder: Arc<Path>,
    pub document: Document,
    /// The `vars` of `vars.yml`.
    pub file_vars: Option<tidemark_template::yaml::Node>,
}

impl Root {
    pub fn find(options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        register_secret_variables();
        let folder: Arc<Path> = find_folder(options).map_err(|error| vec![error])?.into();
        let problems = Arc::new(Problems::default());
        let runtime = Runtime::new(options.flags.clone());
        let scope = |vars| YamlScope::new(&Arc::new(Globals::new(runtime.clone(), vars)), &Arc::default());

        let vars_file = Document::read_if_present(&folder, "", "vars.yml", scope(Vars::default()), &problems);
        let file_vars = vars_file.as_ref().and_then(|file| Some(file.root().section("vars")?.node.clone()));
        let vars = Vars { command_line: options.vars.clone(), root: file_vars.clone(), ..Vars::default() };
        let document = Document::read_if_present(&folder, "", PROJECT_FILE, scope(vars), &problems);
        match document {
            Some(document) => Ok(Self { folder, document, file_vars }),
            None => Err(problems.take_errors()),
        }
    }

    pub fn problems(&self) -> &Arc<Problems> {
        &self.document.problems
    }
}

impl Document {
    /// A file at the root of a package.
    pub(crate) fn read_if_present(
        folder: &Arc<Path>,
        shown_folder: &str,
        name: &str,
        scope: YamlScope,
        problems: &Arc<Problems>,
    ) -> Option<Self> {
        let file = Some(SourceFile::unread(folder, shown_folder, name.into()));
        let file = file.filter(|file| file.absolute_path().is_file())?;
        Self::parse(Arc::new(problems.keep(file.read())?), scope, problems)
    }
}

fn register_secret_variables() {
    for (name, value) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("DBT_ENV_SECRET_") {
            secrets::register(&value.to_string_lossy());
        }
    }
}

fn find_folder(options: &LoadOptions) -> Result<PathBuf> {
    let start = std::path::absolute(options.project_dir.as_deref().unwrap_or(Path::new(".")))?;
    let reach = if options.project_dir.is_some() { 1 } else { usize::MAX };
    let found = start.ancestors().take(reach).find(|folder| folder.join(PROJECT_FILE).is_file());
    let folder = found.ok_or_else(|| {
        Diagnostic::new(format!("found no {PROJECT_FILE} in {}", start.display()))
            .hint("run this inside a dbt project, or name one with --project-dir")
    })?;
    Ok(fs_err::canonicalize(folder)?)
}
