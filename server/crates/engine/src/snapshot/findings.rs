//! Counts and examples of the keys that a query has marked with a concern.

use tidemark_diagnostic::{Context, Result};
use tidemark_report::snapshot::{Concern, Finding};

use super::table::Table;

const EXAMPLES: usize = 10;

/// How a query names `concern`.
pub(super) fn code(concern: Concern) -> String {
    format!("'{}'::text", serde_json::json!(concern).as_str().unwrap_or_default())
}

/// `marked` gives the keys and `tidemark_concern`. The gravest finding comes first.
pub(super) fn collect(table: &Table, marked: &str) -> Result<Vec<Finding>> {
    let found = table.session.query(&format!(
        "select tidemark_concern, keys, label from (
             select tidemark_concern, {label} as label, count(*) over alike as keys, row_number() over alike as position
             from ({marked}) as marked where tidemark_concern is not null
             window alike as (partition by tidemark_concern order by {keys}
                              rows between unbounded preceding and unbounded following)
         ) as counted where position <= {EXAMPLES} order by tidemark_concern, position",
        label = table.settings.key_label("marked"),
        keys = table.settings.keys_of("marked"),
    ))?;
    let mut findings: Vec<Finding> = Vec::new();
    for row in 0..found.rows.len() {
        let concern = serde_json::from_value(found.text(row, 0).into()).context("cannot read a finding")?;
        match findings.last_mut().filter(|finding| finding.concern == concern) {
            Some(finding) => finding.examples.push(found.parse(row, 2)?),
            None => findings.push(Finding {
                concern,
                keys: found.parse(row, 1)?,
                examples: vec![found.parse(row, 2)?],
            }),
        }
    }
    findings.sort_by_key(|finding| finding.concern);
    Ok(findings)
}
