//! The check in front of every route: where a request is from, who made it, and the record of a write.

use axum::extract::{self, Request};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use tidemark_app::access::WriteNote;
use tidemark_app::links::encode;
use tidemark_diagnostic::{Diagnostic, Result, secrets};
use tidemark_report::access::Caller;
use tidemark_store::Store;
use tidemark_store::access::Credential;
use tokio::sync::Semaphore;

use super::accounts::hash_secret;
use super::origin::{self, Exposure};
use super::refuse;
use super::sign_in::{COOKIE, SIGN_IN, SIGN_OUT};
use crate::backend::{State, blocking};

const ACTION_CHARS: usize = 500;

/// Connections of their own, so that a slow page cannot keep everyone else from being recognised.
static LOOKUPS: Semaphore = Semaphore::const_new(4);

/// Lets a request through only with a [`Caller`], apart from the few that need none.
pub async fn guard(extract::State(state): extract::State<State>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let (path, is_read) = (head.uri.path().to_owned(), head.method.is_safe());
    let credential = credential(&head);
    let public_url = state.public_url();
    let exposure =
        Exposure { listens_on_loopback: state.listens_on_loopback(), public_url: public_url.as_ref() };
    let has_cookie = matches!(credential, Some((Credential::Session, _)));
    let is_local = match exposure.check_same_site(&head, has_cookie).and_then(|()| exposure.is_local(&head)) {
        Ok(is_local) => is_local,
        Err(reason) => return refuse(&path, StatusCode::FORBIDDEN, reason),
    };
    if [SIGN_IN, SIGN_OUT, "/healthz"].contains(&&*path) || is_read && path.starts_with("/assets/") {
        return next.run(Request::from_parts(head, body)).await;
    }
    let may_be_local = is_local && (has_cookie || credential.is_none());
    let caller = match identify(&state, credential).await {
        Ok(Some(caller)) => caller,
        // Cookies are shared by all ports of a host, so this one may be another server's.
        _ if may_be_local => Caller::local(),
        Ok(None) => return ask_to_sign_in(&head),
        Err(error) => return cannot_check_accounts(&path, &error),
    };
    let note = WriteNote::default();
    head.extensions.insert(caller.clone());
    head.extensions.insert(note.clone());
    let answer = next.run(Request::from_parts(head, body));
    let mut response = if is_read {
        answer.await
    } else {
        // A task of its own, so that hanging up cannot keep a write out of the audit log.
        let author = caller.name.clone();
        let audited = tokio::spawn(async move {
            let response = answer.await;
            if let Some(subject) = note.take() {
                audit(&state, author, format!("{} {subject}", action(&path)), response.status()).await;
            }
            response
        });
        audited.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    };
    response.extensions_mut().insert(caller);
    response
}

/// Any other scheme in `Authorization` is meant for a proxy.
fn credential(request: &Parts) -> Option<(Credential, Vec<u8>)> {
    let token = origin::text(request, "authorization").and_then(|value| value.split_once(' '));
    if let Some((_, token)) = token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        return Some((Credential::Token, hash_secret(token.trim())));
    }
    Some((Credential::Session, hash_secret(CookieJar::from_headers(&request.headers).get(COOKIE)?.value())))
}

async fn identify(state: &State, credential: Option<(Credential, Vec<u8>)>) -> Result<Option<Caller>> {
    let Some((kind, hash)) = credential else { return Ok(None) };
    let (state, _turn) = (state.clone(), LOOKUPS.acquire().await);
    blocking(move || {
        Store::open_existing(&state.own_session())?.map_or(Ok(None), |store| store.caller(kind, &hash))
    })
    .await
}

fn ask_to_sign_in(request: &Parts) -> Response {
    let path = request.uri.path();
    if request.method == Method::GET && !path.starts_with("/api/") && path != "/events" {
        let here = request.uri.path_and_query().map_or(path, |here| here.as_str());
        return Redirect::to(&format!("{SIGN_IN}?next={}", encode(here))).into_response();
    }
    let reason = Diagnostic::new("You are not signed in, or your session or token has ended")
        .hint("reload the page to sign in, or send a token as `Authorization: Bearer …`");
    ([(header::WWW_AUTHENTICATE, "Bearer")], refuse(path, StatusCode::UNAUTHORIZED, reason)).into_response()
}

/// The cause names the database, which is no business of someone who is not known yet.
pub fn cannot_check_accounts(path: &str, cause: &Diagnostic) -> Response {
    tracing::error!("cannot check accounts: {cause}");
    let reason = Diagnostic::new("Accounts cannot be checked, because the database cannot be used");
    refuse(
        path,
        StatusCode::SERVICE_UNAVAILABLE,
        reason.hint("try again in a moment; the server's log has the cause"),
    )
}

/// A server function's address is its name and a hash.
fn action(path: &str) -> &str {
    match path.strip_prefix("/api/") {
        Some(function) if !function.contains('/') => function.trim_end_matches(|c: char| c.is_ascii_digit()),
        _ => path,
    }
}

pub async fn audit(state: &State, author: String, action: String, status: StatusCode) {
    let action: String =
        secrets::mask(action.trim()).replace(char::is_control, " ").chars().take(ACTION_CHARS).collect();
    tracing::info!(author, action, status = status.as_u16(), "write");
    let (state, _turn) = (state.clone(), LOOKUPS.acquire().await);
    if let Err(error) =
        blocking(move || Store::open(&state.own_session())?.audit(&author, &action, status.as_u16())).await
    {
        tracing::warn!("the write is missing from the audit log: {error}");
    }
}
