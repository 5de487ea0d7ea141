//! The server's side of the freshness page.

use itertools::Itertools;
use tidemark_app::dependents;
use tidemark_app::freshness::{Freshness, SourcePage};
use tidemark_diagnostic::Result;
use tidemark_report::access::{Caller, Role};
use tidemark_report::freshness::SourceFreshness;

use super::State;

impl State {
    /// Every source, worst first.
    pub(super) fn source_freshness(&self) -> Result<Vec<SourceFreshness>> {
        tidemark_engine::freshness::with_history(&self.workspace.engine())
    }
}

impl Freshness for State {
    fn page(&self, caller: &Caller, number: usize) -> Result<SourcePage> {
        let sources = self.source_freshness()?;
        let standings = sources.iter().counts_by(|source| source.standing).into_iter().sorted().collect();
        let shown = |mut source: SourceFreshness| {
            if !caller.may(Role::Analyst) {
                // The database's errors can quote rows.
                source.history.iter_mut().for_each(|check| check.error = None);
            }
            let at_risk = source.at_risk.len();
            source.at_risk.truncate(dependents::NAMED);
            (source, at_risk)
        };
        let page = sources.into_iter().skip(number.saturating_mul(SourcePage::SIZE)).take(SourcePage::SIZE);
        Ok(SourcePage { standings, sources: page.map(shown).collect() })
    }
}
