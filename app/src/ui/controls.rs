//! Buttons and form controls.

use leptos::prelude::*;

use super::Icon;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ButtonKind {
    #[default]
    Plain,
    /// The one action that the page is for.
    Primary,
    Danger,
}

/// A button. A link looks like one with `class="button"`.
#[component]
pub fn Button(
    #[prop(optional)] kind: ButtonKind,
    #[prop(optional)] icon: Option<Icon>,
    #[prop(optional, into)] disabled: Signal<bool>,
    /// Shows a spinner and ignores clicks, but keeps the keyboard's focus.
    #[prop(optional, into)]
    busy: Signal<bool>,
    /// Without it the button submits its form.
    #[prop(optional, into)]
    on_click: Option<Callback<()>>,
    children: Children,
) -> impl IntoView {
    let class = match kind {
        ButtonKind::Plain => "button",
        ButtonKind::Primary => "button primary",
        ButtonKind::Danger => "button danger",
    };
    let click = move |event: leptos::ev::MouseEvent| {
        if busy.get_untracked() {
            event.prevent_default();
        } else if let Some(on_click) = on_click {
            on_click.run(());
        }
    };
    view! {
        <button
            type=if on_click.is_some() { "button" } else { "submit" }
            class=class
            disabled=disabled
            aria-busy=move || busy.get().then_some("true")
            on:click=click
        >
            {icon.map(super::icon)}
            {children()}
        </button>
    }
}

/// A label around one control.
#[component]
pub fn Field(#[prop(into)] label: String, children: Children) -> impl IntoView {
    view! {
        <label class="field">
            <span class="field-label">{label}</span>
            {children()}
        </label>
    }
}

/// Put it in a [`Field`], or name it with `attr:aria-label`.
#[component]
pub fn TextInput(
    value: RwSignal<String>,
    #[prop(optional, into)] placeholder: Option<String>,
    /// The input's type, such as `search`, `date` or `password`.
    #[prop(default = "text")]
    kind: &'static str,
) -> impl IntoView {
    view! {
        <input
            type=kind
            placeholder=placeholder
            autocomplete="off"
            spellcheck="false"
            value=value.get_untracked()
            prop:value=value
            on:input=move |event| value.set(event_target_value(&event))
        />
    }
}

/// Put it in a [`Field`], or name it with `attr:aria-label`.
#[component]
pub fn Select(
    /// Each option's value and label.
    options: Vec<(String, String)>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_change: Callback<(String,)>,
) -> impl IntoView {
    let options = options.into_iter().map(|(option, label)| {
        let key = option.clone();
        let selected = Memo::new(move |_| *value.read() == key);
        view! { <option value=option selected=selected prop:selected=selected>{label}</option> }
    });
    view! {
        <select on:change=move |event| on_change.run((event_target_value(&event),))>{options.collect_view()}</select>
    }
}

#[component]
pub fn Checkbox(
    #[prop(into)] label: String,
    #[prop(into)] checked: Signal<bool>,
    #[prop(into)] on_change: Callback<(bool,)>,
) -> impl IntoView {
    view! {
        <label class="checkbox">
            <input
                type="checkbox"
                checked=checked.get_untracked()
                prop:checked=checked
                on:change=move |event| on_change.run((event_target_checked(&event),))
            />
            {label}
        </label>
    }
}
