//! Addresses of pages.
//!
//! The static site is one file under an unknown path, so there the query string names the page.

use url::form_urlencoded::byte_serialize;

use crate::catalog::site;

/// Makes text safe as a path segment or a query value.
pub fn encode(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

pub fn overview() -> String {
    if site().is_some() { "?page=overview" } else { "/" }.to_owned()
}

pub fn node(unique_id: &str) -> String {
    let prefix = if site().is_some() { "?node=" } else { "/nodes/" };
    format!("{prefix}{}", encode(unique_id))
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
