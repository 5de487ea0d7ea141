//! The server's side of the seeds pages.

mod routes;
mod staging;

pub use routes::{check_announced_size, receive, routes};
use tidemark_app::Problem;
use tidemark_app::seeds::{Proposal, Seeds};
use tidemark_diagnostic::Result;
use tidemark_engine::Engine;
use tidemark_engine::seed::Signature;
use tidemark_engine::seed::history::{self, SavedFile};
use tidemark_project::{Node, NodeKind};
use tidemark_report::seed::{Loaded, Preview, RowPage, SeedDetail, SeedSummary, Staged};

use self::staging::{Held, Staging};
use super::State;

fn find<'a>(engine: &'a Engine, name: &str) -> Result<&'a Node, Problem> {
    engine.project.find(NodeKind::Seed, name).map_err(|error| Problem::not_found(error.message))
}

impl Seeds for State {
    fn list(&self) -> Vec<SeedSummary> {
        history::list(&self.workspace.engine())
    }

    fn detail(&self, name: &str) -> Result<SeedDetail, Problem> {
        let engine = self.workspace.engine();
        Ok(history::detail(&engine, find(&engine, name)?))
    }

    fn rows(&self, name: &str, version: Option<i32>, offset: u64) -> Result<Option<RowPage>, Problem> {
        let engine = self.workspace.engine();
        Ok(history::page(&engine, find(&engine, name)?, version, offset)?)
    }

    fn stage_version(&self, name: &str, version: i32) -> Result<Staged, Problem> {
        let engine = self.workspace.engine();
        let saved = SavedFile::of(&engine, find(&engine, name)?, version)?;
        Ok(self.shared::<Staging>().hold(Held::Version(version, saved))?)
    }

    fn preview(&self, proposal: &Proposal) -> Result<Preview> {
        let held = self.shared::<Staging>().get(&proposal.upload)?;
        Ok(held.upload(proposal).preview(&self.workspace.engine()))
    }

    fn load(&self, proposal: &Proposal, state: &str, author: &str, note: &str) -> Result<Loaded> {
        let staging = self.shared::<Staging>();
        let held = staging.get(&proposal.upload)?;
        let loaded =
            held.upload(proposal).load(&self.workspace.engine(), Signature { author, note }, Some(state))?;
        if matches!(loaded, Loaded::Done { .. }) {
            staging.release(&proposal.upload);
            // The load stands even if someone has broken another file since; the pages show that error.
            let _ = self.workspace.reload();
            self.workspace.notify();
        }
        Ok(loaded)
    }
}
