//! A request that the user starts, such as a write.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::{Activity, ErrorView, activity};
use crate::Problem;

pub struct Task<T> {
    outcome: RwSignal<Option<Result<T, Problem>>>,
    busy: RwSignal<bool>,
    activity: Activity,
}

impl<T> Clone for Task<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Task<T> {}

pub fn task<T: Send + Sync + 'static>() -> Task<T> {
    Task { outcome: RwSignal::new(None), busy: RwSignal::new(false), activity: activity() }
}

impl<T: Clone + Send + Sync + 'static> Task<T> {
    /// Sends the request, unless one is under way, and refreshes the page's loads when it ends.
    pub fn run(self, request: impl Future<Output = Result<T, Problem>> + 'static) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.outcome.set(None);
        self.activity.request_started();
        spawn_local(async move {
            self.outcome.try_set(Some(request.await));
            self.busy.try_set(false);
            self.activity.refresh();
            self.activity.request_ended();
        });
    }

    pub fn busy(self) -> Signal<bool> {
        self.busy.into()
    }

    /// The last request's value, if it succeeded.
    pub fn get(self) -> Option<T> {
        self.outcome.get()?.ok()
    }

    pub fn clear(self) {
        self.outcome.set(None);
    }

    /// Draws nothing until a request ends, then its value or its error.
    pub fn view<V: IntoView + 'static>(self, render: impl Fn(T) -> V + Send + Sync + 'static) -> AnyView {
        (move || {
            self.outcome.get().map(|outcome| match outcome {
                Ok(value) => render(value).into_any(),
                Err(problem) => view! { <ErrorView diagnostic=problem.diagnostic /> }.into_any(),
            })
        })
        .into_any()
    }
}
