//! Links to what is built on a seed or a source.

use leptos::prelude::*;
use tidemark_report::seed::Dependent;

use crate::links;
use crate::ui::{Icon, format, icon};

/// How many get a link of their own.
pub const NAMED: usize = 12;

/// Links to the first of `total` nodes, and to the graph for the rest. `selector` selects them all.
pub(crate) fn dependent_links(first: &[Dependent], total: usize, selector: &str) -> AnyView {
    let link = |node: &Dependent| {
        let symbol = match node.kind.as_str() {
            "exposure" => Icon::Exposure,
            "snapshot" => Icon::History,
            _ => Icon::Model,
        };
        view! { <a class="tag" href=links::node(&node.unique_id) title=node.kind.clone()>{icon(symbol)}{node.name.clone()}</a> }
    };
    let more = format::more(total, NAMED)
        .map(|more| view! { <a class="small" href=links::lineage(selector)>{more}</a> });
    view! { <span class="dependents">{first.iter().take(NAMED).map(link).collect_view()}{more}</span> }
        .into_any()
}
