//! A local server that answers as the package hub does.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tidemark_tests::{Output, Process, Scratch};

pub struct Registry {
    pub address: String,
    replies: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    failures: Arc<Mutex<Vec<Failure>>>,
}

struct Failure {
    path: &'static str,
    status: &'static str,
    body: Vec<u8>,
}

impl Registry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            replies: Arc::default(),
            failures: Arc::default(),
        };
        let (replies, failures) = (registry.replies.clone(), registry.failures.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let path = head[0].split([' ', '?']).nth(1).unwrap();
                let reply = replies.lock().unwrap().get(path).cloned();
                let usual = reply.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
                let failure = failures.lock().unwrap().extract_if(.., |failure| failure.path == path).next();
                let (status, body) = failure.map_or(usual, |failure| (failure.status, failure.body));
                write!(
                    stream,
                    "HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                    body.len()
                )
                .unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        registry
    }

    /// Returns the file's address.
    pub fn put(&self, path: &str, body: impl Into<Vec<u8>>) -> String {
        self.replies.lock().unwrap().insert(path.to_owned(), body.into());
        format!("{}{path}", self.address)
    }

    /// Comes before the usual reply, after any earlier failures. Headers may follow the `status`.
    pub fn fail_once(&self, path: &'static str, status: &'static str, body: impl Into<Vec<u8>>) {
        self.failures.lock().unwrap().push(Failure { path, status, body: body.into() });
    }

    /// Changes the JSON at `/api/v1/<name>.json`.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let path = format!("/api/v1/{name}.json");
        let old = self.replies.lock().unwrap().get(&path).map(|body| serde_json::from_slice(body).unwrap());
        let mut document = old.unwrap_or_default();
        change(&mut document);
        self.put(&path, document.to_string());
    }

    /// Publishes `acme/<name>`, whose macro `version()` gives its version.
    pub fn publish(&self, name: &str, version: &str, packages: &Value) {
        let tarball = self.put(&format!("/{name}/tar.gz/{version}"), package_archive(name, version));
        self.edit(&format!("acme/{name}"), |package| {
            package["name"] = name.into();
            package["namespace"] = "acme".into();
            package["latest"] = version.into();
            package["assets"] = json!({"logo": "logos/placeholder.svg"});
            package["versions"][version] = json!({
                "id": format!("acme/{name}/{version}"), "name": name, "version": version,
                "published_at": "1970-01-01T00:00:00.000000+00:00", "packages": packages,
                "require_dbt_version": [">=1.2.0", "<2.0.0"], "works_with": [], "_source": {"type": "github"},
                "downloads": {"tarball": tarball, "format": "tgz", "sha1": ""},
            });
        });
    }

    pub fn run(&self, project: &Scratch, arguments: &str) -> Output {
        let mut command = project.command(arguments);
        command.env("DBT_PACKAGE_HUB_URL", &self.address).env("NO_PROXY", "127.0.0.1");
        Process::spawn(command.env("DBT_ENV_SECRET_TOKEN", "iris-7731")).wait()
    }
}

pub fn package_archive(name: &str, version: &str) -> Vec<u8> {
    archive(&[
        (&format!("repo-{version}/dbt_project.yml"), &format!("name: {name}")),
        (
            &format!("repo-{version}/macros/version.sql"),
            &format!("{{% macro version() %}}{version}{{% endmacro %}}"),
        ),
    ])
}

/// A file whose text is `-> target` becomes a symbolic link, and `=> target` a hard one. Names are not checked.
pub fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, text) in files {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let link = text.strip_prefix("-> ").or_else(|| text.strip_prefix("=> "));
        if let Some(target) = link {
            header.set_entry_type(if text.starts_with('-') {
                tar::EntryType::Symlink
            } else {
                tar::EntryType::Link
            });
            header.set_link_name(target).unwrap();
        }
        let body = if link.is_some() { "" } else { text };
        header.set_size(body.len() as u64);
        header.set_cksum();
        builder.append(&header, body.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

/// The version that an installed package's macro gives.
pub fn installed(project: &Scratch, name: &str) -> String {
    project
        .read(&format!("dbt_packages/{name}/macros/version.sql"))
        .split(['}', '{'])
        .nth(2)
        .unwrap()
        .to_owned()
}
