//! Signing in and out, with a plain form that needs no script.

use std::time::Duration;

use axum::Router;
use axum::extract::{self, DefaultBodyLimit, Form, Query};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum_extra::extract::CookieJar;
use leptos::prelude::*;
use serde::Deserialize;
use tidemark_store::Store;
use tokio::sync::Semaphore;

use super::accounts::{self, THROTTLE_WINDOW, Verdict};
use super::guard::{audit, cannot_check_accounts};
use super::origin;
use crate::backend::{State, blocking};

pub const SIGN_IN: &str = "/signin";
pub const SIGN_OUT: &str = "/signout";
pub const COOKIE: &str = "tidemark_session";
pub const THROTTLED: &str = "Too many attempts. Wait five minutes, then try again.";

const FORM_BYTES: usize = 32 * 1024;
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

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

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    password: String,
    next: String,
}

impl Fields {
    /// Only a path on this server. Browsers read `//` and `/\` as the start of another host.
    fn destination(&self) -> &str {
        let is_own = self.next.starts_with('/')
            && !self.next.starts_with("//")
            && self.next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
        if is_own { &self.next } else { "/" }
    }
}

async fn sign_in(
    extract::State(state): extract::State<State>,
    request: Parts,
    Form(form): Form<Fields>,
) -> Response {
    let name = accounts::account_name(&form.name);
    let lifetime = Duration::from_hours(24) * state.settings().server.session_days.into();
    let (server, account, password) = (state.clone(), name.clone(), form.password.clone());
    let turn = TURN.acquire().await;
    let attempt = blocking(move || {
        let _turn = turn;
        let store = Store::open(&server.own_session())?;
        Ok(match accounts::check_password(&store, &account, &password)? {
            Verdict::Right => Ok(accounts::start_session(&store, &account, lifetime)?),
            refused => Err((refused, store.accounts()?)),
        })
    });
    let (verdict, known) = match attempt.await {
        Err(error) => return cannot_check_accounts(SIGN_IN, &error),
        Ok(Err(refused)) => refused,
        Ok(Ok(secret)) => {
            audit(&state, name, "sign_in".to_owned(), StatusCode::OK).await;
            return (cookie(&request, &secret, lifetime), Redirect::to(form.destination())).into_response();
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
    (cookie(&request, "", Duration::ZERO), Redirect::to(SIGN_IN)).into_response()
}

fn cookie(request: &Parts, secret: &str, lifetime: Duration) -> [(header::HeaderName, String); 1] {
    let is_https = |header| origin::text(request, header).is_some_and(|value| value.starts_with("https"));
    let secure = if is_https("origin") || is_https("x-forwarded-proto") { "; Secure" } else { "" };
    let seconds = lifetime.as_secs();
    [(
        header::SET_COOKIE,
        format!("{COOKIE}={secret}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
    )]
}

fn page(status: StatusCode, form: &Fields, message: Option<&'static str>) -> Response {
    let document = view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>"Sign in · Tidemark"</title>
                <link rel="icon" type="image/svg+xml" href=format!("{}/logo.svg", crate::web::assets::FOLDER) />
                <link rel="stylesheet" href=crate::web::stylesheet() />
            </head>
            <body>
                <main class="sign-in">
                    <form class="card" method="post" action=SIGN_IN>
                        <div class="row"><span class="logo"></span><h1>"Sign in to Tidemark"</h1></div>
                        {message.map(|message| view! { <div class="notice tone-bad" role="alert">{message}</div> })}
                        <label class="field">
                            <span class="field-label">"Name"</span>
                            <input name="name" value=form.name.clone() autocomplete="username" required autofocus />
                        </label>
                        <label class="field">
                            <span class="field-label">"Password"</span>
                            <input name="password" type="password" autocomplete="current-password" required />
                        </label>
                        <input type="hidden" name="next" value=form.destination().to_owned() />
                        <button class="button primary">"Sign in"</button>
                    </form>
                </main>
            </body>
        </html>
    };
    (status, [(header::CONTENT_SECURITY_POLICY, POLICY)], Html(document.into_any().to_html())).into_response()
}
