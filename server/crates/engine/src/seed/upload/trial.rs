//! Runs a seed's tests on rows that are not yet in its table.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::grid::Grid;
use tidemark_report::run::Status;
use tidemark_report::seed::TestTrial;
use tidemark_warehouse::{Relation, sqlstate};

use crate::{Job, Rendering, operation, testing};

const FAILING_ROWS: u64 = 10;

/// Failures first.
pub(super) fn run_tests(job: &Job<'_>, staged: &Relation) -> Vec<TestTrial> {
    let (project, seed) = (job.project(), job.node.id);
    let below = project.graph().descendants([seed], None);
    let trial = |test: &Node| {
        let mut trial = TestTrial {
            unique_id: test.unique_id.clone(),
            name: test.name.clone(),
            rule: rule_of(project, test).unwrap_or_else(|| format!("`{}`", test.name)),
            status: Status::Skipped,
            message: None,
            failing_rows: Grid::default(),
        };
        let others = || test.depends_on.iter().filter(|parent| **parent != seed);
        let is_own = test.generic_test().map_or(others().count() == 0, |test| test.attached_to == Some(seed));
        if others().any(|parent| below.contains(parent)) && is_own {
            trial.message =
                Some("It reads a model that is built from this seed, so it runs after the build.".into());
            return trial;
        }
        match job.session.attempt(|| judge(&job.for_node(test), job, staged, &mut trial)) {
            Ok(()) => {}
            Err(error) if error.has_code(sqlstate::UNDEFINED_TABLE) && others().count() > 0 => {
                trial.message = Some(format!("It cannot run yet: {}.", error.message));
            }
            Err(error) => (trial.status, trial.message) = (Status::Error, Some(error.message)),
        }
        // Another node's test may fail for reasons of that node's own.
        if !is_own && trial.status.is_failure() {
            trial.status = Status::Warn;
        }
        trial
    };
    let mut trials: Vec<_> =
        project.tests_of(seed).filter(|test| test.kind == NodeKind::Test).map(trial).collect();
    trials.sort_by_key(|trial| (!trial.status.is_failure(), trial.status == Status::Pass));
    trials
}

fn rule_of(project: &Project, test: &Node) -> Option<String> {
    let generic = test.generic_test().filter(|generic| generic.namespace.is_none())?;
    let (column, owner) = (generic.column_name.as_deref()?, project.node(generic.attached_to?));
    let subject = format!("`{column}` of {}", owner.label());
    Some(match generic.name.as_str() {
        "unique" => format!("No {subject} appears twice"),
        "not_null" => format!("No {subject} is empty"),
        "accepted_values" => format!("Every {subject} is one of the accepted values"),
        "relationships" => {
            let other = test
                .depends_on
                .iter()
                .find(|parent| **parent != owner.id)
                .map_or(owner, |id| project.node(*id));
            format!("Every {subject} is found in {}", other.label())
        }
        _ => return None,
    })
}

fn judge(job: &Job<'_>, seed: &Job<'_>, staged: &Relation, trial: &mut TestTrial) -> Result<()> {
    let mut runtime = job.runtime(&Rendering::default())?;
    seed.redirect(&mut runtime, staged);
    let rows = testing::failing_rows(job.node, &job.compile_in(&runtime)?);
    let outcome = testing::evaluate(job, &rows)?;
    if outcome.status != Status::Pass {
        let sample = operation::first_rows(&job.session, &rows, Some(FAILING_ROWS))?;
        trial.failing_rows =
            Grid { columns: sample.names(), rows: sample.rows.into_iter().unique().collect() };
    }
    trial.status = outcome.status;
    trial.message =
        outcome.failures.filter(|count| *count != 0).map(|count| format!("Exceptions found: {count}."));
    Ok(())
}
