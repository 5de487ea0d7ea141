//! The door from a server function to the server.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::request::Parts;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::{Caller, Role};

use crate::{Problem, ProblemKind};

/// Hands out each area's trait. The server provides it as context with every request.
pub trait Backend: Send + Sync {
    fn accounts(&self) -> &dyn crate::access::Accounts;
    fn catalog(&self) -> &dyn crate::catalog::Catalog;
    fn columns(&self) -> &dyn crate::columns::Columns;
    fn compare(&self) -> &dyn crate::compare::Compare;
    fn demo(&self) -> &dyn crate::demo::Demo;
    fn freshness(&self) -> &dyn crate::freshness::Freshness;
    fn lineage(&self) -> &dyn crate::lineage::Lineage;
    fn runs(&self) -> &dyn crate::runs::Runs;
    fn schedules(&self) -> &dyn crate::schedules::Schedules;
    fn seeds(&self) -> &dyn crate::seeds::Seeds;
    fn shell(&self) -> &dyn crate::shell::Shell;
    fn snapshots(&self) -> &dyn crate::snapshots::Snapshots;
}

/// Who made the current request.
pub fn caller() -> Result<Caller, Problem> {
    with_context(|request: &Parts| request.extensions.get::<Caller>().cloned())
        .flatten()
        .ok_or_else(|| forbidden(Diagnostic::new("You are not signed in")))
}

/// Runs `work` on a blocking thread if the caller has `role`.
///
/// This is the only way to the backend, so no server function can leave its role unstated.
pub async fn call<T, E>(
    role: Role,
    work: impl FnOnce(&dyn Backend) -> Result<T, E> + Send + 'static,
) -> Result<T, Problem>
where
    T: Send + 'static,
    E: Into<Problem> + Send + 'static,
{
    let response = use_context::<ResponseOptions>();
    let answer = match admit(role) {
        Ok(backend) => match tokio::task::spawn_blocking(move || work(backend.as_ref())).await {
            Ok(answer) => answer.map_err(Into::into),
            Err(error) => Err(Diagnostic::new(format!("The request was cut short: {error}")).into()),
        },
        Err(problem) => Err(problem),
    };
    if let (Err(problem), Some(response)) = (&answer, response) {
        response.set_status(match problem.kind {
            ProblemKind::Failed => StatusCode::UNPROCESSABLE_ENTITY,
            ProblemKind::NotFound => StatusCode::NOT_FOUND,
            ProblemKind::Forbidden => StatusCode::FORBIDDEN,
        });
    }
    answer
}

fn admit(role: Role) -> Result<Arc<dyn Backend>, Problem> {
    if role >= Role::Operator {
        crate::access::note_write("");
    }
    caller()?.require(role).map_err(forbidden)?;
    use_context().ok_or_else(|| Diagnostic::new("The request reached no backend").into())
}

fn forbidden(diagnostic: Diagnostic) -> Problem {
    Problem { kind: ProblemKind::Forbidden, diagnostic }
}
