//! A run's nodes as a Gantt chart, with its critical path.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};
use tidemark_report::run::{PlannedNode, Status};
use tidemark_report::runs::{Bar, RunNode, Timeline};

const MAX_BARS: usize = 600;

/// Nodes that have not finished are drawn up to `until`.
pub fn timeline(plan: &[PlannedNode], nodes: &[RunNode], until: DateTime<Utc>) -> Timeline {
    let ran = || {
        // A node that was cancelled half way is skipped too, and has a message to say so.
        let ran = nodes.iter().filter(|node| node.status != Some(Status::Skipped) || node.message.is_some());
        ran.filter_map(|node| Some((node, node.started_at?)))
    };
    let origin = ran().map(|(_, start)| start).min().unwrap_or(until);
    let threads: BTreeSet<usize> = ran().map(|(node, _)| node.thread).collect();
    let mut bars: Vec<Bar> = ran()
        .map(|(node, start)| Bar {
            unique_id: node.unique_id.clone(),
            name: node.name.clone(),
            status: node.status,
            lane: threads.range(..node.thread).count(),
            start: (start - origin).as_seconds_f64(),
            end: (node.finished_at.unwrap_or(until).max(start) - origin).as_seconds_f64(),
            critical: false,
        })
        .collect();
    bars.sort_by(|a, b| a.start.total_cmp(&b.start));
    let path = critical_path(plan, &bars);
    for bar in &mut bars {
        bar.critical = path.contains(bar.unique_id.as_str());
    }
    let seconds = bars.iter().map(|bar| bar.end).fold(0.0, f64::max);
    let omitted = bars.len().saturating_sub(MAX_BARS);
    let matters = |bar: &Bar| (bar.critical, bar.status.is_none_or(Status::is_failure));
    bars.sort_by(|a, b| matters(b).cmp(&matters(a)).then((b.end - b.start).total_cmp(&(a.end - a.start))));
    bars.truncate(MAX_BARS);
    bars.sort_by(|a, b| a.start.total_cmp(&b.start));
    Timeline { seconds, lanes: threads.len(), bars, omitted }
}

/// The chain of dependent nodes whose times add up to most. `bars` are in order of their start, and so
/// after all that they waited for.
fn critical_path<'a>(plan: &'a [PlannedNode], bars: &[Bar]) -> HashSet<&'a str> {
    let positions: HashMap<&str, usize> =
        plan.iter().enumerate().map(|(at, node)| (&*node.unique_id, at)).collect();
    // For each position: the longest chain that ends with it, and that chain's node before it.
    let mut chains: HashMap<usize, (f64, Option<usize>)> = HashMap::new();
    let longest = |chains: &HashMap<usize, (f64, Option<usize>)>, among: &mut dyn Iterator<Item = usize>| {
        among.filter_map(|at| Some((chains.get(&at)?.0, at))).max_by(|a, b| a.0.total_cmp(&b.0))
    };
    for bar in bars {
        let Some((at, node)) = positions.get(&*bar.unique_id).and_then(|at| Some((*at, plan.get(*at)?)))
        else {
            continue;
        };
        let before = longest(&chains, &mut node.waits_for.iter().copied());
        let seconds = before.map_or(0.0, |(seconds, _)| seconds) + bar.end - bar.start;
        chains.insert(at, (seconds, before.map(|(_, at)| at)));
    }
    let last = longest(&chains, &mut (0..plan.len())).map(|(_, at)| at);
    std::iter::successors(last, |at| chains.get(at)?.1)
        .filter_map(|at| Some(&*plan.get(at)?.unique_id))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_critical_path_is_the_slowest_chain_and_not_the_last_to_end() {
        // b and c wait for a, and d for both; e waits for nothing, but found no free thread until the end.
        let graph = [
            ("a", vec![], 0, 1),
            ("b", vec![0], 1, 2),
            ("c", vec![0], 1, 5),
            ("d", vec![1, 2], 5, 6),
            ("e", vec![], 6, 9),
        ];
        let at = |second| DateTime::from_timestamp(second, 0);
        let (plan, nodes): (Vec<_>, Vec<_>) = graph
            .into_iter()
            .map(|(name, waits_for, start, end)| {
                let planned = PlannedNode {
                    unique_id: name.into(),
                    name: name.into(),
                    kind: "model".into(),
                    waits_for,
                };
                (planned, RunNode { started_at: at(start), finished_at: at(end), ..RunNode::waiting(name) })
            })
            .unzip();
        let chart = timeline(&plan, &nodes, at(9).unwrap());
        let path: Vec<_> = chart.bars.iter().filter(|bar| bar.critical).map(|bar| &bar.name).collect();
        assert_eq!(path, ["a", "c", "d"]);
    }
}
