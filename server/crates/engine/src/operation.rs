//! Work that builds no table: macros run by name, and queries to look at.

use chrono::Utc;
use tidemark_diagnostic::Result;
use tidemark_project::Map;
use tidemark_report::run::{Event, NodeResult, PlannedNode, Status};
use tidemark_template::value;
use tidemark_warehouse::{Isolation, Rows, Session};

use crate::{Rendering, Run, job};

/// Calls `name` or `package.name`. Only the queries that it makes are run, not its text.
pub fn call_macro(run: &Run, name: &str, arguments: &Map) -> NodeResult {
    report(run, name, || {
        let runtime = job::runtime(run, &run.engine().session(), None, &Rendering::default());
        let named =
            arguments.iter().map(|(name, argument)| (name.clone(), value::from_json(argument))).collect();
        run.engine().project.call_macro(None, name, Vec::new(), named, &runtime).map(drop)
    })
}

pub fn run_sql(run: &Run, text: &str) -> NodeResult {
    let session = run.engine().session();
    report(run, "inline_query", || session.batch(&render(run, &session, text)?).map(drop))
}

fn report(run: &Run, name: &str, work: impl FnOnce() -> Result<()>) -> NodeResult {
    let package =
        if name.contains('.') { String::new() } else { format!("{}.", run.engine().project.name()) };
    let (unique_id, name, kind) = (format!("macro.{package}{name}"), name.to_owned(), "macro".to_owned());
    let planned = PlannedNode {
        unique_id: unique_id.clone(),
        name: name.clone(),
        kind: kind.clone(),
        waits_for: vec![],
    };
    let started_at = Utc::now();
    run.emit(&Event::Planned(vec![planned]));
    run.emit(&Event::NodeStarted { unique_id: unique_id.clone(), thread: 1, at: started_at });
    let error = work().err();
    let result = NodeResult {
        unique_id,
        name,
        kind,
        status: if error.is_some() { Status::Error } else { Status::Success },
        started_at,
        finished_at: Utc::now(),
        thread: 1,
        message: None,
        rows: None,
        failures: Some(error.is_some().into()),
        error,
        compiled_sql: None,
        relation: None,
        detail: None,
    };
    run.emit(&Event::NodeFinished(Box::new(result.clone())));
    result
}

/// Renders text that belongs to no node.
pub fn render(run: &Run, session: &Session, text: &str) -> Result<String> {
    run.engine().project.render(None, text, &job::runtime(run, session, None, &Rendering::default()))
}

/// The first rows of a query. Nothing that it writes is kept.
pub fn first_rows(session: &Session, query: &str, limit: Option<u64>) -> Result<Rows> {
    let query = job::without_terminator(query);
    let limit = limit.map_or("all".into(), |limit| limit.to_string());
    let is_plan = query.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("explain"));
    let sql =
        if is_plan { query.to_owned() } else { format!("select * from (\n{query}\n) shown limit {limit}") };
    session.rehearse(Isolation::ReadCommitted, || session.table(&sql))
}
