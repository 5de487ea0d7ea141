//! Chooses one version of each package that the project needs, directly or through others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result, secrets};
use tidemark_project::Map;

use crate::http::Client;
use crate::hub::Hub;
use crate::listing::{Origin, Reader, Requirement};
use crate::{InstallOptions, archive, git, is_project_name};

/// Each round follows the dependencies one level further, or revises a choice.
const MAX_ROUNDS: usize = 50;

/// A package at one exact version.
#[derive(Clone)]
pub(crate) struct Pinned {
    /// The first entry that asked for it.
    pub requirement: Requirement,
    /// The project's name, and so its folder's.
    pub name: String,
    /// A hub version or a commit.
    pub version: Option<String>,
    pub newest: Option<String>,
    pub moved_to: Option<String>,
    pub files: Files,
    needs: Vec<Requirement>,
}

#[derive(Clone)]
pub(crate) enum Files {
    /// Not yet downloaded.
    Remote {
        url: String,
    },
    Fetched(PathBuf),
    /// A local package, which is linked to.
    InPlace(PathBuf),
}

impl Pinned {
    fn new(requirement: &Requirement, name: String, files: Files, needs: Vec<Requirement>) -> Self {
        Self {
            requirement: requirement.clone(),
            name,
            version: None,
            newest: None,
            moved_to: None,
            files,
            needs,
        }
    }

    /// An address is stored as it was written, so that a token from `env_var` stays out of the file.
    pub fn lock_entry(&self) -> Map {
        let kind = self.requirement.kind();
        let mut entry = self.requirement.written.clone();
        entry.retain(|key, _| [kind, "provider", "subdirectory"].contains(&key.as_str()));
        entry.insert("name".into(), self.name.as_str().into());
        let version_key = if kind == "package" { "version" } else { "revision" };
        entry.extend(self.version.as_deref().map(|version| (version_key.to_owned(), version.into())));
        entry
    }
}

pub(crate) struct Resolver<'a> {
    options: &'a InstallOptions,
    root: &'a Path,
    reader: &'a Reader,
    client: &'a Client,
    hub: Hub<'a>,
    /// Where git and tarball packages are put, since their files say what they need.
    staging: &'a Path,
    fetched: HashMap<String, Pinned>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        options: &'a InstallOptions,
        root: &'a Path,
        reader: &'a Reader,
        client: &'a Client,
        staging: &'a Path,
    ) -> Self {
        let hub = Hub::new(&options.hub, client);
        Self { options, root, reader, client, hub, staging, fetched: HashMap::new() }
    }

    /// The packages of a lock file, which lists every one of them.
    pub fn exactly(&mut self, locked: &[Requirement]) -> Result<Vec<Pinned>> {
        self.pin_all(locked.iter())
    }

    /// Repeats until the choices ask for nothing new, so that a version which lost leaves nothing behind.
    pub fn with_dependencies(&mut self, wanted: &[Requirement]) -> Result<Vec<Pinned>> {
        let summary = |all: &[Pinned]| all.iter().map(Pinned::lock_entry).collect_vec();
        let mut chosen: Vec<Pinned> = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let next = self.pin_all(wanted.iter().chain(chosen.iter().flat_map(|package| &package.needs)))?;
            if summary(&next) == summary(&chosen) {
                return Ok(next);
            }
            chosen = next;
        }
        Err(Diagnostic::new("the packages' requirements do not settle on any versions")
            .hint("pin exact versions"))
    }

    fn pin_all<'r>(&mut self, requirements: impl Iterator<Item = &'r Requirement>) -> Result<Vec<Pinned>> {
        let mut by_package: IndexMap<String, Vec<Requirement>> = IndexMap::new();
        for requirement in requirements {
            by_package.entry(requirement.identity()).or_default().push(requirement.clone());
        }
        by_package
            .values()
            .map(|all| self.pin(&all[0], all).map_err(|error| error.or_at(|| all[0].place.clone())))
            .collect()
    }

    fn pin(&mut self, first: &Requirement, all: &[Requirement]) -> Result<Pinned> {
        let revisions = all.iter().filter_map(|requirement| match &requirement.origin {
            Origin::Git { revision, .. } => revision.as_deref(),
            _ => None,
        });
        let revision = revisions.unique().at_most_one().map_err(|mut several| {
            let message =
                format!("`{}` is wanted at several revisions: {}", first.label(), several.join(", "));
            Diagnostic::new(message).hint("ask for the same one everywhere")
        })?;
        let key = format!("{} {revision:?}", first.identity());
        if let Some(fetched) = self.fetched.get(&key) {
            return Ok(fetched.clone());
        }
        let folder = self.staging.join(format!("fetched-{}", self.fetched.len()));
        let pinned = match &first.origin {
            Origin::Hub { name, .. } => return self.pin_release(name, first, all),
            Origin::Local { path } => {
                let folder = fs_err::canonicalize(self.root.join(path)).map_err(|error| {
                    Diagnostic::from(error).hint("a `local` path starts from the root project's folder")
                })?;
                self.read_project(first, &folder, Files::InPlace(folder.clone()))?
            }
            Origin::Tarball { url, name } => {
                let folder = download(self.client, url, &folder)?;
                Pinned {
                    name: checked_name(name)?,
                    ..self.read_project(first, &folder, Files::Fetched(folder.clone()))?
                }
            }
            Origin::Git { url, subdirectory, .. } => {
                let commit = git::check_out(url, revision.unwrap_or("HEAD"), self.root, &folder)?;
                let folder = inner_folder(&folder, subdirectory.as_deref().unwrap_or_default())?;
                Pinned {
                    version: Some(commit),
                    ..self.read_project(first, &folder, Files::Fetched(folder.clone()))?
                }
            }
        };
        self.fetched.insert(key, pinned.clone());
        Ok(pinned)
    }

    fn pin_release(&mut self, name: &str, first: &Requirement, all: &[Requirement]) -> Result<Pinned> {
        let package = self.hub.package(name)?;
        let ((version, release), newest) = package.choose(all, self.options.checks_dbt_version)?;
        let (project, url) = release.name_and_address().ok_or_else(|| {
            Diagnostic::new(format!("the hub does not say where `{name}` {version} is"))
                .hint("ask for another version")
        })?;
        let files = Files::Remote { url: url.to_owned() };
        let needs = release.requirements(&format!("{name} {version}"))?;
        Ok(Pinned {
            version: Some(version.to_owned()),
            newest: (newest != version).then(|| newest.to_owned()),
            moved_to: package.moved_to(name),
            ..Pinned::new(first, checked_name(project)?, files, needs)
        })
    }

    fn read_project(&self, requirement: &Requirement, folder: &Path, files: Files) -> Result<Pinned> {
        let label = requirement.label();
        let name = self.reader.project_name(folder, secrets::mask(label.trim_end_matches('/')).as_ref())?;
        let needs = self.reader.requirements(folder, &format!("{name}/"))?;
        Ok(Pinned::new(requirement, name, files, needs))
    }
}

/// Downloads and unpacks an archive, and returns its project's folder.
pub(crate) fn download(client: &Client, url: &str, into: &Path) -> Result<PathBuf> {
    let archive = client
        .get(url, |body| archive::check_whole(&body).map(|()| body))?
        .ok_or_else(|| Diagnostic::new("the server has no such archive").hint("check the address"))?;
    archive::unpack(&archive, into)
}

fn inner_folder(checkout: &Path, subdirectory: &str) -> Result<PathBuf> {
    let checkout = fs_err::canonicalize(checkout)?;
    let folder =
        fs_err::canonicalize(checkout.join(subdirectory)).ok().filter(|folder| folder.starts_with(&checkout));
    folder.ok_or_else(|| Diagnostic::new(format!("the repository has no folder `{subdirectory}`")))
}

/// The name becomes a folder's. Unlike a project's name, a tarball's may have hyphens.
fn checked_name(name: &str) -> Result<String> {
    if !is_project_name(&name.replace('-', "_")) {
        return Err(Diagnostic::new(format!("`{name}` cannot be a package's name"))
            .hint("use letters, digits and underscores"));
    }
    Ok(name.to_owned())
}
