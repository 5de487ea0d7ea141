//! State kept in the address, so that a pasted link shows the same view.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate, use_params_map};
use url::form_urlencoded::{Serializer, parse};

/// A `:name` segment of the route.
pub fn param(name: &'static str) -> Memo<String> {
    let params = use_params_map();
    Memo::new(move |_| params.read().get(name).unwrap_or_default())
}

/// One key of the query string. An absent key reads as empty text, and empty text removes the key.
#[derive(Clone, Copy)]
pub struct Query {
    key: &'static str,
    value: Memo<String>,
    path: Memo<String>,
    search: Memo<String>,
    navigate: Callback<(String, bool)>,
}

pub fn query(key: &'static str) -> Query {
    let location = use_location();
    let search = location.search;
    let navigate = use_navigate();
    Query {
        key,
        value: Memo::new(move |_| {
            let search = search.read();
            parse(search.as_bytes()).find(|(name, _)| name == key).map_or_default(|(_, value)| value.into())
        }),
        path: location.pathname,
        search,
        navigate: Callback::new(move |(address, replace): (String, bool)| {
            navigate(
                &address,
                NavigateOptions { resolve: false, replace, scroll: false, ..Default::default() },
            );
        }),
    }
}

impl Query {
    pub fn get(self) -> String {
        self.value.get()
    }

    /// The value as a count, such as a page number; 0 when absent or unreadable.
    pub fn number(self) -> u64 {
        self.value.read().parse().unwrap_or(0)
    }

    /// [`Self::number`], as a position in a list.
    pub fn index(self) -> usize {
        usize::try_from(self.number()).unwrap_or(usize::MAX)
    }

    pub fn set(self, value: &str) {
        self.set_with(value, &[]);
    }

    /// Changes other keys in the same step, as when a new filter resets the page number.
    pub fn set_with(self, value: &str, others: &[(&str, &str)]) {
        self.navigate.run((untrack(|| self.href_with(value, others)), false));
    }

    /// Sets the value without a new history entry, for text as it is typed.
    pub fn replace(self, value: &str, others: &[(&str, &str)]) {
        self.navigate.run((untrack(|| self.href_with(value, others)), true));
    }

    /// The current address with this value.
    pub fn href(self, value: &str) -> String {
        self.href_with(value, &[])
    }

    pub fn href_with(self, value: &str, others: &[(&str, &str)]) -> String {
        let changes = [&[(self.key, value)], others].concat();
        format!("{}{}", self.path.get(), changed_search(&self.search.read(), &changes))
    }
}

/// Text in a field that follows the address, and goes back into it when its form is sent.
pub fn draft_of(source: impl Fn() -> String + Send + Sync + 'static) -> RwSignal<String> {
    let draft = RwSignal::new(untrack(&source));
    Effect::new(move || draft.set(source()));
    draft
}

fn changed_search(search: &str, changes: &[(&str, &str)]) -> String {
    let search = Serializer::new(String::new())
        .extend_pairs(parse(search.as_bytes()).filter(|(name, _)| changes.iter().all(|(key, _)| key != name)))
        .extend_pairs(changes.iter().filter(|(_, value)| !value.is_empty()))
        .finish();
    if search.is_empty() { search } else { format!("?{search}") }
}

#[cfg(test)]
mod tests {
    use super::changed_search;

    #[test]
    fn a_change_keeps_other_keys_and_escapes_its_value() {
        assert_eq!(changed_search("tab=code&select=a", &[("select", "+b&c")]), "?tab=code&select=%2Bb%26c");
        assert_eq!(changed_search("page=2", &[("page", "")]), "");
    }
}
