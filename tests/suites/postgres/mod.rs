//! Servers, databases and roles that are not set up as a fresh installation is.

mod settings;
mod tls;

use std::path::PathBuf;

use tempfile::TempDir;
use tidemark_sandbox::{Sandbox, Shutdown};
use tidemark_tests::{Database, Postgres, Scratch};

/// A project on a server of its own, where it logs in as `builder`, who owns the database and no more.
struct Private {
    project: Scratch,
    sandbox: Sandbox,
    _folder: TempDir,
}

impl Private {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let sandbox = Sandbox::start(folder.path()).unwrap();
        let project = Scratch::in_database(Database::create(&Postgres::of(&sandbox)), files);
        project.sql(&format!(
            "create role builder login password 'opensesame'; alter database {} owner to builder",
            project.database.name
        ));
        let login =
            Postgres { user: "builder".into(), password: "opensesame".into(), ..Postgres::of(&sandbox) };
        project.write_profile(&login);
        Self { project, sandbox, _folder: folder }
    }

    fn data_folder(&self) -> PathBuf {
        self.project.value("show data_directory").as_str().unwrap().into()
    }

    /// Restarts the server with `settings`.
    fn configure(&mut self, settings: &[&str]) {
        for setting in settings {
            self.project.sql(&format!("alter system set {setting}"));
        }
        self.sandbox.restart(Shutdown::Clean).unwrap();
        self.project.reconnect();
    }
}
