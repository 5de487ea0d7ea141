//! Distributed tables, on the Citus cluster whose coordinator `TIDEMARK_TEST_CITUS_URL` names.
//!
//! The database in the URL must know the cluster's workers. Each test makes a database of its own on
//! every node, so the URL's user must be a superuser on all of them.

#![cfg(test)]

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::{Value, json};
use tidemark_tests::{Case, Database, FileContent, Postgres, Scratch, case_files, repository};
use url::Url;

/// For each story, its nodes' config paths and distribution columns. Seeds are reference tables.
const STORIES: [(&str, &[(&str, &str)]); 5] = [
    (
        "energy_medallion",
        &[
            ("models.marts.usage.fct_readings", "reading_id"),
            ("models.marts.usage.fct_monthly", "month"),
            ("models.marts.dim_homes", "home_id"),
            ("snapshots", "id"),
        ],
    ),
    ("gym_members_hard_deletes", &[("snapshots", "card_no")]),
    (
        "library_loans_history",
        &[
            ("snapshots.member_history", "member_id"),
            ("snapshots.loan_history", "loan_id"),
            ("models", "loan_id"),
        ],
    ),
    ("repair_tickets_lookback", &[("models", "ticket_id")]),
    ("vendor_grades_yaml_snapshot", &[("snapshots", "vendor_id"), ("models", "delivered_on")]),
];

fn main() -> ExitCode {
    let url = std::env::var("TIDEMARK_TEST_CITUS_URL").ok().filter(|url| !url.is_empty());
    let own = case_files(&repository().join("tests/citus")).into_iter().map(|path| (path, &[][..]));
    let stories = STORIES
        .map(|(name, columns)| (repository().join(format!("tests/cases/stories/{name}.yml")), columns));
    let trials = own.chain(stories).map(|(path, columns)| {
        let (name, cluster) = (path.file_stem().unwrap().to_string_lossy().into_owned(), url.clone());
        Trial::test(name, move || play(&cluster.unwrap(), &path, columns)).with_ignored_flag(url.is_none())
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn play(url: &str, path: &Path, columns: &[(&str, &str)]) -> Result<(), Failed> {
    let (database, _workers) = distributed_database(&Url::parse(url)?);
    let project = Scratch::in_database(database, &[]);
    let mut case = Case::read(path)?;
    if !columns.is_empty() {
        let written = match case.files.remove("dbt_project.yml") {
            Some(FileContent::Text(text)) => text,
            _ => project.read("dbt_project.yml"),
        };
        project.write(
            "dbt_project.yml",
            serde_yaml::to_string(&distribute(serde_yaml::from_str(&written)?, columns))?,
        );
    }
    case.play(&project)?;
    if !columns.is_empty() {
        let is_distributed = "select count(*) >= 1 from pg_dist_partition where partmethod = 'h'";
        project.assert_rows(is_distributed, json!([[true]]));
    }
    Ok(())
}

fn distribute(mut settings: Value, columns: &[(&str, &str)]) -> Value {
    settings["seeds"]["shop"]["+meta"] = json!({"tidemark": {"reference_table": true}});
    for (path, column) in columns {
        let (kind, folders) = path.split_once('.').unwrap_or((path, ""));
        let folders = folders.split_terminator('.');
        let node = folders.fold(&mut settings[kind]["shop"], |level, folder| &mut level[folder]);
        node["+meta"] = json!({"tidemark": {"distributed_by": column}});
    }
    settings
}

/// A new database on the coordinator, and its counterparts on the workers.
fn distributed_database(url: &Url) -> (Database, Vec<Database>) {
    let coordinator = Postgres {
        host: url.host_str().unwrap().to_owned(),
        port: url.port().unwrap_or(5432),
        user: url.username().to_owned(),
        password: url.password().unwrap_or("unused").to_owned(),
    };
    let nodes = coordinator
        .connect(url.path().trim_start_matches('/'))
        .rows("select nodename, nodeport from pg_dist_node where groupid <> 0 and noderole = 'primary'");
    let database = Database::create(&coordinator);
    let session = database.connect();
    session.sql("create extension citus");
    session.sql(&format!("select citus_set_coordinator_host('{}', {})", coordinator.host, coordinator.port));
    let workers = nodes.iter().map(|node| {
        let (host, port) = (node[0].as_str().unwrap(), u16::try_from(node[1].as_u64().unwrap()).unwrap());
        let worker = Database::create_named(
            &Postgres { host: host.to_owned(), port, ..coordinator.clone() },
            &database.name,
        );
        worker.connect().sql("create extension citus");
        session.sql(&format!("select citus_add_node('{host}', {port})"));
        worker
    });
    let workers = workers.collect();
    (database, workers)
}
