//! Scheduled runs, and the alerts that were sent.

mod page;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
pub use page::SchedulesPage;
use tidemark_report::access::Caller;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::runs::Origin;
use tidemark_report::schedules::SchedulesOverview;

use crate::Problem;

/// What these pages ask of the server.
pub trait Schedules: Send + Sync {
    fn overview(&self) -> SchedulesOverview;
    /// Returns the id of the first command's run, or of the firing that is still under way.
    fn run_now(&self, caller: &Caller, name: &str, origin: Origin) -> Result<i64, Problem>;
}

#[server(input = Json)]
async fn list_schedules() -> Result<SchedulesOverview, Problem> {
    crate::call(Role::Viewer, |backend| Ok::<_, Problem>(backend.schedules().overview())).await
}

#[server(input = Json)]
async fn run_schedule(name: String) -> Result<i64, Problem> {
    let caller = crate::caller()?;
    crate::access::note_write(&name);
    crate::call(Role::Operator, move |backend| backend.schedules().run_now(&caller, &name, Origin::Page))
        .await
}
