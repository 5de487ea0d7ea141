//! Builds models.

mod audit;
mod clone;
mod contract;
mod existing;
pub(crate) mod incremental;
pub(crate) mod indexes;
mod materialized_view;
mod memo;
pub(crate) mod microbatch;
pub(crate) mod overrides;
pub(crate) mod pointer;
mod refill;
mod settings;
mod table;
mod view;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::{Ident, RelationKind};

use self::audit::Audit;
pub(crate) use self::clone::clone;
use self::incremental::{Incremental, Strategy};
pub(crate) use self::memo::{Memo, deployment};
use crate::{Job, Outcome};

const BUILT_IN: [&str; 5] = ["view", "table", "incremental", "materialized_view", "ephemeral"];

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome> {
    let outcome = materialize(job)?;
    pointer::build(job).map(|()| outcome)
}

fn materialize(job: &Job<'_>) -> Result<Outcome> {
    if job.node.file.path.to_lowercase().ends_with(".py") {
        return Err(Diagnostic::new("PostgreSQL cannot run Python models").hint("write the model in SQL"));
    }
    if let Some(materialization) = overrides::materialization(job) {
        return overrides::materialize(job, &materialization);
    }
    match job.node.config.materialized() {
        "view" => job.write(|| view::build(job, &job.compile()?)),
        "materialized_view" => {
            settings::refuse_layout(job)?;
            job.write(|| materialized_view::build(job, &job.compile()?))
        }
        "table" => {
            let (layout, audit) = (job.layout()?, Audit::of(job)?);
            audit.write(crate::Stages::default(), || table::build(job, &layout, &audit))
        }
        "incremental" => match Incremental::of(job.node) {
            settings if settings.strategy == Strategy::Microbatch => microbatch::run(job, &settings),
            settings => incremental::run(job, &settings),
        },
        unknown => Err(Diagnostic::new(format!("there is no materialization called `{unknown}`"))
            .hint(format!("use one of {}, or define it in a macro file", BUILT_IN.join(", ")))
            .suggest(unknown, BUILT_IN)),
    }
}

/// Replaces the job's relation with a plain table or view of `query`, in the open transaction.
pub(crate) fn replace_with_query(job: &Job<'_>, kind: RelationKind, query: &str) -> Result<Outcome> {
    job.spare_snapshot()?;
    let keyword = kind.keyword();
    let rows = job.swap()?.replace(&job.relation(), |name| {
        job.session.execute(&format!("create {keyword} {name} as (\n{query}\n)"))
    })?;
    Ok(if kind == RelationKind::View { view::created() } else { table::created(rows) })
}

/// The column that `written` names, unless it is an expression.
pub(crate) fn column_named(written: &str) -> Option<Ident> {
    let written = written.trim();
    let is_name = match written.strip_circumfix('"', '"') {
        Some(inside) => !inside.replace("\"\"", "").contains('"'),
        None => written.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$'),
    };
    is_name.then(|| Ident::from_sql(written))
}

pub(crate) fn run_sql_header(job: &Job<'_>) -> Result<()> {
    match job.node.config.str("sql_header").filter(|header| !header.trim().is_empty()) {
        Some(header) => job.session.batch(header).map(drop).map_err(|error| error.note("in `sql_header`")),
        None => Ok(()),
    }
}
