//! The server's side of the freshness page.

use tidemark_app::freshness::Freshness;
use tidemark_diagnostic::Result;
use tidemark_report::freshness::SourceFreshness;

use super::State;

impl Freshness for State {
    fn sources(&self) -> Result<Vec<SourceFreshness>> {
        tidemark_engine::freshness::with_history(&self.workspace.engine())
    }
}
