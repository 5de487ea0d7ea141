//! The project's health, from what runs and checks have recorded.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use tidemark_app::catalog::{Attention, Concern, Findings, Marks, SourceState};
use tidemark_app::links;
use tidemark_app::ui::{Tone, format};
use tidemark_diagnostic::Result;
use tidemark_engine::{Engine, compare, freshness};
use tidemark_project::NodeId;
use tidemark_report::compare::VerdictSummary;
use tidemark_report::freshness::{SourceFreshness, Standing};
use tidemark_report::run::Status;
use tidemark_report::runs::{NodeOutcome, RunState, RunSummary};
use tidemark_report::snapshot::Integrity;
use tidemark_store::Store;
use tidemark_store::runs::Scope;

use super::directory::{Directory, kind_of};
use super::judge::{Judge, LISTED, concern};

/// What the store knows. Empty if there is none yet.
#[derive(Default)]
pub struct Records {
    results: HashMap<String, NodeOutcome>,
    failed_runs: Vec<RunSummary>,
    sources: Vec<SourceFreshness>,
    verdicts: Vec<VerdictSummary>,
    snapshots: HashMap<String, Integrity>,
}

impl Records {
    pub fn read(engine: &Engine, scope: &Scope) -> Result<Self> {
        let mut records = Self::default();
        if let Some(store) = Store::open_existing(&engine.session())? {
            records.results = store.latest_results(scope, None)?;
            records.failed_runs = store.failed_runs(scope, 100)?;
            records.snapshots = store.snapshot_checks()?;
        }
        Ok(Self {
            sources: freshness::latest(engine)?,
            verdicts: compare::latest_verdicts(engine)?,
            ..records
        })
    }
}

/// The default knows nothing, as when the database is down.
#[derive(Default, PartialEq)]
pub struct Health {
    pub marks: Marks,
    pub findings: Option<Findings>,
    last: HashMap<NodeId, NodeOutcome>,
    sources: HashMap<NodeId, SourceState>,
    concerns: HashMap<NodeId, Vec<Concern>>,
}

impl Health {
    pub fn judge(directory: &Directory, records: &Records) -> Self {
        let project = &directory.project;
        let known = |(id, recorded): (&String, &NodeOutcome)| {
            let node = project.by_unique_id(id).filter(|node| kind_of(node.kind).is_run())?;
            Some((node.id, *recorded))
        };
        let last: HashMap<NodeId, NodeOutcome> = records.results.iter().filter_map(known).collect();
        let mut judge = Judge::new(project);
        // What a check found is listed under its own heading, and only for as long as it is so.
        let failures =
            records.failed_runs.iter().filter(|run| run.finding().is_none() || run.schedule.is_some());
        let groups = [
            ("Failed runs", failures.map(failed_run).collect()),
            ("Nodes that did not build", judge.builds(&last)),
            ("Failing tests", judge.tests(&last)),
            ("Stale sources", judge.sources(&records.sources)),
            ("Drifted tables", judge.verdicts(&records.verdicts)),
            ("Damaged snapshots", judge.snapshots(&records.snapshots)),
        ];
        let tests = || {
            last.iter()
                .filter(|(id, last)| project.node(**id).kind.is_test() && last.status != Status::Skipped)
        };
        let sources = |wanted: fn(Standing) -> bool| {
            records.sources.iter().filter(|source| wanted(source.standing)).count() as u64
        };
        let findings = Findings {
            attention: groups
                .into_iter()
                .filter_map(|(title, concerns)| attention(title, concerns))
                .collect(),
            has_history: !last.is_empty(),
            tests_run: tests().count() as u64,
            tests_passed: tests().filter(|(_, last)| last.status == Status::Pass).count() as u64,
            sources_with_limits: sources(|standing| standing != Standing::NoLimit),
            sources_fresh: sources(|standing| standing == Standing::Fresh),
        };
        let state = |source: &SourceFreshness| {
            let check = source.history.last();
            let (loaded_at, checked_at) =
                (check.and_then(|check| check.loaded_at), check.map(|check| check.checked_at));
            Some((
                project.by_unique_id(&source.unique_id)?.id,
                SourceState { standing: source.standing, loaded_at, checked_at },
            ))
        };
        Self {
            marks: directory.index.marks(judge.tones),
            findings: Some(findings),
            last,
            sources: records.sources.iter().filter_map(state).collect(),
            concerns: judge.concerns,
        }
    }

    pub fn freshness(&self, node: NodeId) -> Option<SourceState> {
        self.sources.get(&node).copied()
    }

    pub fn last(&self, node: NodeId) -> Option<NodeOutcome> {
        self.last.get(&node).copied()
    }

    pub fn concerns(&self, node: NodeId) -> Vec<Concern> {
        worst_first(self.concerns.get(&node).cloned().unwrap_or_default())
    }
}

fn worst_first(concerns: Vec<Concern>) -> Vec<Concern> {
    concerns.into_iter().sorted_by_key(|concern| Reverse(concern.tone)).take(LISTED).collect()
}

fn attention(title: &str, concerns: Vec<Concern>) -> Option<Attention> {
    (!concerns.is_empty()).then(|| Attention {
        title: title.to_owned(),
        total: concerns.len(),
        first: worst_first(concerns),
    })
}

fn failed_run(run: &RunSummary) -> Concern {
    let text = match run.tally.failed {
        _ if run.state == RunState::Interrupted => "was interrupted".to_owned(),
        0 => "failed".to_owned(),
        failed => format!("failed on {}", format::plural(failed, "node")),
    };
    concern(
        Tone::Bad,
        format!("tidemark {}", run.command),
        text,
        links::run(run.id),
        run.finished_at.unwrap_or(run.queued_at),
    )
}
