//! `deps`: resolves the project's packages and puts them in place.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Map, Settings};

use crate::clean::{refuse_sources, remove};
use crate::http::Client;
use crate::listing::{Origin, Reader, Requirement};
use crate::resolve::{Files, Pinned, Resolver, download};
use crate::{PROJECT_FILE, lock};

/// The parser passes over folders that start with a dot.
const STAGING_PREFIX: &str = ".installing-";

#[derive(Debug, Clone)]
pub struct InstallOptions {
    pub hub: String,
    /// From `--vars`.
    pub vars: Map,
    /// Chooses versions afresh, whatever the lock file says.
    pub upgrade: bool,
    /// Writes the lock file and installs nothing.
    pub lock_only: bool,
    /// Passes over hub releases whose `require-dbt-version` excludes the version that Tidemark follows.
    pub checks_dbt_version: bool,
}

#[derive(Debug, Default)]
pub struct Report {
    pub packages: Vec<Installed>,
    pub wrote_lock: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Installed {
    pub name: String,
    /// The hub name, address or path, as it was written.
    pub origin: String,
    pub version: Option<String>,
    /// A newer version on the hub.
    pub newest: Option<String>,
}

/// Nothing that is installed changes until every package has been fetched.
pub fn install(settings: &Settings, options: &InstallOptions) -> Result<Report> {
    let root = &*settings.package.root;
    let reader = Reader::new(&options.vars);
    let wanted = reader.requirements(root, "")?;
    if wanted.is_empty() && !settings.packages_install_path.exists() {
        return Ok(Report::default());
    }
    fs_err::create_dir_all(&settings.packages_install_path)?;
    let folder = fs_err::canonicalize(&settings.packages_install_path)?;
    refuse_sources(settings, &folder, "packages-install-path")?;
    let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&folder)?;

    let client = Client::new();
    let mut resolver = Resolver::new(options, root, &reader, &client, staging.path());
    let locked = if options.upgrade { None } else { lock::read(root, &reader, &wanted)? };
    let pinned = match &locked {
        Some(locked) => resolver.exactly(locked)?,
        None => resolver.with_dependencies(&wanted)?,
    };
    check_names(&pinned, &settings.package.name)?;
    if !options.lock_only {
        let staged = stage_all(&pinned, &client, staging.path(), &folder)?;
        replace_installed(&folder, staging.path(), pinned.iter().map(|package| &package.name).zip(staged))?;
    }
    let wrote_lock = locked.is_none() && !wanted.is_empty();
    if wrote_lock {
        lock::write(root, &wanted, &pinned)?;
    }
    let warnings =
        pinned.iter().filter_map(moved_warning).chain(wanted.iter().filter_map(unpinned_warning)).collect();
    let packages = pinned.into_iter().map(|Pinned { requirement, name, version, newest, .. }| Installed {
        name,
        origin: requirement.label(),
        version,
        newest,
    });
    Ok(Report { packages: packages.collect(), wrote_lock, warnings })
}

fn check_names(pinned: &[Pinned], root_name: &str) -> Result<()> {
    let clash = |package: &Pinned, other: &str| {
        Diagnostic::new(format!(
            "`{}` and {other} are both named `{}`",
            package.requirement.label(),
            package.name
        ))
        .at(package.requirement.place.clone())
    };
    if let Some(package) = pinned.iter().find(|package| package.name == root_name) {
        return Err(clash(package, "this project").hint("rename the project, or remove the package"));
    }
    match pinned.iter().array_combinations().find(|[first, second]| first.name == second.name) {
        Some([first, second]) => Err(clash(second, &format!("`{}`", first.requirement.label()))
            .note(format!("the other is asked for by {}", first.requirement.place))
            .hint("get the package from one place only")),
        None => Ok(()),
    }
}

/// For each package, a folder or link that is ready to be moved into place. Downloads run side by side.
fn stage_all(pinned: &[Pinned], client: &Client, staging: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let stage = |package: &Pinned| {
        let path = staging.join(format!("new-{}", package.name));
        match &package.files {
            Files::Remote { url } => download(client, url, &path),
            Files::Fetched(fetched) => Ok(fetched.clone()),
            Files::InPlace(source) if source.starts_with(folder) => {
                Err(Diagnostic::new("the package is inside the folder that packages are installed into")
                    .hint("move it elsewhere, since that folder is replaced"))
            }
            Files::InPlace(source) => Ok(fs_err::os::unix::fs::symlink(source, &path).map(|()| path)?),
        }
    };
    let in_context = |package: &Pinned, error: Diagnostic| {
        error
            .context(format!("cannot install `{}`", package.name))
            .or_at(|| package.requirement.place.clone())
    };
    std::thread::scope(|threads| {
        let running =
            pinned.iter().map(|package| (package, threads.spawn(move || stage(package)))).collect_vec();
        (running.into_iter())
            .map(|(package, thread)| {
                let staged = thread.join().unwrap_or_else(|_| Err(Diagnostic::new("the download stopped")));
                staged.map_err(|error| in_context(package, error))
            })
            .collect()
    })
}

/// Removes the packages that were there, and what an interrupted run left. Other files stay.
fn replace_installed<'a>(
    folder: &Path,
    staging: &Path,
    staged: impl Iterator<Item = (&'a String, PathBuf)>,
) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let is_leftover = name.to_string_lossy().starts_with(STAGING_PREFIX) && path != staging;
        if is_leftover || path.is_symlink() || path.join(PROJECT_FILE).is_file() {
            remove(&path)?;
        }
    }
    for (name, path) in staged {
        remove(&folder.join(name))?;
        fs_err::rename(path, folder.join(name))?;
    }
    Ok(())
}

fn moved_warning(package: &Pinned) -> Option<Diagnostic> {
    let moved_to = package.moved_to.as_ref()?;
    let warning = Diagnostic::new(format!("`{}` has moved to `{moved_to}`", package.requirement.label()));
    Some(
        warning
            .code("PackageRedirectDeprecation")
            .at(package.requirement.place.clone())
            .hint("use the new name"),
    )
}

fn unpinned_warning(requirement: &Requirement) -> Option<Diagnostic> {
    let Origin::Git { revision, .. } = &requirement.origin else { return None };
    let moves = matches!(revision.as_deref(), None | Some("HEAD" | "main" | "master"));
    (moves && requirement.rendered.get("warn-unpinned").is_none_or(|warn| warn != false)).then(|| {
        Diagnostic::new(format!(
            "`{}` is not pinned, so an upgrade can bring any change",
            requirement.label()
        ))
        .code("DepsUnpinned")
        .at(requirement.place.clone())
        .hint("set `revision` to a tag or a commit, or set `warn-unpinned: false`")
    })
}
