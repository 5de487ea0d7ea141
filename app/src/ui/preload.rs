//! The server's half of `load`: answers found while a page is rendered.

use std::collections::BTreeMap;

use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;

/// Each answer as JSON, by call site and input.
#[derive(Clone, Copy)]
pub(crate) struct Preloads(StoredValue<BTreeMap<String, String>>);

impl Preloads {
    pub(crate) fn provide() -> Self {
        let preloads = Self(StoredValue::new(BTreeMap::new()));
        provide_context(preloads);
        preloads
    }

    /// JSON that cannot end the script element it is put in.
    pub(crate) fn script_text(self) -> String {
        self.0
            .with_value(|answers| serde_json::to_string(answers).unwrap_or_default())
            .replace('<', "\\u003c")
    }
}

/// Waits for an answer and keeps it for the browser. Asking twice gives the first answer, as hydration will.
pub(super) fn resolve<T, F>(key: String, request: impl FnOnce() -> F) -> T
where
    T: Serialize + DeserializeOwned,
    F: Future<Output = T>,
{
    let preloads = use_context::<Preloads>();
    let known =
        preloads.and_then(|all| all.0.with_value(|answers| serde_json::from_str(answers.get(&key)?).ok()));
    if let Some(answer) = known {
        return answer;
    }
    // One failed panel must not set the status of the whole page.
    let scope = Owner::new();
    let answer = scope.with(|| {
        provide_context(ResponseOptions::default());
        tokio::task::block_in_place(|| Handle::current().block_on(request()))
    });
    if let (Some(preloads), Ok(json)) = (preloads, serde_json::to_string(&answer)) {
        preloads.0.write_value().insert(key, json);
    }
    answer
}
