//! Turns each kind of record into marks on nodes and concerns to list.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use tidemark_app::catalog::Concern;
use tidemark_app::links;
use tidemark_app::runs::status_tone;
use tidemark_app::ui::{Tone, format};
use tidemark_engine::relation_of;
use tidemark_project::{Node, NodeId, NodeKind, Project};
use tidemark_report::compare::VerdictSummary;
use tidemark_report::freshness::{SourceFreshness, Standing};
use tidemark_report::run::Status;
use tidemark_report::runs::NodeOutcome;
use tidemark_report::snapshot::Integrity;

/// How many of each kind of trouble the overview lists, and how many concerns a node's page does.
pub const LISTED: usize = 6;

pub fn concern(tone: Tone, subject: String, text: String, href: String, at: DateTime<Utc>) -> Concern {
    Concern { tone, subject, text, href, at: Some(at) }
}

/// Each method marks nodes and returns what the overview should list.
pub struct Judge<'a> {
    project: &'a Project,
    pub tones: Vec<Tone>,
    pub concerns: HashMap<NodeId, Vec<Concern>>,
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, tones: vec![Tone::Unknown; project.nodes().len()], concerns: HashMap::new() }
    }

    fn raise(&mut self, node: NodeId, tone: Tone) {
        self.tones[node.0] = self.tones[node.0].max(tone);
    }

    fn note(&mut self, node: NodeId, concern: &Concern) {
        self.raise(node, concern.tone);
        self.concerns.entry(node).or_default().push(concern.clone());
    }

    pub fn builds(&mut self, last: &HashMap<NodeId, NodeOutcome>) -> Vec<Concern> {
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
                self.raise(node.id, status_tone(last.status));
            }
        }
        failed
    }

    pub fn tests(&mut self, last: &HashMap<NodeId, NodeOutcome>) -> Vec<Concern> {
        let mut failing = Vec::new();
        for test in self.project.nodes().iter().filter(|node| node.kind.is_test()) {
            let Some(last) = last.get(&test.id) else { continue };
            let tone = status_tone(last.status);
            self.raise(test.id, tone);
            if tone < Tone::Warn {
                continue;
            }
            let text = match (last.status, last.failures.filter(|failures| *failures != 0)) {
                (Status::Error, _) => "could not be run".to_owned(),
                (Status::Warn, Some(rows)) => format!("warns of {}", format::plural(rows, "row")),
                (_, Some(rows)) => format!("fails on {}", format::plural(rows, "row")),
                (Status::Warn, None) => "warned".to_owned(),
                (_, None) => "failed".to_owned(),
            };
            let href = match last.status {
                Status::Fail | Status::Warn if test.kind == NodeKind::Test => {
                    links::node_tab(&test.unique_id, "data")
                }
                _ => links::run(last.run_id),
            };
            let concern = concern(tone, self.test_title(test), text, href, last.at);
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

    pub fn sources(&mut self, sources: &[SourceFreshness]) -> Vec<Concern> {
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

    pub fn verdicts(&mut self, verdicts: &[VerdictSummary]) -> Vec<Concern> {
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

    pub fn snapshots(&mut self, checks: &HashMap<String, Integrity>) -> Vec<Concern> {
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
