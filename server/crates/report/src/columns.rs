//! Where a column comes from and what it feeds.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// How a column's values are made from the columns that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Making {
    /// Tracing starts here: a source, a seed, or a table outside the project.
    Origin,
    Unchanged,
    Renamed,
    Computed,
    /// Computed without reading any column, like a constant or `count(*)`.
    Generated,
    Unknown,
}

impl Making {
    pub fn label(self) -> &'static str {
        match self {
            Self::Origin => "origin",
            Self::Unchanged => "passed through",
            Self::Renamed => "renamed",
            Self::Computed => "computed",
            Self::Generated => "reads no column",
            Self::Unknown => "unknown",
        }
    }
}

/// One line of a tree. It hangs from the nearest earlier step whose `depth` is one less.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    pub depth: usize,
    /// `None` for a table outside the project.
    pub unique_id: Option<String>,
    pub node: String,
    /// `None` where a model may read the column, in a way that cannot be traced.
    pub column: Option<String>,
    pub making: Making,
    /// Why the trace is incomplete here.
    pub unknown: Option<String>,
    /// The column is further up in this tree, with its branches.
    pub repeated: bool,
}

impl Step {
    /// How the column is made, and what is not known of that.
    pub fn remark(&self) -> String {
        match (&self.unknown, self.making) {
            (None, making) => making.label().to_owned(),
            (Some(reason), Making::Unknown) => format!("unknown: {reason}"),
            (Some(reason), making) => format!("{}, partly unknown: {reason}", making.label()),
        }
    }

    /// A reason can quote an error of the database, and so row data.
    pub fn withhold_reason(&mut self) {
        if let Some(reason) = &mut self.unknown {
            "the SQL cannot be followed here".clone_into(reason);
        }
    }

    pub fn label(&self) -> String {
        self.column.as_ref().map_or_else(|| self.node.clone(), |column| format!("{}.{column}", self.node))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnTrace {
    pub column: Step,
    pub upstream: Vec<Step>,
    pub downstream: Vec<Step>,
    /// Whether a tree was cut at the caller's limit.
    pub truncated: bool,
}

impl ColumnTrace {
    /// More lines than this are no longer read on a page.
    pub const PAGE_STEPS: usize = 500;

    /// Goes both ways from `column`, in at most `limit` steps each.
    pub fn follow(
        column: Step,
        limit: usize,
        feeding: impl Fn(&Step) -> Vec<Step>,
        fed_by: impl Fn(&Step) -> Vec<Step>,
    ) -> Self {
        let (upstream, cut_above) = tree(&column, limit, feeding);
        let (downstream, cut_below) = tree(&column, limit, fed_by);
        Self { column, upstream, downstream, truncated: cut_above || cut_below }
    }

    pub fn withhold_reasons(&mut self) {
        let branches = self.upstream.iter_mut().chain(&mut self.downstream);
        branches.chain([&mut self.column]).for_each(Step::withhold_reason);
    }
}

/// The steps below `root` in reading order, and whether there were more than `limit`.
fn tree(root: &Step, limit: usize, next: impl Fn(&Step) -> Vec<Step>) -> (Vec<Step>, bool) {
    let (mut steps, mut has_branches) = (Vec::new(), HashMap::new());
    let mut waiting: Vec<Step> = next(root).into_iter().rev().collect();
    while steps.len() < limit {
        let Some(mut step) = waiting.pop() else { break };
        let column = (step.unique_id.clone(), step.column.clone());
        if let Some(is_shown_above) = has_branches.get(&column) {
            step.repeated = *is_shown_above;
        } else {
            let branches = next(&step);
            has_branches.insert(column, !branches.is_empty());
            waiting.extend(branches.into_iter().rev().map(|branch| Step { depth: step.depth + 1, ..branch }));
        }
        steps.push(step);
    }
    (steps, !waiting.is_empty())
}

/// Every column of a project with its neighbours, from which a trace can be made without the project.
#[derive(Serialize, Deserialize)]
pub struct ColumnWeb(pub Vec<Strand>);

/// A step, and the positions in the web of the steps on either side of it.
#[derive(Serialize, Deserialize)]
pub struct Strand {
    pub step: Step,
    pub feeding: Vec<usize>,
    pub fed: Vec<usize>,
}

impl ColumnWeb {
    /// `column` may be spelled as a properties file has it, in another case.
    pub fn trace(&self, unique_id: &str, column: &str, limit: usize) -> Option<ColumnTrace> {
        let steps = self.0.iter().map(|strand| &strand.step);
        let own = steps.filter(|step| step.unique_id.as_deref() == Some(unique_id));
        let root = own
            .filter(|step| step.column.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(column)))
            .max_by_key(|step| step.column.as_deref() == Some(column))?;
        let strands: HashMap<_, _> = self
            .0
            .iter()
            .map(|strand| ((strand.step.unique_id.clone(), strand.step.column.clone()), strand))
            .collect();
        let beside = |step: &Step, side: fn(&Strand) -> &[usize]| {
            let strand = strands.get(&(step.unique_id.clone(), step.column.clone()));
            let positions = strand.into_iter().flat_map(|strand| side(strand));
            positions.filter_map(|at| Some(self.0.get(*at)?.step.clone())).collect()
        };
        Some(ColumnTrace::follow(
            root.clone(),
            limit,
            |step| beside(step, |strand| &strand.feeding),
            |step| beside(step, |strand| &strand.fed),
        ))
    }
}

/// The description of the column that another is an unchanged copy of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InheritedDescription {
    /// Markdown.
    pub description: String,
    pub unique_id: String,
    pub node: String,
    pub column: String,
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_column_that_many_paths_reach_is_followed_once() {
        let step = |name: &str| Step {
            depth: 0,
            unique_id: Some(name.to_owned()),
            node: name.to_owned(),
            column: None,
            making: Making::Origin,
            unknown: None,
            repeated: false,
        };
        let visits = Cell::new(0);
        let (steps, _) = tree(&step("root"), usize::MAX, |from| match from.node.as_str() {
            "root" => vec![step("left"), step("right")],
            "left" | "right" => vec![step("hub")],
            "hub" => {
                visits.set(visits.get() + 1);
                vec![step("leaf")]
            }
            _ => Vec::new(),
        });
        let shown: Vec<_> = steps.iter().map(|step| (step.node.as_str(), step.repeated)).collect();
        assert_eq!(
            shown,
            [("left", false), ("hub", false), ("leaf", false), ("right", false), ("hub", true)]
        );
        assert_eq!(visits.get(), 1);
    }
}
