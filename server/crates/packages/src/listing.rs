//! The lists of packages in `packages.yml`, `dependencies.yml` and `package-lock.yml`.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_project::Map;
use tidemark_template::yaml::{self, Kind, Node};
use tidemark_template::{Library, Renderer, Scope, Source, value};

use crate::http::hide_credentials;
use crate::versions::Range;
use crate::{PROJECT_FILE, is_project_name};

pub(crate) const LIST_FILES: [&str; 2] = ["packages.yml", "dependencies.yml"];

/// Each kind of entry, by the key that marks it, and its other keys.
const KINDS: [(&str, &[&str]); 5] = [
    ("package", &["version", "install_prerelease", "install-prerelease", "name"]),
    ("git", &["revision", "subdirectory", "warn-unpinned", "name"]),
    ("private", &["provider", "revision", "subdirectory", "warn-unpinned", "name"]),
    ("tarball", &["name"]),
    ("local", &["name"]),
];

/// One entry of a list.
#[derive(Debug, Clone)]
pub(crate) struct Requirement {
    pub origin: Origin,
    /// The entry before its Jinja is rendered, which is what may be shown and stored.
    pub written: Map,
    pub rendered: Map,
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Origin {
    Hub { name: String, range: Range, allows_prerelease: bool },
    Git { url: String, revision: Option<String>, subdirectory: Option<String> },
    Tarball { url: String, name: String },
    Local { path: String },
}

pub(crate) fn scalar_text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Requirement {
    pub fn new(written: Map, rendered: Map, place: Place) -> Result<Self> {
        let origin = Origin::of(&rendered).map_err(|error| error.at(place.clone()))?;
        if let Origin::Git { url, .. } | Origin::Tarball { url, .. } = &origin {
            hide_credentials(url);
        }
        Ok(Self { origin, written, rendered, place })
    }

    /// The key that marks the entry's kind, such as `git`.
    pub fn kind(&self) -> &'static str {
        KINDS.iter().map(|(kind, _)| *kind).find(|kind| self.written.contains_key(*kind)).unwrap_or_default()
    }

    /// The entry's name or address as it was written.
    pub fn label(&self) -> String {
        self.written.get(self.kind()).map_or_default(scalar_text)
    }

    /// Equal for entries that ask for the same package.
    pub fn identity(&self) -> String {
        match &self.origin {
            Origin::Hub { name, .. } => format!("hub {name}"),
            Origin::Git { url, subdirectory, .. } => {
                format!("git {} {subdirectory:?}", url.trim_end_matches(".git"))
            }
            Origin::Tarball { name, .. } => format!("tarball {name}"),
            Origin::Local { path } => format!("local {}", path.trim_end_matches('/')),
        }
    }
}

impl Origin {
    fn of(entry: &Map) -> Result<Self> {
        let Some((kind, others)) = KINDS.iter().find(|(kind, _)| entry.contains_key(*kind)) else {
            return Err(Diagnostic::new("this entry does not say where the package is")
                .hint("start it with `package:`, `git:`, `tarball:` or `local:`"));
        };
        if let Some(key) = entry.keys().find(|key| key != kind && !others.contains(&key.as_str())) {
            return Err(Diagnostic::new(format!("a `{kind}` entry has no key `{key}`"))
                .hint(format!("its keys are {}", others.join(", ")))
                .suggest(key, others.iter().copied()));
        }
        let optional = |key| entry.get(key).filter(|value| !value.is_null()).map(scalar_text);
        let required = |key| {
            optional(key).filter(|text| !text.is_empty()).ok_or_else(|| {
                Diagnostic::new(format!("this `{kind}` entry has no `{key}`"))
                    .hint(format!("add `{key}:` to it"))
            })
        };
        let git =
            |url| Self::Git { url, revision: optional("revision"), subdirectory: optional("subdirectory") };
        let subject = required(kind)?;
        Ok(match *kind {
            "package" => {
                required("version")?;
                let allows_prerelease =
                    entry.iter().any(|(key, value)| key.starts_with("install") && value == true);
                Self::Hub { name: subject, range: Range::parse(&entry["version"])?, allows_prerelease }
            }
            "git" => git(subject),
            "private" => git(private_url(&subject, optional("provider").as_deref())?),
            "tarball" => Self::Tarball { url: subject, name: required("name")? },
            _ => Self::Local { path: subject },
        })
    }
}

fn private_url(name: &str, provider: Option<&str>) -> Result<String> {
    match provider.unwrap_or("github") {
        site @ ("github" | "gitlab") => Ok(format!("git@{site}.com:{name}.git")),
        "ado" | "azure_devops" | "azure_active_directory" => Ok(format!("git@ssh.dev.azure.com:v3/{name}")),
        other => {
            Err(Diagnostic::new(format!("there is no provider `{other}`")).hint("use github, gitlab or ado"))
        }
    }
}

/// Reads lists, rendering the `var` and `env_var` calls in them.
pub(crate) struct Reader(Renderer);

impl Reader {
    pub fn new(vars: &Map) -> Self {
        let vars = vars.clone();
        let var = value::function("var", move |call| {
            let [name, default] = call.bind(["var_name", "default"])?;
            let name = name.text()?;
            vars.get(name).map(value::from_json).or_else(|| default.get().cloned()).ok_or_else(|| {
                Diagnostic::new(format!("the variable `{name}` is not set"))
                    .hint("pass it with --vars, or give a default")
            })
        });
        let context = Arc::new(IndexMap::from([("var".to_owned(), var)]));
        Self(Library::empty().renderer(Scope { context, allow_secrets: true, ..Scope::default() }))
    }

    /// What the project in `folder` asks for. `shown` goes in front of its files' names in errors.
    pub fn requirements(&self, folder: &Path, shown: &str) -> Result<Vec<Requirement>> {
        let mut found = None;
        for name in LIST_FILES {
            let shown = format!("{shown}{name}");
            let Some(document) = read_yaml(&folder.join(name), &shown)? else { continue };
            if document.get("packages").is_some() && found.replace(self.entries(&document, &shown)?).is_some()
            {
                return Err(Diagnostic::new("`packages` is in both packages.yml and dependencies.yml")
                    .at(Place::file(shown))
                    .hint("keep one list"));
            }
            if name == LIST_FILES[0] && !document.is_null() && document.get("packages").is_none() {
                return Err(Diagnostic::new("the file has no `packages` key")
                    .at(Place::file(shown))
                    .hint("put the list under `packages:`"));
            }
        }
        Ok(found.unwrap_or_default())
    }

    pub fn entries(&self, document: &Node, shown: &str) -> Result<Vec<Requirement>> {
        let Some(list) = document.get("packages").filter(|list| !list.is_null()) else {
            return Ok(Vec::new());
        };
        let malformed = |node: &Node| {
            Diagnostic::new("`packages` must be a list of entries")
                .at(Place::line(shown, node.position.line))
                .hint("write each like `- package: dbt-labs/dbt_utils`, with `version:` on the next line")
        };
        let entry = |node: &Node| match (node.to_json(), self.rendered(node, shown)?) {
            (Json::Object(written), Json::Object(rendered)) => {
                Requirement::new(written, rendered, Place::line(shown, node.position.line))
            }
            _ => Err(malformed(node)),
        };
        list.as_sequence().ok_or_else(|| malformed(list))?.iter().map(entry).collect()
    }

    /// The `name` of the project in `folder`.
    pub fn project_name(&self, folder: &Path, label: &str) -> Result<String> {
        let shown = format!("{label}/{PROJECT_FILE}");
        let project = read_yaml(&folder.join(PROJECT_FILE), &shown)?.ok_or_else(|| {
            Diagnostic::new(format!("`{label}` has no {PROJECT_FILE}"))
                .hint("check the path, or name a `subdirectory`")
        })?;
        let name = project.get("name").map(|name| self.rendered(name, &shown)).transpose()?;
        name.as_ref()
            .and_then(Json::as_str)
            .filter(|name| is_project_name(name))
            .map(str::to_owned)
            .ok_or_else(|| {
                Diagnostic::new(format!("{shown} has no valid `name`"))
                    .hint("use letters, digits and underscores")
            })
    }

    fn rendered(&self, node: &Node, shown: &str) -> Result<Json> {
        match &node.kind {
            Kind::Text(text) => value::to_json(&self.0.render_native(&Source::embedded(
                shown,
                node.position.line,
                &**text,
            ))?),
            Kind::Sequence(items) => items.iter().map(|item| self.rendered(item, shown)).collect(),
            Kind::Mapping(entries) => entries
                .iter()
                .map(|(key, entry)| Ok((key.to_string(), self.rendered(&entry.value, shown)?)))
                .collect(),
            _ => Ok(node.to_json()),
        }
    }
}

/// Errors quote nothing, since an address may hold a token.
pub(crate) fn read_yaml(path: &Path, shown: &str) -> Result<Option<Node>> {
    path.is_file().then(|| Ok(yaml::parse_secret(&fs_err::read_to_string(path)?, shown)?.root)).transpose()
}
