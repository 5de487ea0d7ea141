//! Signing in and out.

use std::time::Duration;

use axum::Router;
use axum::extract::{self, DefaultBodyLimit, Form, Query};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum_extra::extract::CookieJar;
use tidemark_store::Store;
use tokio::sync::Semaphore;

use super::accounts::{self, THROTTLE_WINDOW, Verdict};
use super::guard::{audit, cannot_check_accounts};
use super::origin;
use super::sign_in_page::{Fields, page};
use crate::backend::{State, blocking};

pub const SIGN_IN: &str = "/signin";
pub const SIGN_OUT: &str = "/signout";
pub const COOKIE: &str = "tidemark_session";
pub const THROTTLED: &str = "Too many attempts. Wait five minutes, then try again.";

const BROWSER_COOKIE: &str = "tidemark_browser";
const BROWSER_REMEMBERED: Duration = Duration::from_hours(365 * 24);
const FORM_BYTES: usize = 32 * 1024;

/// Anyone can ask for these, so together they get one connection.
static TURN: Semaphore = Semaphore::const_new(1);

pub fn routes() -> Router<State> {
    Router::new()
        .route(
            SIGN_IN,
            get(async |Query(form): Query<Fields>| page(StatusCode::OK, &form, None)).post(sign_in),
        )
        .route(SIGN_OUT, post(sign_out))
        .layer(DefaultBodyLimit::max(FORM_BYTES))
}

async fn sign_in(
    extract::State(state): extract::State<State>,
    request: Parts,
    cookies: CookieJar,
    Form(form): Form<Fields>,
) -> Response {
    let name = accounts::account_name(&form.name);
    let lifetime = Duration::from_hours(24) * state.settings().server.session_days.into();
    let (server, account, password) = (state.clone(), name.clone(), form.password.clone());
    let turn = TURN.acquire().await;
    let attempt = blocking(move || {
        let _turn = turn;
        let store = Store::open(&server.own_session())?;
        let mark = cookies.get(BROWSER_COOKIE).map_or("", |cookie| cookie.value());
        let is_known = accounts::knows_browser(&store, &account, mark)?;
        Ok(match accounts::check_password(&store, &account, &password, is_known)? {
            Verdict::Right => Ok((
                accounts::start_session(&store, &account, lifetime)?,
                accounts::browser_mark(&store, &account)?.unwrap_or_default(),
            )),
            refused => Err((refused, store.accounts()?)),
        })
    });
    let (verdict, known) = match attempt.await {
        Err(error) => return cannot_check_accounts(SIGN_IN, &error),
        Ok(Err(refused)) => refused,
        Ok(Ok((secret, mark))) => {
            audit(&state, name, "sign_in".to_owned(), StatusCode::OK).await;
            let cookies = [
                cookie(&request, COOKIE, &secret, lifetime),
                cookie(&request, BROWSER_COOKIE, &mark, BROWSER_REMEMBERED),
            ];
            return (AppendHeaders(cookies), Redirect::to(form.destination())).into_response();
        }
    };
    if verdict == Verdict::Throttled {
        let wait = [(header::RETRY_AFTER, THROTTLE_WINDOW.as_secs())];
        return (wait, page(StatusCode::TOO_MANY_REQUESTS, &form, Some(THROTTLED))).into_response();
    }
    // An unknown name is not recorded: it may be a password typed into the wrong field.
    if known.iter().any(|account| account.name == name) {
        let state = state.clone();
        tokio::spawn(
            async move { audit(&state, name, "sign_in".to_owned(), StatusCode::UNAUTHORIZED).await },
        );
    }
    let message = if known.is_empty() {
        "There are no accounts yet. On the server, run: tidemark user add NAME --role admin"
    } else {
        "The name or the password is wrong."
    };
    page(StatusCode::UNAUTHORIZED, &form, Some(message))
}

async fn sign_out(
    extract::State(state): extract::State<State>,
    request: Parts,
    cookies: CookieJar,
) -> Response {
    if let Some(hash) = cookies.get(COOKIE).map(|cookie| accounts::hash_secret(cookie.value())) {
        let _turn = TURN.acquire().await;
        if let Err(error) = blocking(move || Store::open(&state.own_session())?.end_session(&hash)).await {
            return cannot_check_accounts(SIGN_OUT, &error);
        }
    }
    ([cookie(&request, COOKIE, "", Duration::ZERO)], Redirect::to(SIGN_IN)).into_response()
}

fn cookie(request: &Parts, name: &str, value: &str, lifetime: Duration) -> (header::HeaderName, String) {
    let is_https = |header| origin::text(request, header).is_some_and(|value| value.starts_with("https"));
    let secure = if is_https("origin") || is_https("x-forwarded-proto") { "; Secure" } else { "" };
    let seconds = lifetime.as_secs();
    (header::SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))
}
