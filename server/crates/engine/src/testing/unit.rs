//! A unit test: a model's SQL over fixed rows, held against the rows expected.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write as _;
use std::sync::Arc;

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{FixtureRows, Given, Json, Node, NodeId, NodeKind, Reference, UnitTest};
use tidemark_report::run::Status;
use tidemark_warehouse::{Column, Field, Isolation, Rows};

use super::{fixture, passed};
use crate::job::without_terminator;
use crate::{Job, Outcome, Rendering, relation_named, relation_of};

const MOST_ROWS_SHOWN: usize = 30;

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome> {
    let Some(test) = job.node.unit_test() else { return Ok(Outcome::skipped()) };
    // Whatever the model's macros write while it is rendered is undone.
    let differences = job.session.rehearse(Isolation::ReadCommitted, || {
        let actual = model_over_fixtures(job, test)?;
        Ok(differences(&both_sides(job, test, &actual)?))
    })?;
    let Some(differences) = differences else { return Ok(passed()) };
    let error = Diagnostic::new(format!("the model's rows are not those expected\n{differences}"));
    let message = Some("actual differs from expected".into());
    Ok(Outcome { message, failures: Some(1), ..Outcome::default() }.with_error(Status::Fail, error))
}

fn model_over_fixtures(job: &Job<'_>, test: &UnitTest) -> Result<String> {
    let model = job.project().node(test.model);
    let mut runtime = job.runtime(&Rendering::default())?;
    let mut overrides = test.overrides.clone().unwrap_or_default();
    overrides.macros.entry("is_incremental").or_insert(false.into());
    runtime.overrides = Some(Arc::new(overrides));

    let mut fixtures: HashMap<NodeId, String> = HashMap::new();
    for given in &test.given {
        fixtures.insert(given.node, given_rows(job, given)?);
    }
    let usual = runtime.references.take();
    runtime.references = Some(Arc::new(move |input| match fixtures.get(&input.id) {
        Some(query) => Ok(Reference { query: Some(query.clone()), ..Reference::default() }),
        None if input.kind == NodeKind::Function => {
            usual.as_ref().map_or_else(|| Ok(Reference::default()), |usual| usual(input))
        }
        None => Err(Diagnostic::new(format!("the unit test gives no rows for `{}`", input.label()))
            .hint("add it under `given`; `rows: []` will do")),
    }));
    Ok(without_terminator(&job.project().compile(model, &runtime)?.sql).to_owned())
}

fn given_rows(job: &Job<'_>, given: &Given) -> Result<String> {
    let input = job.project().node(given.node);
    match &given.fixture.rows {
        FixtureRows::Sql(sql) => job.render(sql),
        FixtureRows::Rows(rows) => fixture::select_rows(rows, &input_columns(job, input)?, &given.input),
    }
}

fn input_columns(job: &Job<'_>, input: &Node) -> Result<Vec<Column>> {
    if input.is_ephemeral() {
        return job.session.describe(&job.for_node(input).compile()?);
    }
    let deferred = job.options().defer.as_ref().and_then(|defer| defer.state.relation(input));
    for relation in [Some(relation_of(input)), deferred.as_ref().map(relation_named)].iter().flatten() {
        let columns = job.session.columns(relation)?;
        if !columns.is_empty() {
            return Ok(columns);
        }
    }
    Err(Diagnostic::new(format!("the types of `{}` are unknown, since it has not been built", input.label()))
        .hint(format!(
            "build it first, if need be with `run --empty --select {}`, or use `format: sql`",
            input.name
        )))
}

/// One union, so that both sides take the same types. The first column says which side a row is of.
fn both_sides(job: &Job<'_>, test: &UnitTest, actual: &str) -> Result<Rows> {
    let mut columns = job.session.describe(actual)?;
    let expected = match &test.expect.rows {
        FixtureRows::Sql(sql) => sql.clone(),
        FixtureRows::Rows(rows) => {
            if !rows.is_empty() {
                columns = fixture::named_columns(rows, &columns, "the model")?;
            }
            fixture::select_rows(rows, &columns, "the model")?
        }
    };
    // `24 hours` equals `1 day`, but is not spelt like it.
    let selected = |Column { name, data_type, .. }: &Column| match data_type.as_str() {
        "interval" => format!(", justify_interval({name}) as {name}"),
        _ => format!(", {name}"),
    };
    let names: String = columns.iter().map(selected).collect();
    job.session.query(&format!(
        "select true{names} from (\n{actual}\n) actual\nunion all\nselect false{names} from (\n{expected}\n) expected"
    ))
}

/// The rows that are on one side more often than on the other, as a table.
fn differences(sides: &Rows) -> Option<String> {
    let mut surplus: BTreeMap<Vec<String>, isize> = BTreeMap::new();
    for (at, row) in sides.rows.iter().enumerate() {
        let cells =
            row.iter().zip(&sides.fields).skip(1).map(|(cell, field)| canonical(cell.as_deref(), field));
        *surplus.entry(cells.collect()).or_default() += if sides.is_true(at, 0) { 1 } else { -1 };
    }
    let differing = surplus.iter().flat_map(|(row, count)| {
        std::iter::repeat_n((if *count > 0 { "  actual" } else { "expected" }, row), count.unsigned_abs())
    });
    let differing = differing.collect_vec();
    let mut table = format!("           {}", sides.names().iter().skip(1).join(" | "));
    for (side, row) in differing.iter().take(MOST_ROWS_SHOWN) {
        let _ = write!(table, "\n{side}:  {}", row.join(" | "));
    }
    if differing.len() > MOST_ROWS_SHOWN {
        let _ = write!(table, "\nand {} more", differing.len() - MOST_ROWS_SHOWN);
    }
    (!differing.is_empty()).then_some(table)
}

/// One spelling for values that are equal.
fn canonical(cell: Option<&str>, field: &Field) -> String {
    let Some(text) = cell else { return "NULL".into() };
    match field.type_name() {
        "numeric" if text.contains('.') => text.trim_end_matches('0').trim_end_matches('.').into(),
        "json" => serde_json::from_str::<Json>(text).map_or(text.into(), |mut json| {
            json.sort_all_objects();
            json.to_string()
        }),
        "text" => format!("{text:?}"),
        _ if text == "NULL" => format!("{text:?}"),
        _ => text.into(),
    }
}
