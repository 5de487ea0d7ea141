//! Seeds: files of the project that become tables.

mod cells;
mod copy;
mod file;
pub mod history;
mod load;
mod upload;

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::run::Level;
use tidemark_report::seed::Dependent;

pub use self::upload::{Signature, Upload};
use crate::model::overrides;
use crate::{Job, Outcome};

const LOADING_MACROS: [&str; 3] = ["create_csv_table", "reset_csv_table", "load_csv_rows"];

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome> {
    if overrides::materialization(job).is_some() || overrides::is_overridden(job, &LOADING_MACROS) {
        job.log(
            Level::Warn,
            &format!("{} is loaded by COPY, and not by the project's own seed macros", job.node.name),
        );
    }
    let rows = job.write(|| {
        upload::Journal::recover(job.project(), &job.session)?;
        let sheet = file::read(job.node)?;
        file::require_settled(&sheet, job.node)?;
        for remark in &sheet.remarks {
            job.log(
                if remark.caution { Level::Warn } else { Level::Info },
                &format!("{}: {}", job.node.name, remark.text),
            );
        }
        if let Some(warning) = file::unused_types(&sheet, job.node) {
            job.warn(warning)?;
        }
        load::load(job, &sheet)
    })?;
    let verb = if job.full_refresh() { "CREATE" } else { "INSERT" };
    Ok(Outcome::success(format!("{verb} {rows}"), Some(rows)))
}

/// The names that the seed's table will have, for a seed that has not been loaded.
pub fn column_names(node: &Node) -> Result<Vec<String>> {
    let name = |column: &tidemark_sheet::Column| load::column_name(node, column).as_str().to_owned();
    Ok(file::read(node)?.columns.iter().map(name).collect())
}

/// The models, snapshots and exposures below a node, exposures first.
pub fn dependents(project: &Project, node: &Node) -> Vec<Dependent> {
    let below = project.graph().descendants([node.id], None).into_iter().map(|id| project.node(id));
    below
        .filter(|node| matches!(node.kind, NodeKind::Model | NodeKind::Snapshot | NodeKind::Exposure))
        .sorted_by_key(|node| (node.kind != NodeKind::Exposure, &node.name))
        .map(|node| Dependent {
            unique_id: node.unique_id.clone(),
            name: node.label(),
            kind: node.kind.to_string(),
        })
        .collect()
}
