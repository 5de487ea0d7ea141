//! The HTML document around the app.

use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_meta::MetaTags;

use crate::App;
use crate::ui::PRELOADED_ID;
use crate::ui::preload::Preloads;

/// A whole page. `assets` is the address of the folder with the styles and the wasm.
pub fn document(assets: &str) -> AnyView {
    let preloads = Preloads::provide();
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>{head(assets)}<MetaTags /></head>
            <body>
                <App />
                // A closure, so that it is evaluated after everything above has been rendered.
                {move || view! { <script type="application/json" id=PRELOADED_ID inner_html=preloads.script_text()></script> }}
            </body>
        </html>
    }
    .into_any()
}

/// What the live app and the static site both need in their `<head>`.
pub fn head(assets: &str) -> AnyView {
    // The theme is set before the first paint, which the wasm would be too late for.
    let theme =
        format!("document.documentElement.dataset.theme=localStorage[{:?}]", super::theme::STORAGE_KEY);
    let start = format!("import start from '{assets}/tidemark.js';start()");
    view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <script nonce=use_nonce() inner_html=theme></script>
        <link rel="icon" type="image/svg+xml" href=format!("{assets}/logo.svg") />
        <link rel="stylesheet" href=format!("{assets}/tidemark.css") />
        <script type="module" nonce=use_nonce() inner_html=start></script>
    }
    .into_any()
}
