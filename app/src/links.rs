//! Addresses of pages.
//!
//! The static site is one file under an unknown path, so there the query string names the page.

use url::form_urlencoded::byte_serialize;

use crate::catalog::site;

/// Makes text safe as a path segment or a query value.
pub fn encode(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

/// Where the docs are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Venue {
    Server,
    StaticSite,
}

impl Venue {
    fn current() -> Self {
        if site().is_some() { Self::StaticSite } else { Self::Server }
    }

    pub fn overview(self) -> &'static str {
        if self == Self::Server { "/" } else { "?page=overview" }
    }

    pub fn node(self, unique_id: &str) -> String {
        format!("{}{}", if self == Self::Server { "/nodes/" } else { "?node=" }, encode(unique_id))
    }

    /// A file from one of the project's `asset-paths`.
    pub fn project_asset(self, path: &str) -> String {
        format!("{}project-assets/{path}", if self == Self::Server { "/" } else { "" })
    }
}

/// Puts the current path before an address that is only a query string, as the router's `navigate` needs.
pub fn absolute(address: &str) -> String {
    let path = address.starts_with('?').then(|| leptos::prelude::location().pathname().ok()).flatten();
    format!("{}{address}", path.unwrap_or_default())
}

pub fn overview() -> String {
    Venue::current().overview().to_owned()
}

pub fn node(unique_id: &str) -> String {
    Venue::current().node(unique_id)
}

/// A node's page, open at one tab.
pub fn node_tab(unique_id: &str, tab: &str) -> String {
    with_parameter(&node(unique_id), "tab", tab)
}

/// A node's page, open at one column.
pub fn column(unique_id: &str, column: &str) -> String {
    with_parameter(&node_tab(unique_id, "columns"), "column", column)
}

/// The graph, filtered by a selector unless that is empty.
pub fn lineage(select: &str) -> String {
    let page = if site().is_some() { "?page=lineage" } else { "/lineage" };
    if select.is_empty() { page.to_owned() } else { with_parameter(page, "select", select) }
}

pub fn seed(name: &str) -> String {
    format!("/seeds/{}", encode(name))
}

pub fn snapshot(name: &str) -> String {
    format!("/snapshots/{}", encode(name))
}

pub fn compare(name: &str) -> String {
    format!("/compare/{}", encode(name))
}

pub fn run(id: impl std::fmt::Display) -> String {
    format!("/runs/{id}")
}

fn with_parameter(address: &str, key: &str, value: &str) -> String {
    let separator = if address.contains('?') { '&' } else { '?' };
    format!("{address}{separator}{key}={}", encode(value))
}
