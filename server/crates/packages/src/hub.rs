//! The package hub's index.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value as Json;
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_project::{DBT_VERSION, Map};

use crate::http::{Client, hide_credentials};
use crate::listing::{Origin, Requirement};
use crate::versions::{Range, parse_version};

/// dbt's documented default, which `DBT_PACKAGE_HUB_URL` overrides.
pub const DEFAULT_HUB: &str = "https://hub.getdbt.com/";

#[derive(Deserialize)]
pub(crate) struct Package {
    versions: IndexMap<String, Release>,
    redirectnamespace: Option<String>,
    redirectname: Option<String>,
}

/// Every field may be missing, so that one faulty release does not spoil the others.
#[derive(Deserialize)]
pub(crate) struct Release {
    name: Option<String>,
    packages: Option<Vec<Map>>,
    #[serde(default)]
    require_dbt_version: Json,
    #[serde(default)]
    downloads: Json,
}

pub(crate) struct Hub<'a> {
    address: &'a str,
    client: &'a Client,
    known: HashMap<String, Arc<Package>>,
}

impl<'a> Hub<'a> {
    pub fn new(address: &'a str, client: &'a Client) -> Self {
        hide_credentials(address);
        Self { address: address.trim_end_matches('/'), client, known: HashMap::new() }
    }

    pub fn package(&mut self, name: &str) -> Result<Arc<Package>> {
        if let Some(known) = self.known.get(name) {
            return Ok(known.clone());
        }
        let is_word = |word: &str| {
            !word.starts_with('.')
                && word.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
        };
        let is_name = name.split_once('/').is_some_and(|(owner, package)| is_word(owner) && is_word(package));
        let package = if is_name { self.get(name)? } else { None };
        let package: Arc<Package> = package.map(Arc::new).ok_or_else(|| self.not_found(name))?;
        self.known.insert(name.to_owned(), package.clone());
        Ok(package)
    }

    fn get<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let url = format!("{}/api/v1/{name}.json", self.address);
        self.client.get(&url, |body| {
            serde_json::from_slice(&body).map_err(|error| {
                Diagnostic::new(format!("{url} is not a package hub's reply: {error}"))
                    .hint("check DBT_PACKAGE_HUB_URL")
            })
        })
    }

    fn not_found(&self, name: &str) -> Diagnostic {
        // The index serves only the suggestion, so its own failure is not reported.
        let index: Vec<String> = self.get("index").ok().flatten().unwrap_or_default();
        Diagnostic::new(format!("the package `{name}` was not found in the package index"))
            .hint("a hub package is named like `dbt-labs/dbt_utils`")
            .suggest(name, index.iter().map(String::as_str))
    }
}

impl Package {
    /// The newest release that all `requirements` allow, and the newest that there is.
    pub fn choose(
        &self,
        requirements: &[Requirement],
        checks_dbt_version: bool,
    ) -> Result<((&str, &Release), &str)> {
        let ranges = requirements.iter().filter_map(|requirement| match &requirement.origin {
            Origin::Hub { range, allows_prerelease, .. } => {
                Some((range, *allows_prerelease || range.names_prerelease()))
            }
            _ => None,
        });
        let allows_prerelease = ranges.clone().any(|(_, allows)| allows);
        let offered: Vec<_> = (self.versions.iter())
            .filter_map(|(text, release)| Some((parse_version(text)?, text.as_str(), release)))
            .filter(|(version, ..)| allows_prerelease || version.pre.is_empty())
            .sorted_by(|(first, ..), (second, ..)| second.cmp(first))
            .collect();
        let usable = |release: &Release| !checks_dbt_version || release.suits_our_version();
        let mut allowed =
            offered.iter().filter(|(version, ..)| ranges.clone().all(|(range, _)| range.allows(version)));
        if let Some((_, version, release)) = allowed.clone().find(|(.., release)| usable(release)) {
            let newest = offered
                .iter()
                .find(|(.., release)| usable(release))
                .map_or(*version, |(_, newest, _)| newest);
            return Ok(((version, release), newest));
        }
        let name = requirements.first().map_or_default(Requirement::label);
        let error = Diagnostic::new(format!("no version of `{name}` meets the requirements"));
        let error =
            requirements.iter().zip(ranges.clone()).fold(error, |error, (requirement, (range, _))| {
                error.note(format!("{} asks for {range}", requirement.place))
            });
        Err(match allowed.next() {
            Some((_, version, _)) => error.hint(format!(
                "{version} would do, but not for dbt {DBT_VERSION}, which Tidemark follows; upgrade, or pass --no-version-check"
            )),
            None => error.hint(format!("the newest are {}", offered.iter().take(8).map(|(_, text, _)| text).join(", "))),
        })
    }

    /// The package's new name, if it has moved from `name`.
    pub fn moved_to(&self, name: &str) -> Option<String> {
        let (owner, package) = name.split_once('/')?;
        let moved = [
            self.redirectnamespace.as_deref().unwrap_or(owner),
            self.redirectname.as_deref().unwrap_or(package),
        ];
        Some(moved.join("/")).filter(|moved| moved != name)
    }
}

impl Release {
    /// The name of its project, and the address of its archive.
    pub fn name_and_address(&self) -> Option<(&str, &str)> {
        self.name.as_deref().zip(self.downloads["tarball"].as_str())
    }

    fn suits_our_version(&self) -> bool {
        let range = Range::parse(&self.require_dbt_version).unwrap_or_default();
        parse_version(DBT_VERSION).is_none_or(|ours| range.allows(&ours))
    }

    /// `label` names the release as the asker.
    pub fn requirements(&self, label: &str) -> Result<Vec<Requirement>> {
        let entries = self.packages.iter().flatten();
        entries.map(|entry| Requirement::new(entry.clone(), entry.clone(), Place::file(label))).collect()
    }
}
