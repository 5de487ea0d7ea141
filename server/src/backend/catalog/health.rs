//! Judges every node from what runs and checks have recorded.

use std::cmp::Reverse;
use std::collections::HashMap;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use tidemark_app::catalog::{Attention, Concern, Findings, Marks, Outcome, SourceState};
use tidemark_app::links;
use tidemark_app::ui::{Tone, format};
use tidemark_diagnostic::Result;
use tidemark_engine::{Engine, compare, freshness, relation_of};
use tidemark_project::{Node, NodeId, NodeKind, Project};
use tidemark_report::compare::VerdictSummary;
use tidemark_report::freshness::{SourceFreshness, Standing};
use tidemark_report::run::Status;
use tidemark_report::runs::{NodeOutcome, RunState, RunSummary};
use tidemark_report::snapshot::Integrity;
use tidemark_store::Store;
use tidemark_store::runs::Scope;

use super::directory::{Directory, kind_of};

/// How many of each kind of trouble the overview lists, and how many concerns a node's page does.
const LISTED: usize = 6;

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
            records.results = store.latest_results(scope)?;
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

/// Leaves out the message, which may quote row data.
pub fn outcome(recorded: &NodeOutcome) -> Outcome {
    let NodeOutcome { run_id, status, at, seconds, rows, failures, .. } = *recorded;
    Outcome { run_id, status, at, seconds, rows, failures }
}

/// The default knows nothing, as when the database is down.
#[derive(Default, PartialEq)]
pub struct Health {
    pub marks: Marks,
    pub findings: Option<Findings>,
    last: HashMap<NodeId, Outcome>,
    sources: HashMap<NodeId, SourceState>,
    concerns: HashMap<NodeId, Vec<Concern>>,
}

impl Health {
    pub fn judge(directory: &Directory, records: &Records) -> Self {
        let project = &directory.project;
        let known = |(id, recorded): (&String, &NodeOutcome)| {
            let node = project.by_unique_id(id).filter(|node| kind_of(node.kind).is_run())?;
            Some((node.id, outcome(recorded)))
        };
        let last: HashMap<NodeId, Outcome> = records.results.iter().filter_map(known).collect();
        let mut judge =
            Judge { project, tones: vec![Tone::Unknown; project.nodes().len()], concerns: HashMap::new() };
        let groups = [
            ("Failed runs", records.failed_runs.iter().map(failed_run).collect()),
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

    pub fn last(&self, node: NodeId) -> Option<Outcome> {
        self.last.get(&node).cloned()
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

fn concern(tone: Tone, subject: String, text: String, href: String, at: DateTime<Utc>) -> Concern {
    Concern { tone, subject, text, href, at: Some(at) }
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

/// Each method marks nodes and returns what the overview should list.
struct Judge<'a> {
    project: &'a Project,
    tones: Vec<Tone>,
    concerns: HashMap<NodeId, Vec<Concern>>,
}

impl Judge<'_> {
    fn raise(&mut self, node: NodeId, tone: Tone) {
        self.tones[node.0] = self.tones[node.0].max(tone);
    }

    fn note(&mut self, node: NodeId, concern: &Concern) {
        self.raise(node, concern.tone);
        self.concerns.entry(node).or_default().push(concern.clone());
    }

    fn builds(&mut self, last: &HashMap<NodeId, Outcome>) -> Vec<Concern> {
        let mut failed = Vec::new();
        for node in self.project.nodes().iter().filter(|node| !node.kind.is_test()) {
            let Some(last) = last.get(&node.id) else { continue };
            let about = |tone, text: &str| {
                concern(tone, node.label(), text.to_owned(), links::run(last.run_id), last.at)
            };
            if last.status.is_failure() {
                let concern = about(Tone::Bad, "failed in its last run");
                self.note(node.id, &concern);
                failed.push(concern);
            } else if last.status == Status::Skipped {
                self.note(node.id, &about(Tone::Warn, "was skipped in its last run"));
            } else {
                self.raise(node.id, last.tone());
            }
        }
        failed
    }

    fn tests(&mut self, last: &HashMap<NodeId, Outcome>) -> Vec<Concern> {
        let mut failing = Vec::new();
        for test in self.project.nodes().iter().filter(|node| node.kind.is_test()) {
            let Some(last) = last.get(&test.id) else { continue };
            self.raise(test.id, last.tone());
            if last.tone() < Tone::Warn {
                continue;
            }
            let text = match (last.status, last.failures.filter(|failures| *failures != 0)) {
                (Status::Error, _) => "could not be run".to_owned(),
                (Status::Warn, Some(rows)) => format!("warns of {}", format::plural(rows, "row")),
                (_, Some(rows)) => format!("fails on {}", format::plural(rows, "row")),
                (_, None) => last.label().to_lowercase(),
            };
            let href = match last.status {
                Status::Fail | Status::Warn if test.kind == NodeKind::Test => {
                    links::node_tab(&test.unique_id, "data")
                }
                _ => links::run(last.run_id),
            };
            let concern = concern(last.tone(), self.test_title(test), text, href, last.at);
            let attached = test.generic_test().and_then(|generic| generic.attached_to);
            for tested in attached.as_ref().map_or(test.depends_on.as_slice(), std::slice::from_ref) {
                self.note(*tested, &concern);
            }
            failing.push(concern);
        }
        failing
    }

    /// `unique on orders.id` rather than `unique_orders_id`.
    fn test_title(&self, test: &Node) -> String {
        let Some((generic, tested)) =
            test.generic_test().and_then(|generic| Some((generic, generic.attached_to?)))
        else {
            return test.name.clone();
        };
        let place = [Some(self.project.node(tested).label()), generic.column_name.clone()];
        format!("{} on {}", generic.name, place.into_iter().flatten().join("."))
    }

    fn sources(&mut self, sources: &[SourceFreshness]) -> Vec<Concern> {
        let mut troubled = Vec::new();
        for source in sources {
            let (Some(node), Some(check)) =
                (self.project.by_unique_id(&source.unique_id), source.history.last())
            else {
                continue;
            };
            let (tone, state) = match source.standing {
                Standing::Broken => (Tone::Bad, "cannot be read"),
                Standing::Stale => (Tone::Bad, "is stale"),
                Standing::Late => (Tone::Warn, "is late"),
                Standing::Fresh => {
                    self.raise(node.id, Tone::Good);
                    continue;
                }
                Standing::CheckOutdated | Standing::NeverChecked | Standing::NoLimit => continue,
            };
            let age =
                check.loaded_at.map(|loaded_at| format::age((check.checked_at - loaded_at).num_seconds()));
            let text =
                age.map_or_else(|| state.to_owned(), |age| format!("{state}: its newest row was {age} old"));
            let own = concern(tone, source.name.clone(), text, "/freshness".to_owned(), check.checked_at);
            self.note(node.id, &own);
            if tone == Tone::Bad {
                self.warn_below(
                    node.id,
                    &Concern { tone: Tone::Warn, text: format!("is upstream and {state}"), ..own.clone() },
                );
            }
            troubled.push(own);
        }
        troubled
    }

    /// Stops at a node that already has as many concerns as are shown, so many stale sources cost little.
    fn warn_below(&mut self, source: NodeId, concern: &Concern) {
        let mut waiting = vec![source];
        while let Some(parent) = waiting.pop() {
            for child in self
                .project
                .graph()
                .children(parent)
                .filter(|child| !self.project.node(*child).kind.is_test())
            {
                let noted = self.concerns.get(&child).map_or(&[][..], Vec::as_slice);
                let from_sources = noted.iter().filter(|other| other.href == concern.href).count();
                if noted.last() != Some(concern) && from_sources < LISTED {
                    self.note(child, concern);
                    waiting.push(child);
                }
            }
        }
    }

    fn verdicts(&mut self, verdicts: &[VerdictSummary]) -> Vec<Concern> {
        let drifted = |verdict: &VerdictSummary| {
            let node = self.project.by_unique_id(&verdict.unique_id)?;
            let text = format!("differs from its full-refresh SQL: {}", verdict.drift);
            let concern =
                concern(Tone::Bad, node.label(), text, links::compare(&verdict.name), verdict.compared_at);
            self.note(node.id, &concern);
            Some(concern)
        };
        verdicts.iter().filter(|verdict| verdict.needs_attention()).filter_map(drifted).collect()
    }

    fn snapshots(&mut self, checks: &HashMap<String, Integrity>) -> Vec<Concern> {
        let project = self.project;
        let damaged = |node: &Node| {
            let check =
                checks.get(&relation_of(node).to_string()).filter(|check| !check.findings.is_empty())?;
            let text = format!(
                "is damaged: {}",
                check.findings.iter().map(|finding| finding.concern.title().to_lowercase()).join("; ")
            );
            let href = format!("{}?tab=integrity", links::snapshot(&node.name));
            let concern = concern(Tone::Bad, node.label(), text, href, check.checked_at);
            self.note(node.id, &concern);
            Some(concern)
        };
        project.nodes_of(NodeKind::Snapshot).filter_map(damaged).collect()
    }
}
