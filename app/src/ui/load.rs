//! Loading a server function's answer into a page.
//!
//! The server resolves each load as it renders and writes the answers into the page, keyed by call site and
//! input. Leptos resources are matched by order of creation instead, which breaks when loads are nested.

use std::fmt::Debug;
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::feedback::Loading;
use super::{Button, ErrorView, Icon, Notice, Tone, activity};
use crate::{Problem, ProblemKind};

/// The element that carries the server's answers to the browser.
pub(crate) const PRELOADED_ID: &str = "preloaded";

type Answer<T> = Result<T, Problem>;
type Request<T> = Pin<Box<dyn Future<Output = Answer<T>>>>;

/// An answer that follows its input. The old one stays visible while a new one is on its way.
pub struct Loaded<T> {
    answer: RwSignal<Option<Answer<T>>>,
    pending: RwSignal<bool>,
    retry: Trigger,
}

impl<T> Clone for Loaded<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Loaded<T> {}

/// Loads `fetch(source())` on the server with the page, and again in the browser whenever `source` changes,
/// the project is edited, or a run ends.
#[track_caller]
pub fn load<S, T, F>(
    source: impl Fn() -> S + Send + Sync + 'static,
    fetch: impl Fn(S) -> F + 'static,
) -> Loaded<T>
where
    S: Clone + Debug + PartialEq + Send + Sync + 'static,
    T: PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Answer<T>> + 'static,
{
    let source = Memo::new(move |_| source());
    let key = format!("{} {:?}", Location::caller(), source.get_untracked());
    #[cfg(feature = "ssr")]
    let first = Some(super::preload::resolve(key, || fetch(source.get_untracked())));
    #[cfg(not(feature = "ssr"))]
    let first = preloaded(&key).and_then(|json| serde_json::from_str(&json).ok());
    let activity = activity();
    Loaded::follow(
        first,
        Box::new(move || {
            activity.track_refreshes();
            let input = source.get();
            Box::pin(untrack(|| fetch(input)))
        }),
    )
}

/// Like [`load`], for slow or costly answers: it starts in the browser, and only `source` repeats it.
pub fn load_later<S, T, F>(
    source: impl Fn() -> S + Send + Sync + 'static,
    fetch: impl Fn(S) -> F + 'static,
) -> Loaded<T>
where
    S: Clone + PartialEq + Send + Sync + 'static,
    T: PartialEq + Send + Sync + 'static,
    F: Future<Output = Answer<T>> + 'static,
{
    let source = Memo::new(move |_| source());
    Loaded::follow(
        None,
        Box::new(move || {
            let input = source.get();
            Box::pin(untrack(|| fetch(input)))
        }),
    )
}

/// The server's answer as JSON, until hydration is over and the element is removed.
#[cfg(not(feature = "ssr"))]
fn preloaded(key: &str) -> Option<String> {
    thread_local! {
        /// Parsed once, however many loads a page has.
        static ANSWERS: std::cell::OnceCell<Option<wasm_bindgen::JsValue>> = const { std::cell::OnceCell::new() };
    }
    let element = document().get_element_by_id(PRELOADED_ID)?;
    let parse = || js_sys::JSON::parse(&element.text_content()?).ok();
    let answers = ANSWERS.with(|answers| answers.get_or_init(parse).clone())?;
    js_sys::Reflect::get(&answers, &key.into()).ok()?.as_string()
}

impl<T: PartialEq + Send + Sync + 'static> Loaded<T> {
    fn follow(first: Option<Answer<T>>, request: Box<dyn Fn() -> Request<T>>) -> Self {
        let has_first = first.is_some();
        let loaded =
            Self { answer: RwSignal::new(first), pending: RwSignal::new(!has_first), retry: Trigger::new() };
        let activity = activity();
        let latest = StoredValue::new(0_u32);
        Effect::new(move |previous: Option<()>| {
            loaded.retry.track();
            // A future does nothing until it is polled, so this only subscribes to the inputs.
            let request = request();
            if has_first && previous.is_none() {
                return;
            }
            let ticket = latest.get_value().wrapping_add(1);
            latest.set_value(ticket);
            loaded.pending.set(true);
            activity.request_started();
            spawn_local(async move {
                let answer = request.await;
                if latest.try_get_value() == Some(ticket) {
                    loaded.accept(answer);
                }
                activity.request_ended();
            });
        });
        loaded
    }

    /// An unchanged answer redraws nothing, so a refresh leaves forms and focus alone.
    fn accept(self, answer: Answer<T>) {
        let answer = Some(answer);
        if self.answer.with_untracked(|current| *current != answer) {
            self.answer.set(answer);
        }
        self.pending.set(false);
    }
}

impl<T: Send + Sync + 'static> Loaded<T> {
    pub fn reload(self) {
        self.retry.notify();
    }

    pub fn is_pending(self) -> bool {
        self.pending.get()
    }

    pub fn problem(self) -> Option<Problem> {
        self.answer.try_with(|answer| answer.as_ref()?.as_ref().err().cloned()).flatten()
    }

    /// Reads from the value, if it has arrived.
    pub fn map<U>(self, read: impl FnOnce(&T) -> U) -> Option<U> {
        self.answer.try_with(|answer| answer.as_ref()?.as_ref().ok().map(read)).flatten()
    }
}

impl<T: Clone + Send + Sync + 'static> Loaded<T> {
    pub fn get(self) -> Option<T> {
        self.map(T::clone)
    }

    /// Draws the value, or the loading state, or the error with a way to try again.
    pub fn view<V: IntoView + 'static>(self, render: impl Fn(T) -> V + Send + Sync + 'static) -> AnyView {
        self.erased_view(Arc::new(move |value| render(value).into_any()))
    }

    fn erased_view(self, render: Arc<dyn Fn(T) -> AnyView + Send + Sync>) -> AnyView {
        reactive(Box::new(move || match self.answer.get() {
            None => view! { <Loading /> }.into_any(),
            Some(Ok(value)) => render(value),
            Some(Err(problem)) => problem_view(problem, self.retry),
        }))
    }
}

/// Not generic, so that the code for a reactive view exists once and not once for each answer's type.
fn reactive(view: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
    view.into_any()
}

fn problem_view(problem: Problem, retry: Trigger) -> AnyView {
    let Problem { kind, diagnostic } = problem;
    match kind {
        ProblemKind::NotFound => crate::shell::not_found(diagnostic.message.clone()),
        ProblemKind::Forbidden => {
            view! { <Notice tone=Tone::Unknown title=diagnostic.message.clone() /> }.into_any()
        }
        ProblemKind::Failed => view! {
            <ErrorView diagnostic>
                <Button icon=Icon::Refresh on_click=move || retry.notify()>"Try again"</Button>
            </ErrorView>
        }
        .into_any(),
    }
}
