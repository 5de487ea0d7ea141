//! A modal dialog. The browser traps the focus and closes it on Escape.

use leptos::html;
use leptos::prelude::*;

use super::{Button, ButtonKind, Icon, icon};

/// Its children exist only while it is open. End them with a `<div class="dialog-actions">`.
#[component]
pub fn Dialog(
    open: RwSignal<bool>,
    #[prop(into)] title: Signal<String>,
    #[prop(optional)] class: &'static str,
    children: ChildrenFn,
) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || {
        let Some(dialog) = element.get() else { return };
        if !open.get() {
            dialog.close();
        } else if !dialog.open() && dialog.show_modal().is_err() {
            open.set(false);
        }
    });
    let close_on_backdrop = move |event: leptos::ev::MouseEvent| {
        if event.target() == event.current_target() {
            open.set(false);
        }
    };
    // The event arrives late, perhaps after the dialog has been opened again.
    let closed = move |_| {
        if element.try_get_untracked().flatten().is_some_and(|dialog| !dialog.open()) {
            open.try_set(false);
        }
    };
    view! {
        <dialog
            node_ref=element
            class=format!("dialog {class}")
            aria-label=title
            on:close=closed
            on:mousedown=close_on_backdrop
        >
            <div class="dialog-header">
                <h2>{title}</h2>
                <button type="button" class="button quiet square" aria-label="Close" on:click=move |_| open.set(false)>
                    {icon(Icon::Close)}
                </button>
            </div>
            <div class="dialog-body">{move || open.get().then(|| children())}</div>
        </dialog>
    }
}

/// Asks before an action, and closes whichever way it is answered.
#[component]
pub fn Confirm(
    open: RwSignal<bool>,
    #[prop(into)] title: Signal<String>,
    #[prop(into)] question: String,
    /// The label of the button that goes ahead.
    #[prop(into)]
    action: Signal<String>,
    #[prop(default = ButtonKind::Danger)] kind: ButtonKind,
    #[prop(into)] on_confirm: Callback<()>,
) -> impl IntoView {
    let go_ahead = move || {
        open.set(false);
        on_confirm.run(());
    };
    view! {
        <Dialog open title>
            <p>{question.clone()}</p>
            <div class="dialog-actions">
                <Button on_click=move || open.set(false)>"Back"</Button>
                <Button kind on_click=go_ahead>{action}</Button>
            </div>
        </Dialog>
    }
}
