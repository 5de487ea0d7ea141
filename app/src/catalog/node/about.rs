//! The first tab: the description, the neighbours and the settings.

use leptos::prelude::*;

use super::{health_mark, prose};
use crate::catalog::{Kind, Links, NodeDetail, NodeLink, site};
use crate::lineage::Neighbourhood;
use crate::links;
use crate::ui::{Card, Fact, format};

#[component]
pub fn About(node: NodeDetail) -> impl IntoView {
    let NodeDetail {
        node: NodeLink { id, kind, .. },
        html,
        url,
        tags,
        properties,
        config,
        parents,
        children,
        macros,
        ..
    } = node;
    let description = if html.is_empty() {
        view! { <p class="muted">"No description yet. Add one under "<code>"description:"</code>" in a properties file."</p> }.into_any()
    } else {
        prose(html)
    };
    let is_drawn =
        !kind.is_test() && !matches!(kind, Kind::Macro | Kind::Hook) && parents.total + children.total > 0;
    let url = url.map(|url| view! { <Fact label="Address"><a href=url.clone() rel="external noopener noreferrer">{url.clone()}</a></Fact> });
    let tags = (!tags.is_empty()).then(|| {
        let tag = |tag: String| view! { <a class="tag" href=site().is_none().then(|| links::lineage(&format!("tag:{tag}")))>{tag.clone()}</a> };
        view! { <Fact label="Tags"><span class="row">{tags.into_iter().map(tag).collect_view()}</span></Fact> }
    });
    let properties =
        properties.into_iter().map(|(label, value)| view! { <Fact label>{value}</Fact> }).collect_view();
    let config = (!config.is_empty()).then(|| {
        let setting = |(label, value): (String, String)| view! { <Fact label><code>{value}</code></Fact> };
        view! { <Card title="Config"><dl class="facts node-config">{config.into_iter().map(setting).collect_view()}</dl></Card> }
    });
    view! {
        <div class="node-about">
            <div class="stack">
                <Card title="Description">{description}</Card>
                {is_drawn.then(|| view! { <Card title="Lineage" flush=true><Neighbourhood id /></Card> })}
                <div class="node-neighbours">
                    {neighbours("Depends on", parents)}
                    {neighbours("Used by", children)}
                    {neighbours("Macros", macros)}
                </div>
            </div>
            <div class="stack">
                <Card title="Details"><dl class="facts">{url}{properties}{tags}</dl></Card>
                {config}
            </div>
        </div>
    }
}

fn neighbours(title: &'static str, Links { first, total }: Links) -> Option<AnyView> {
    let more = format::more(total, first.len());
    let row = |node: NodeLink| {
        view! {
            <li>
                {node.kind.symbol()}
                <a class="truncate" href=links::node(&node.id)>{node.name}</a>
                {health_mark(node.health)}
            </li>
        }
    };
    (total > 0).then(|| {
        view! {
            <Card title actions=move || view! { <span class="count">{format::count(total)}</span> } flush=true>
                <ul class="list">
                    {first.into_iter().map(row).collect_view()}
                    {more.map(|more| view! { <li class="muted">{more}</li> })}
                </ul>
            </Card>
        }
        .into_any()
    })
}
