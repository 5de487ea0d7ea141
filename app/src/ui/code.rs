//! Code to read and copy.

use std::time::Duration;

use leptos::prelude::*;

use super::{Icon, icon};

#[component]
pub fn CodeBlock(
    #[prop(into)] code: String,
    /// The same code as escaped, highlighted HTML from the server.
    #[prop(optional, into)]
    html: Option<String>,
) -> impl IntoView {
    let body = match html {
        Some(html) => view! { <code inner_html=html></code> }.into_any(),
        None => view! { <code>{code.clone()}</code> }.into_any(),
    };
    view! {
        <div class="code-block">
            <pre tabindex="0">{body}</pre>
            <CopyButton text=code />
        </div>
    }
}

#[component]
fn CopyButton(#[prop(into)] text: String) -> impl IntoView {
    let copied = RwSignal::new(false);
    let copy = move |_| {
        let clipboard = window().navigator().clipboard();
        // Browsers offer the clipboard only on loopback and over HTTPS.
        if clipboard.is_undefined() {
            window().prompt_with_message_and_default("Copy this text", &text).ok();
            return;
        }
        let written = clipboard.write_text(&text);
        leptos::task::spawn_local(async move {
            copied.try_set(written.await.is_ok());
            set_timeout(move || _ = copied.try_set(false), Duration::from_millis(1500));
        });
    };
    let label = move || if copied.get() { "Copied" } else { "Copy" };
    view! {
        <button type="button" class="button quiet square copy" aria-label=label title=label on:click=copy>
            {move || icon(if copied.get() { Icon::Check } else { Icon::Copy })}
        </button>
    }
}
