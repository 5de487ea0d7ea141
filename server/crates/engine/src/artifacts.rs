//! The files that a run leaves under `target/`, in dbt's formats.

use std::io::Write as _;
use std::path::Path;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize, Serializer};
use tidemark_diagnostic::{Context, Diagnostic, Result, secrets};
use tidemark_project::{DBT_VERSION, Json, Map, Runtime};
use tidemark_report::run::{NodeResult, Status};

use crate::Run;

pub const RUN_RESULTS: &str = "run_results.json";

/// The head of every artifact.
#[derive(Serialize)]
pub struct Metadata {
    dbt_schema_version: String,
    dbt_version: &'static str,
    generated_at: Moment,
    invocation_id: String,
    invocation_started_at: Moment,
    env: Map,
}

impl Metadata {
    /// `schema` is the artifact's name and version, such as `run-results/v6`.
    pub fn new(schema: &str, runtime: &Runtime) -> Self {
        Self {
            dbt_schema_version: format!("https://schemas.getdbt.com/dbt/{schema}.json"),
            dbt_version: DBT_VERSION,
            generated_at: Moment(Utc::now()),
            invocation_id: runtime.invocation_id.to_string(),
            invocation_started_at: Moment(runtime.started_at),
            env: tidemark_project::custom_environment(),
        }
    }
}

/// A time as dbt writes it.
pub struct Moment(pub DateTime<Utc>);

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

#[derive(Serialize)]
pub struct Timing {
    name: &'static str,
    started_at: Moment,
    completed_at: Moment,
}

impl Timing {
    pub fn of(result: &NodeResult) -> Vec<Self> {
        let (start, end) = (result.started_at, result.finished_at);
        let phase = |name, end| Self { name, started_at: Moment(start), completed_at: Moment(end) };
        // Compiling takes too little time to be told apart.
        if result.status == Status::Skipped {
            Vec::new()
        } else {
            vec![phase("compile", start), phase("execute", end)]
        }
    }
}

#[derive(Serialize)]
struct RunResults<'a> {
    metadata: Metadata,
    results: Vec<RunResult<'a>>,
    elapsed_time: f64,
    args: Map,
}

#[derive(Serialize)]
struct RunResult<'a> {
    status: Status,
    timing: Vec<Timing>,
    thread_id: String,
    execution_time: f64,
    adapter_response: Response<'a>,
    message: Option<String>,
    failures: Option<i64>,
    unique_id: &'a str,
    compiled: Option<bool>,
    compiled_code: Option<&'a str>,
    relation_name: Option<&'a str>,
    batch_results: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct Response<'a> {
    #[serde(rename = "_message", skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_affected: Option<i64>,
}

impl<'a> Response<'a> {
    fn of(result: &'a NodeResult) -> Self {
        let message = result.message.as_deref().filter(|_| result.status == Status::Success);
        // PostgreSQL's reply without its counts. A message in Tidemark's own words has no such code.
        let code = message.map(|reply| reply.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' '));
        let code = code.filter(|code| code.chars().all(|c| c.is_ascii_uppercase() || c == ' '));
        // dbt's driver counts -1 rows for a statement that has none.
        Self { message, code, rows_affected: result.rows.map(u64::cast_signed).or(code.map(|_| -1)) }
    }
}

impl<'a> From<&'a NodeResult> for RunResult<'a> {
    fn from(result: &'a NodeResult) -> Self {
        let has_code = matches!(result.kind.as_str(), "model" | "snapshot" | "test" | "analysis");
        let is_compiled = result.compiled_sql.is_some();
        let error = result.error.as_ref().filter(|_| result.failures.is_none() || result.message.is_none());
        Self {
            status: result.status,
            timing: Timing::of(result),
            thread_id: format!("Thread-{}", result.thread),
            execution_time: result.seconds(),
            adapter_response: Response::of(result),
            message: error.map(ToString::to_string).or_else(|| result.message.clone()),
            failures: result.failures,
            unique_id: &result.unique_id,
            compiled: (has_code || is_compiled).then_some(is_compiled),
            compiled_code: result.compiled_sql.as_deref(),
            relation_name: result.relation.as_deref(),
            batch_results: result.detail.as_ref().and_then(|detail| detail.get("batch_results")).cloned(),
        }
    }
}

pub(crate) fn result_json(result: &NodeResult) -> Json {
    serde_json::to_value(RunResult::from(result)).unwrap_or_default()
}

/// Writes `manifest.json`, with the code that the run compiled, and `run_results.json`.
pub fn write_all(run: &Run, results: &[NodeResult]) -> Result<()> {
    let (manifest, results) = rayon::join(|| write_manifest(run), || write_run_results(run, results));
    manifest.and(results)
}

pub fn write_manifest(run: &Run) -> Result<()> {
    let project = &run.engine().project;
    project.write_manifest(&project.settings().target_path, run.runtime(), &run.compiled())
}

fn write_run_results(run: &Run, results: &[NodeResult]) -> Result<()> {
    let runtime = run.runtime();
    let mut args = runtime.flags.other.clone();
    args.insert("which".into(), runtime.flags.which.clone().into());
    let artifact = RunResults {
        metadata: Metadata::new("run-results/v6", runtime),
        results: results.iter().map(RunResult::from).collect(),
        elapsed_time: (Utc::now() - runtime.started_at).as_seconds_f64(),
        args,
    };
    write_json(&run.engine().project.settings().target_path.join(RUN_RESULTS), &artifact)
}

/// Secrets are masked, and a reader never finds the file half written.
pub fn write_json(path: &Path, artifact: &impl Serialize) -> Result<()> {
    let json = secrets::masked_json(artifact).context(format!("cannot write {}", path.display()))?;
    let partial = path.with_extension(format!("{}.partial", uuid::Uuid::new_v4().simple()));
    create(&partial)?.write_all(json.as_bytes())?;
    Ok(fs_err::rename(partial, path)?)
}

/// Reading a small file costs far less than writing it again.
pub(crate) fn write_sql(path: &Path, sql: &str) -> Result<()> {
    let sql = secrets::mask(sql);
    match fs_err::read(path) {
        Ok(old) if old == sql.as_bytes() => return Ok(()),
        // Earlier versions, dbt's too, wrote a snapshot as the file `x.sql`, which is now its folder.
        // If that file stays, creating the new one says why.
        Err(error) if error.kind() == std::io::ErrorKind::NotADirectory => {
            drop(path.parent().map(fs_err::remove_file));
        }
        _ => {}
    }
    Ok(create(path)?.write_all(sql.as_bytes())?)
}

fn create(path: &Path) -> Result<fs_err::File> {
    let created = fs_err::File::create(path).or_else(|_| {
        fs_err::create_dir_all(path.parent().unwrap_or(path))?;
        fs_err::File::create(path)
    });
    created.map_err(|error| {
        Diagnostic::new(error).hint("make the folder writable, or name another with `--target-path`")
    })
}

/// What `retry` needs of an earlier invocation, Tidemark's or dbt's.
#[derive(Deserialize)]
pub struct EarlierRun {
    pub args: Map,
    results: Vec<EarlierResult>,
}

#[derive(Deserialize)]
struct EarlierResult {
    unique_id: String,
    status: String,
}

impl EarlierRun {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RUN_RESULTS);
        let bytes = fs_err::read(&path).map_err(|error| {
            Diagnostic::new(format!("there is no earlier run to retry: {error}"))
                .hint("run a command first, or name its target folder with `--state`")
        })?;
        serde_json::from_slice(&bytes).context(format!("cannot read {}", path.display()))
    }

    /// The unique ids of the nodes that failed or were skipped. Run hooks run again by themselves.
    pub fn unfinished(&self) -> Vec<&str> {
        let is_unfinished = |result: &&EarlierResult| {
            Status::parse(&result.status)
                .is_some_and(|status| status.is_failure() || status == Status::Skipped)
                && !result.unique_id.starts_with("operation.")
        };
        self.results.iter().filter(is_unfinished).map(|result| result.unique_id.as_str()).collect()
    }
}
