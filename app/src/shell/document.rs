//! The HTML document around the app.

use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_meta::MetaTags;

use crate::App;
use crate::ui::PRELOADED_ID;
use crate::ui::preload::Preloads;

/// Gives the address of an embedded file, such as `tidemark.css`.
pub type Assets<'a> = &'a dyn Fn(&str) -> String;

/// A whole page from the server.
pub fn document(assets: Assets<'_>) -> AnyView {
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

/// The static site's one page, which the wasm fills. `inline` holds the names and addresses of data files.
pub fn static_document(assets: Assets<'_>, inline: Vec<(String, String)>) -> String {
    let inline = inline.into_iter().map(|(id, href)| view! { <link rel="alternate" id=id href=href /> });
    let page = view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>{head(assets)}<title>"Tidemark"</title>{inline.collect_view()}</head>
            <body><noscript>"These docs need JavaScript."</noscript></body>
        </html>
    };
    page.to_html()
}

fn head(assets: Assets<'_>) -> AnyView {
    // The theme is set before the first paint, which the wasm would be too late for.
    let theme =
        format!("document.documentElement.dataset.theme=localStorage[{:?}]", super::theme::STORAGE_KEY);
    let (glue, wasm) = (assets("tidemark.js"), assets("tidemark_bg.wasm"));
    let start = format!("import start from '{glue}';start({{module_or_path:'{wasm}'}})");
    view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <script nonce=use_nonce() inner_html=theme></script>
        <link rel="icon" type="image/svg+xml" href=assets("logo.svg") />
        <link rel="stylesheet" href=assets("tidemark.css") />
        <script type="module" nonce=use_nonce() inner_html=start></script>
    }
    .into_any()
}
