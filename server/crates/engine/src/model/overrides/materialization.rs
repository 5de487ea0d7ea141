//! Runs a materialization that is written in Jinja.

use std::sync::Arc;

use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Args, Macro, Renderer, Value, value};

use super::runtime_with;
use super::script::Script;
use crate::{Job, Outcome, Stages};

/// The macro runs the node's hooks and grants itself, and may commit as it goes.
pub(crate) fn materialize(job: &Job<'_>, materialization: &Macro) -> Result<Outcome> {
    job.write_with(Stages { compile: true, ..Stages::BARE }, || {
        job.spare_snapshot()?;
        let script = Arc::new(Script::start(job)?);
        let main = run(job, materialization, Some(script.clone()));
        script.resume()?;
        let response = main?.and_then(|main| main.get_attr("response").ok());
        script.finish()?;
        job.note_built();
        let field = |name| response.as_ref()?.get_attr(name).ok();
        let message = field("_message").and_then(|text| text.as_str().map(str::to_owned));
        let rows = field("rows_affected").and_then(|rows| u64::try_from(rows.as_i64()?).ok());
        Ok(Outcome::success(message.unwrap_or_else(|| "OK".into()), rows))
    })
}

/// The first row that a materialization which builds nothing fetches in its `main` statement.
pub(crate) fn first_row(job: &Job<'_>, materialization: &Macro) -> Result<Value> {
    let row = |main: Value| value::items(&value::attribute(&main, "data")?).ok()?.into_iter().next();
    run(job, materialization, None)?.and_then(row).ok_or_else(|| {
        Diagnostic::new(format!("`{}` fetched no row", materialization.name()))
            .hint("run its query in `statement('main', fetch_result=true)`")
    })
}

/// Returns the result of its `main` statement.
fn run(job: &Job<'_>, materialization: &Macro, script: Option<Arc<Script>>) -> Result<Option<Value>> {
    let (sql, config) = (job.compile()?, &job.node.config);
    let names = [
        ("sql", json!(&*sql)),
        ("compiled_code", json!(&*sql)),
        ("pre_hooks", json!(config.pre_hooks())),
        ("post_hooks", json!(config.post_hooks())),
    ];
    let mut runtime = runtime_with(job, names)?;
    if let Some(script) = script {
        runtime.database = Some(script);
    }
    let renderer = job.project().renderer(Some(job.node), &runtime);
    let ended = renderer.call(materialization, Args::default());
    if let Some(statement) = renderer.result(Renderer::WRITTEN) {
        job.record_statement(statement.as_str().unwrap_or_default())?;
    }
    ended.map(|_| renderer.result("main"))
}
