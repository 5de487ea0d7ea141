//! Refreshes the page when the server says that something changed.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{EventSource, MessageEvent};

use crate::ui::Activity;

/// Listens for as long as the page is open. `revision` is the one that the page was rendered at.
pub(super) fn follow_changes(mut revision: String, activity: Activity) {
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let latest = event.data().as_string().unwrap_or_default();
        if latest != revision {
            revision = latest;
            activity.refresh();
        }
    })
    .into_js_value();

    // A browser allows six connections to a host, so a hidden tab gives its own up.
    let mut source: Option<EventSource> = None;
    let mut connect_if_visible = move || {
        if let Some(previous) = source.take() {
            previous.close();
        }
        if !document().hidden() {
            source = EventSource::new("/events").ok();
        }
        if let Some(source) = &source {
            source.set_onmessage(Some(on_message.unchecked_ref()));
        }
    };
    connect_if_visible();
    let on_visibility = Closure::<dyn FnMut()>::new(connect_if_visible).into_js_value();
    document().set_onvisibilitychange(Some(on_visibility.unchecked_ref()));
}
