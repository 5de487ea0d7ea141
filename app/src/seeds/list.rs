//! Every seed, and the way to a new one.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::seed::SeedSummary;

use super::list_seeds;
use super::uploader::Uploader;
use crate::links;
use crate::ui::{Ago, Card, Empty, Heading, Icon, Page, Table, format, load, use_may};

#[component]
pub fn SeedsPage() -> impl IntoView {
    let seeds = load(|| (), |()| list_seeds());
    let staged = RwSignal::new(None);
    let may_upload = use_may(Role::Operator);
    view! {
        <Page title="Seeds" subtitle="Small tables that are kept as files in the project.">
            <Show when=move || may_upload.get()>
                <Uploader staged />
            </Show>
            <Show when=move || staged.read().is_none()>{seeds.view(|seeds| seed_table(&seeds))}</Show>
        </Page>
    }
}

fn seed_table(seeds: &[SeedSummary]) -> AnyView {
    if seeds.is_empty() {
        let detail = "Upload a file here, or put a CSV file into the project's seeds folder.";
        return view! { <Card><Empty title="No seeds yet" detail icon=Icon::Table /></Card> }.into_any();
    }
    let row = |seed: &SeedSummary| {
        let name =
            seed.package.as_ref().map_or(seed.name.clone(), |package| format!("{package}.{}", seed.name));
        let uploaded = match &seed.latest {
            Some(version) => {
                view! { <Ago at=version.loaded_at />{format!(" by {}", version.author)} }.into_any()
            }
            None => view! { <span class="muted">"Never"</span> }.into_any(),
        };
        view! {
            <tr>
                <td>
                    <a href=links::seed(&name)>{name.clone()}</a>
                    <div class="muted small">{seed.description.clone()}</div>
                </td>
                <td class="mono small">{seed.file.clone()}</td>
                <td class="number">{format::bytes(seed.bytes)}</td>
                <td>{uploaded}</td>
            </tr>
        }
    };
    let headings = vec!["Seed".into(), "File".into(), Heading::number("Size"), "Last upload".into()];
    let rows = seeds.iter().map(row).collect_view();
    view! { <Card flush=true><Table label="Seeds" headings>{rows}</Table></Card> }.into_any()
}
