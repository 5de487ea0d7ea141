//! What PostgreSQL's planner can tell of a query without running it, and how to cut one up.

use itertools::Itertools;
use tidemark_diagnostic::{Context, Result};
use tidemark_warehouse::Session;

/// What the planner expects of a query.
pub(crate) struct Estimate {
    pub rows: f64,
    pub cost: f64,
    /// The kind of each step, such as `Seq Scan`.
    pub steps: Vec<String>,
}

impl Estimate {
    pub fn of(session: &Session, query: &str) -> Result<Self> {
        // Read by line, since a plan can nest deeper than a parser of JSON or YAML allows.
        let plan: String = session.query(&format!("explain (format yaml) (\n{query}\n)"))?.parse(0, 0)?;
        let values = |label: &'static str| {
            plan.lines().filter_map(move |line| line.trim_start_matches([' ', '-']).strip_prefix(label))
        };
        let top = |label| values(label).next().unwrap_or_default().parse().context("cannot read a plan");
        let steps = values("Node Type: ").map(|kind| kind.trim_matches('"').to_owned()).collect();
        Ok(Self { rows: top("Plan Rows: ")?, cost: top("Total Cost: ")?, steps })
    }
}

/// Whether a constraint, `group by` or `distinct` proves that `query` repeats no `key` without a NULL.
/// The planner drops an unused left join exactly when it can prove that.
pub(crate) fn proves_unique(session: &Session, query: &str, key: &[String]) -> bool {
    let equal = key.iter().map(|column| format!("a.{column} = b.{column}")).join(" and ");
    let alone = format!("select from ({query} limit 1) as a");
    let joined = format!("{alone} left join ({query}) as b on {equal}");
    let steps = |query: &str| Estimate::of(session, query).map(|plan| plan.steps.len());
    // Citus hides the steps that it sends to its workers.
    session.attempt(|| Ok(!session.has_citus()? && steps(&joined)? <= steps(&alone)?)).unwrap_or(false)
}

/// Conditions that between them take every row once, cut at `bounds`, which are in order.
pub(crate) fn ranges(column: &str, bounds: &[String]) -> Vec<String> {
    let (Some(first), Some(last)) = (bounds.first(), bounds.last()) else { return vec!["true".to_owned()] };
    let between =
        bounds.iter().tuple_windows().map(|(from, to)| format!("{column} >= {from} and {column} < {to}"));
    between
        .chain([format!("{column} < {first}"), format!("{column} >= {last}"), format!("{column} is null")])
        .collect()
}
