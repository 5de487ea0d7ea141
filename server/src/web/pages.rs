//! Pages and server functions.

use std::sync::Arc;

use axum::Router;
use axum::extract::{self, Request};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use leptos::nonce::use_nonce;
use leptos::prelude::{provide_context, use_context};
use leptos_axum::ResponseOptions;
use tidemark_app::Backend;
use tokio::sync::Semaphore;

use super::assets;
use crate::backend::State;

/// A render holds one blocking thread while it waits for another, and each thread keeps a heap of its own.
static RENDERS: Semaphore = Semaphore::const_new(8);

/// Everything comes from this server, apart from images that a description links to.
const POLICY: &str = "default-src 'none'; style-src 'self'; style-src-attr 'unsafe-inline'; \
    img-src 'self' data: blob: https:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(super) fn routes() -> Router<State> {
    // Pages are matched by the app itself, but only this call gives Leptos its executor.
    leptos_axum::generate_route_list(|| ());
    leptos::server_fn::axum::server_fn_paths()
        .fold(Router::new(), |router, (path, _)| router.route(path, post(server_function)))
        .fallback(page)
}

async fn server_function(
    extract::State(state): extract::State<State>,
    request: Request,
) -> impl IntoResponse {
    leptos_axum::handle_server_fns_with_context(move || provide_backend(&state), request).await
}

async fn page(extract::State(state): extract::State<State>, request: Request) -> Response {
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return (StatusCode::NOT_FOUND, "Nothing at this address takes that method.").into_response();
    }
    let _turn = RENDERS.acquire().await;
    let document = || {
        set_page_headers();
        tidemark_app::shell::document(&|name| format!("{}/{name}", assets::FOLDER))
    };
    leptos_axum::render_app_async_with_context(move || provide_backend(&state), document)(request).await
}

fn provide_backend(state: &State) {
    provide_context::<Arc<dyn Backend>>(Arc::new(state.clone()));
}

fn set_page_headers() {
    let (Some(response), Some(nonce)) = (use_context::<ResponseOptions>(), use_nonce()) else { return };
    if let Ok(policy) = format!("{POLICY}; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'").try_into() {
        response.insert_header(CONTENT_SECURITY_POLICY, policy);
    }
    response.insert_header(CACHE_CONTROL, HeaderValue::from_static("no-store"));
}
