//! A dbt project in a temporary folder, with a database of its own.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Connection, Database, Output, Postgres, Process, Server, tidemark, wait_until};

/// The project `shop`, with the targets `dev` (schema `dev`) and `prod` (schema `analytics`).
///
/// It dereferences to a [`Connection`], for `sql`, `rows`, `value` and `assert_rows`.
pub struct Scratch {
    connection: Connection,
    pub database: Database,
    folder: TempDir,
}

impl Scratch {
    /// A project with `files`, as `(path, text)`, on the server that the environment names.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::in_database(Database::create(&Postgres::from_env()), files)
    }

    pub fn in_database(database: Database, files: &[(&str, &str)]) -> Self {
        let scratch = Self { connection: database.connect(), database, folder: TempDir::new().unwrap() };
        scratch.write("dbt_project.yml", "name: shop\nprofile: shop\nversion: '1.0'\n");
        scratch.write_profile(&scratch.database.server);
        for (path, text) in files {
            scratch.write(path, text);
        }
        scratch
    }

    /// Points `profiles.yml` at this project's database through `login`, which may be another role.
    pub fn write_profile(&self, login: &Postgres) {
        let Postgres { host, port, user, password } = login;
        let output = |schema| {
            json!({
                "type": "postgres", "host": host, "port": port, "user": user, "password": password,
                "dbname": self.database.name, "schema": schema, "threads": 4,
            })
        };
        let outputs = json!({"dev": output("dev"), "prod": output("analytics")});
        let profiles = json!({"shop": {"target": "dev", "outputs": outputs}});
        self.write("profiles.yml", serde_yaml::to_string(&profiles).unwrap());
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, content).unwrap();
    }

    pub fn remove(&self, relative: &str) {
        fs_err::remove_file(self.path(relative)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// `tidemark ARGUMENTS` in this project, to be adjusted and given to [`Process::spawn`].
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = tidemark(arguments);
        command.current_dir(self.root()).env("DBT_PROFILES_DIR", self.root());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Process {
        Process::spawn(&mut self.command(arguments))
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        self.try_run(arguments).succeeds()
    }

    #[track_caller]
    pub fn try_run(&self, arguments: &str) -> Output {
        self.spawn(arguments).wait()
    }

    /// Starts `tidemark serve` on a free port.
    #[track_caller]
    pub fn serve(&self) -> Server {
        Server::start(&mut self.command("serve --port 0"))
    }

    /// Replaces the connection, after the server was restarted.
    pub fn reconnect(&mut self) {
        self.connection = self.database.connect();
    }

    /// Waits until `sessions` sessions on this database wait for a lock. With a lock held by the test,
    /// that stops a command at a known point.
    #[track_caller]
    pub fn wait_for_blocked(&self, sessions: u64) {
        let blocked = "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
        wait_until("sessions to wait for a lock", || self.value(blocked).as_u64() >= Some(sessions));
    }
}

impl Deref for Scratch {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}
