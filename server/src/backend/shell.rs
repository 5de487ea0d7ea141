//! What the header says about the served project.

use tidemark_app::shell::{Shell, Status};
use tidemark_diagnostic::secrets::mask;

use super::State;

const ERRORS_SHOWN: usize = 5;

impl Shell for State {
    fn status(&self) -> Status {
        // Read first: a page that is older than its revision says would miss a change.
        let revision = self.workspace.revision().to_string();
        let project = self.workspace.engine().project;
        let target = project.target();
        let errors = self.workspace.errors();
        Status {
            project: project.name().to_owned(),
            target: target.name.clone(),
            location: mask(&format!("Builds go to {}.{}", target.database, target.schema)).into_owned(),
            demo: self.demo,
            first_errors: errors.iter().take(ERRORS_SHOWN).cloned().collect(),
            error_count: errors.len(),
            revision,
        }
    }
}
