//! The server's side of the freshness page.

use itertools::Itertools;
use tidemark_app::dependents;
use tidemark_app::freshness::{Freshness, SourcePage, SourceRow};
use tidemark_diagnostic::Result;
use tidemark_engine::freshness;
use tidemark_report::access::{Caller, Role};
use tidemark_report::freshness::SourceFreshness;

use super::State;

impl Freshness for State {
    fn page(&self, caller: &Caller, number: usize) -> Result<SourcePage> {
        let engine = self.workspace.engine();
        let sources = freshness::with_history(&engine)?;
        let standings = sources.iter().counts_by(|source| source.standing).into_iter().sorted().collect();
        let shown = |mut source: SourceFreshness| {
            if !caller.may(Role::Analyst) {
                // The database's errors can quote rows.
                source.history.iter_mut().for_each(|check| check.error = None);
            }
            let mut first_at_risk = freshness::at_risk(&engine.project, &source);
            let at_risk = first_at_risk.len();
            first_at_risk.truncate(dependents::NAMED);
            SourceRow { source, first_at_risk, at_risk }
        };
        let page = sources.into_iter().skip(number.saturating_mul(SourcePage::SIZE)).take(SourcePage::SIZE);
        Ok(SourcePage { standings, sources: page.map(shown).collect() })
    }
}
