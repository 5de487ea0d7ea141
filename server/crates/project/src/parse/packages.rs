//! The root project and its installed packages, and what each one's `dbt_project.yml` configures.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use semver::{Version, VersionReq};
use tidemark_diagnostic::Diagnostic;

use crate::config::{Layer, Tree};
use crate::context::{Globals, Vars, YamlScope};
use crate::document::{Document, Yaml};
use crate::settings::{PROJECT_FILE, Root};
use crate::{Config, DBT_VERSION, LoadOptions, Node, NodeKind, Package, Settings, Target};

/// The sections that hold settings by folder. `tests` is the older name of `data_tests`.
const SECTIONS: [&str; 13] = [
    "models",
    "seeds",
    "snapshots",
    "data_tests",
    "tests",
    "unit_tests",
    "sources",
    "analyses",
    "exposures",
    "metrics",
    "semantic-models",
    "saved-queries",
    "functions",
];

pub(super) struct PackageFiles {
    pub package: Package,
    /// Its folder as messages show it: empty, or ending with a slash.
    pub shown_root: String,
    pub document: Document,
    pub restricts_access: bool,
    trees: HashMap<&'static str, Tree>,
}

/// The root project is first.
pub(super) struct Packages {
    all: Vec<PackageFiles>,
    /// Whether analyses read `analyses:` rather than `models:`, and lose `analysis` from their fqn.
    pub corrects_analyses: bool,
}

impl Deref for Packages {
    type Target = [PackageFiles];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl Packages {
    /// Fails only if nothing else can be read. Other mistakes wait among the problems.
    pub fn load(
        mut root: Root,
        target: &Target,
        options: &LoadOptions,
    ) -> Result<(Settings, Self, Arc<Globals>), Vec<Diagnostic>> {
        // `dbt_project.yml` sees the target, but not the vars that it defines itself.
        let early = root.document.scope.globals.clone();
        let with_target = |vars| Globals::new(early.runtime.clone(), vars).with_target(target);
        root.document.scope.globals = Arc::new(with_target(early.vars.clone()));
        let settings = Settings::read(&root, options);
        let installed = installed_packages(&root, &settings);
        root.problems().check()?;

        let own = PackageFiles::new(settings.package.clone(), String::new(), root.document);
        let all: Vec<PackageFiles> = [own].into_iter().chain(installed).collect();
        let checks_version =
            !options.no_version_check && settings.flags.get("version_check").is_none_or(|on| on != false);
        for files in all.iter().filter(|_| checks_version) {
            check_version(files.document.root(), &files.package.name);
        }
        for twin in all.iter().duplicates_by(|files| files.package.name.clone()) {
            let message = format!("two packages are named `{}`", twin.package.name);
            twin.document.root().fail(message, "remove one of them and run `tidemark deps`");
        }

        let packages = Self { all, corrects_analyses: settings.has_flag("require_corrected_analysis_fqns") };
        let vars = packages.vars(root.file_vars, options);
        let globals =
            Arc::new(with_target(vars).with_settings(&settings, packages.iter().map(|files| &files.package)));
        Ok((settings, packages, globals))
    }

    fn vars(&self, file_vars: Option<tidemark_template::yaml::Node>, options: &LoadOptions) -> Vars {
        let written = |files: &PackageFiles| Some(files.document.root().section("vars")?.node.clone());
        if let (Some(_), Some(vars)) = (&file_vars, self.root().document.root().get("vars")) {
            vars.fail("vars are defined both here and in vars.yml", "keep them in one of the two files");
        }
        let installed = self.iter().skip(1);
        Vars {
            command_line: options.vars.clone(),
            root: file_vars.or_else(|| written(self.root())),
            packages: installed
                .filter_map(|files| Some((files.package.name.clone(), written(files)?)))
                .collect(),
        }
    }

    pub fn root(&self) -> &PackageFiles {
        &self.all[0]
    }

    pub fn of(&self, node: &Node) -> &PackageFiles {
        self.iter().find(|files| files.package.name == node.package).unwrap_or(self.root())
    }

    /// A node's own package configures it first, then its own `layers`, and last the root project.
    pub fn config(
        &self,
        kind: NodeKind,
        package: &PackageFiles,
        fqn: &[String],
        layers: &[&Layer],
    ) -> Config {
        let section = match kind {
            NodeKind::Analysis if self.corrects_analyses => "analyses",
            NodeKind::Model | NodeKind::Analysis | NodeKind::Operation => "models",
            NodeKind::Seed => "seeds",
            NodeKind::Snapshot => "snapshots",
            NodeKind::Test => "data_tests",
            NodeKind::UnitTest => "unit_tests",
            NodeKind::Source => "sources",
            NodeKind::Exposure => "exposures",
            NodeKind::Metric => "metrics",
            NodeKind::SemanticModel => "semantic-models",
            NodeKind::SavedQuery => "saved-queries",
            NodeKind::Function => "functions",
        };
        let mut all = package.layers(section, fqn);
        all.extend(layers);
        if package.package.name != self.root().package.name {
            all.extend(self.root().layers(section, fqn));
        }
        Config::new(kind, all)
    }
}

impl PackageFiles {
    fn new(package: Package, shown_root: String, document: Document) -> Self {
        let project = document.root();
        if let (Some(older), Some(_)) = (project.get("tests"), project.get("data_tests")) {
            older.fail("`tests` and `data_tests` are both given", "move everything under `data_tests`");
        }
        let tree =
            |key| Some((if key == "tests" { "data_tests" } else { key }, Tree::read(project.section(key)?)));
        let trees = SECTIONS.into_iter().filter_map(tree).collect();
        let restricts_access = project.parse("restrict-access").unwrap_or(false);
        Self { package, shown_root, document, restricts_access, trees }
    }

    fn layers(&self, section: &str, fqn: &[String]) -> Vec<&Layer> {
        self.trees.get(section).map_or_default(|tree| tree.layers(fqn))
    }

    /// The package, the folders of `path`, and `names`.
    pub fn fqn(&self, path: &str, names: &[&str]) -> Vec<String> {
        let folders = path.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/'));
        [&*self.package.name]
            .into_iter()
            .chain(folders)
            .chain(names.iter().copied())
            .map(String::from)
            .collect()
    }

    pub fn warn_of_unused_settings(&self) {
        for (section, tree) in &self.trees {
            tree.warn_of_unused(section, &self.document.problems);
        }
    }
}

fn installed_packages(root: &Root, settings: &Settings) -> Vec<PackageFiles> {
    let entries = fs_err::read_dir(&settings.packages_install_path).into_iter().flatten().flatten();
    let is_package = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && !name.starts_with("__") && folder.join(PROJECT_FILE).is_file()
    };
    let folders: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_package).sorted().collect();
    check_installed(root, folders.len());
    let read = |folder: PathBuf| {
        let shown_root = format!("{}/", folder.trim_prefix(&root.folder).display());
        let folder: Arc<Path> = folder.into();
        let scope = root.document.scope.clone();
        let document = Document::read_if_present(&folder, &shown_root, PROJECT_FILE, scope, root.problems())?;
        Some(PackageFiles::new(Package::read(document.root(), folder), shown_root, document))
    };
    folders.into_iter().filter_map(read).collect()
}

fn check_installed(root: &Root, installed: usize) {
    for name in ["packages.yml", "dependencies.yml"] {
        // A git address may hold a token.
        let scope = YamlScope { holds_secrets: true, ..root.document.scope.clone() };
        let Some(list) = Document::read_if_present(&root.folder, "", name, scope, root.problems()) else {
            continue;
        };
        let wanted = list.root().items("packages").count();
        if installed < wanted {
            let message = format!("{name} lists {wanted} package(s), and {installed} are installed");
            list.root().fail(message, "run `tidemark deps`");
        }
    }
}

fn check_version(project: Yaml, package: &str) {
    let Some(written) = project.get("require-dbt-version") else { return };
    let limits = project.strings("require-dbt-version").join(",");
    let excludes_ours = |limit: &str| {
        let exact = if limit.starts_with(|letter: char| letter.is_ascii_digit()) { "=" } else { "" };
        let (limit, ours) = (VersionReq::parse(&format!("{exact}{limit}")), Version::parse(DBT_VERSION));
        matches!((limit, ours), (Ok(limit), Ok(ours)) if !limit.matches(&ours))
    };
    if limits.split(',').map(str::trim).any(excludes_ours) {
        let message = format!("`{package}` requires dbt {limits}, and Tidemark follows dbt {DBT_VERSION}");
        written.fail(message, "upgrade the package, or pass --no-version-check");
    }
}
