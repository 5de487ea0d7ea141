//! Routes that cannot be added without saying which role they need.

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::routing::{self, MethodRouter};
use serde::Serialize;
use tidemark_app::access::WriteNote;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::{Caller, Role};

use super::refuse;
use crate::backend::State;

#[derive(Clone, Serialize)]
pub struct Route {
    pub method: &'static str,
    pub path: &'static str,
}

/// A handler may take `Extension<Caller>`. Whatever writes must not be a `get`.
#[derive(Default)]
pub struct Routes {
    pub router: Router<State>,
    pub list: Vec<Route>,
}

impl Routes {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn get<T: 'static>(self, path: &'static str, role: Role, handler: impl Handler<T, State>) -> Self {
        self.add(Route { method: "GET", path }, role, routing::get(handler))
    }

    /// Its extractors take a body of up to 2 MB.
    pub fn post<T: 'static>(self, path: &'static str, role: Role, handler: impl Handler<T, State>) -> Self {
        self.add(Route { method: "POST", path }, role, routing::post(handler))
    }

    /// A `post` whose handler streams the body and enforces a limit of its own.
    pub fn upload<T: 'static>(self, path: &'static str, role: Role, handler: impl Handler<T, State>) -> Self {
        self.add(
            Route { method: "POST", path },
            role,
            routing::post(handler).layer(DefaultBodyLimit::disable()),
        )
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.list.extend(other.list);
        Self { router: self.router.merge(other.router), list: self.list }
    }

    fn add(mut self, route: Route, role: Role, handler: MethodRouter<State>) -> Self {
        let checked = handler.route_layer(from_fn(move |request: Request, next: Next| async move {
            if let Some(note) = request.extensions().get::<WriteNote>().filter(|_| role >= Role::Operator) {
                note.add("");
            }
            let caller =
                request.extensions().get::<Caller>().ok_or_else(|| Diagnostic::new("you are not signed in"));
            match caller.and_then(|caller| caller.require(role)) {
                Ok(()) => next.run(request).await,
                Err(reason) => refuse(request.uri().path(), StatusCode::FORBIDDEN, reason),
            }
        }));
        let router = self.router.route(route.path, checked);
        self.list.push(route);
        Self { router, list: self.list }
    }
}
