//! The sign-in form, which needs no script.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use leptos::prelude::*;
use serde::Deserialize;

use super::sign_in::SIGN_IN;
use crate::web::assets::FOLDER;

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub name: String,
    pub password: String,
    next: String,
}

impl Fields {
    /// Only a path on this server. Browsers read `//` and `/\` as the start of another host.
    pub fn destination(&self) -> &str {
        let is_own = self.next.starts_with('/')
            && !self.next.starts_with("//")
            && self.next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
        if is_own { &self.next } else { "/" }
    }
}

pub fn page(status: StatusCode, form: &Fields, message: Option<&'static str>) -> Response {
    let document = view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>"Sign in · Tidemark"</title>
                <link rel="icon" type="image/svg+xml" href=format!("{FOLDER}/logo.svg") />
                <link rel="stylesheet" href=format!("{FOLDER}/tidemark.css") />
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
