//! The `persist_docs` config: descriptions as comments in the database.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::{RelationKind, literal};

use crate::Job;
use crate::model::overrides;

const MACROS: [&str; 3] = ["persist_docs", "alter_relation_comment", "alter_column_comment"];

pub(super) fn apply(job: &Job<'_>) -> Result<()> {
    let (node, relation) = (job.node, job.relation());
    if overrides::is_overridden(job, &MACROS) {
        return overrides::call(job, "persist_docs(relation, model)", &relation, []).map(drop);
    }
    let (persist, mut statements) = (node.config.persist_docs(), Vec::new());
    if persist.relation && !node.description.is_empty() {
        let keyword = job.session.kind_of(&relation)?.map_or("table", RelationKind::keyword);
        statements.push(format!("comment on {keyword} {relation} is {}", literal(&node.description)));
    }
    if persist.columns && !node.columns.is_empty() {
        let (stored, mut missing) = (job.session.columns(&relation)?, Vec::new());
        for declared in &node.columns {
            let names = || stored.iter().map(|column| &column.name);
            let in_any_case = || names().find(|name| name.as_str().eq_ignore_ascii_case(&declared.name));
            let exact = names().find(|name| name.as_str() == declared.name);
            match exact.or_else(|| in_any_case().filter(|_| declared.quote != Some(true))) {
                Some(name) => {
                    statements.push(format!(
                        "comment on column {relation}.{name} is {}",
                        literal(&declared.description)
                    ));
                }
                None => missing.push(&declared.name),
            }
        }
        if !missing.is_empty() {
            let message =
                format!("{} lacks documented columns: {}", relation.label(), missing.iter().join(", "));
            job.warn(Diagnostic::new(message).code("JinjaLogWarning"))?;
        }
    }
    if statements.is_empty() { Ok(()) } else { job.session.batch(&statements.join(";\n")).map(drop) }
}
