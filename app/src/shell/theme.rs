//! The choice between light, dark and the system's theme.

use leptos::prelude::*;

use crate::ui::{Icon, icon};

pub(super) const STORAGE_KEY: &str = "tidemark-theme";

const THEMES: [(&str, &str, Icon); 3] = [
    ("light", "Light theme", Icon::Sun),
    ("dark", "Dark theme", Icon::Moon),
    ("system", "System theme", Icon::Monitor),
];

#[component]
pub(super) fn ThemeSwitch() -> impl IntoView {
    let chosen = RwSignal::new("system".to_owned());
    Effect::new(move || {
        if let Some(stored) = storage().and_then(|storage| storage.get_item(STORAGE_KEY).ok()?) {
            chosen.set(stored);
        }
    });
    let choose = move |theme: &str| {
        chosen.set(theme.to_owned());
        // Without storage the choice still holds until the page is left.
        storage().and_then(|storage| storage.set_item(STORAGE_KEY, theme).ok());
        document().document_element().and_then(|root| root.set_attribute("data-theme", theme).ok());
    };
    let buttons = THEMES.map(|(theme, label, symbol)| {
        let pressed = move || (*chosen.read() == theme).to_string();
        view! {
            <button type="button" aria-label=label title=label aria-pressed=pressed on:click=move |_| choose(theme)>
                {icon(symbol)}
            </button>
        }
    });
    view! { <div class="segmented" role="group" aria-label="Theme">{buttons.collect_view()}</div> }
}

fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok().flatten()
}
