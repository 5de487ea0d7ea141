//! One seed: its rows, its versions, and the way to replace it.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::seed::{RowPage, SeedDetail, Staged, Version};

use super::uploader::Uploader;
use super::{describe_seed, seed_rows, stage_seed_version};
use crate::dependents::dependent_links;
use crate::links;
use crate::runs::{RunButton, command_line};
use crate::ui::{
    Ago, Badge, Button, Card, DataTable, Empty, Fact, Heading, Icon, Notice, Page, Pager, Tab, Table, Tabs,
    Tone, format, icon, load, param, query, task, use_may,
};

#[component]
pub fn SeedPage() -> impl IntoView {
    let name = param("name");
    // Another seed starts afresh, without this one's upload.
    move || view! { <OneSeed name=name.get() /> }
}

#[component]
fn OneSeed(name: String) -> impl IntoView {
    let name = StoredValue::new(name);
    let seed = load(move || name.get_value(), describe_seed);
    let (tab, may_write, may_read) = (query("tab"), use_may(Role::Operator), use_may(Role::Analyst));
    let is_found = Memo::new(move |_| seed.map(|_| ()).is_some());
    let is_writable =
        Memo::new(move |_| may_write.get() && seed.map(|seed| seed.summary.package.is_none()) == Some(true));
    let staged = RwSignal::new(None);
    let staging = task::<Staged>();
    Effect::new(move || {
        if let Some(version) = staging.get() {
            staged.set(Some(version));
            tab.set_with("upload", &[("version", ""), ("page", "")]);
        }
    });
    let restore = Callback::new(move |version| staging.run(stage_seed_version(name.get_value(), version)));
    let tabs = move || {
        let versions =
            Tab::new("versions", "Versions").count(seed.map(|seed| seed.versions.len() as u64).unwrap_or(0));
        let tabs = [Tab::new("", "Rows"), versions].into_iter();
        let tabs = tabs.chain(is_writable.get().then(|| Tab::new("upload", "Upload"))).collect();
        view! { <Tabs query=tab tabs resets=&["page", "version"] /> }
    };
    let shown_tab = Memo::new(move |_| tab.get());
    let panel = move || match shown_tab.get().as_str() {
        "versions" => {
            seed.view(move |seed| versions(&seed, &name.get_value(), is_writable.get().then_some(restore)))
        }
        "upload" if is_writable.get() => {
            let seed = untrack(|| seed.map(|seed| seed.summary.name.clone())).unwrap_or_default();
            view! { <Uploader staged seed /> }.into_any()
        }
        _ => view! { <Rows name=name.get_value() /> }.into_any(),
    };
    let actions = move || {
        view! {
            <Show when=move || is_found.get() && may_read.get()>
                <a class="button" rel="external" href=download_address(&name.get_value(), None)>
                    {icon(Icon::Download)}"Download"
                </a>
            </Show>
            <Show when=move || is_writable.get() && tab.get() != "upload">
                <a class="button primary" href=move || tab.href("upload")>{icon(Icon::Upload)}"Upload new rows"</a>
            </Show>
        }
    };
    view! {
        <Page title=name.get_value() parent=("Seeds", "/seeds") actions>
            {seed.view(|seed| facts(&seed))}
            {staging.view(|_| ())}
            <Show when=move || is_found.get()>{tabs}{panel}</Show>
        </Page>
    }
}

fn download_address(name: &str, version: Option<i32>) -> String {
    let version = version.map_or(String::new(), |number| format!("?version={number}"));
    format!("/downloads/seeds/{}{version}", links::encode(name))
}

fn facts(seed: &SeedDetail) -> AnyView {
    let SeedDetail { summary, relation, dependents, .. } = seed.clone();
    let feeds = dependent_links(&dependents, dependents.len(), &format!("{}+", summary.name));
    view! {
        {(!summary.description.is_empty()).then(|| view! { <p class="muted">{summary.description}</p> })}
        <dl class="facts inline">
            <Fact label="Table"><a class="mono" href=links::node(&summary.unique_id)>{relation}</a></Fact>
            <Fact label="File"><span class="mono">{summary.file}</span></Fact>
            {summary.package.map(|package| view! { <Fact label="From the package">{package}</Fact> })}
            {(!dependents.is_empty()).then(|| view! { <Fact label="Feeds">{feeds}</Fact> })}
        </dl>
    }
    .into_any()
}

#[component]
fn Rows(name: String) -> impl IntoView {
    let (page, version) = (query("page"), query("version"));
    let number = move || version.get().parse::<i32>().ok();
    let command = StoredValue::new(command_line(["seed", "--select", &name]));
    let rows = load(
        move || (name.clone(), number(), page.number().saturating_mul(RowPage::SIZE)),
        |(name, version, offset)| seed_rows(name, version, offset),
    );
    let table = move |rows: Option<RowPage>| {
        let Some(RowPage { grid, types, total }) = rows else {
            return view! {
                <Empty title="Not loaded yet" detail="The file is in the project, but the database has no table for it.">
                    <RunButton command=command.get_value() label="Load the file" />
                </Empty>
            }
            .into_any();
        };
        let headings = grid
            .columns
            .iter()
            .zip(&types)
            .map(|(name, data_type)| Heading::column(name, data_type))
            .collect();
        view! {
            <DataTable label="Rows" headings rows=grid.rows />
            {(total == 0).then(|| view! { <Empty title="No rows" /> })}
            <Pager query=page total page_size=RowPage::SIZE />
        }
        .into_any()
    };
    view! {
        {move || number().map(|number| view! {
            <Notice tone=Tone::Info title=format!("These are the rows of version {number}")>
                <a href=version.href_with("", &[("page", "")])>"Show the present table"</a>
            </Notice>
        })}
        <Card flush=true>{rows.view(table)}</Card>
    }
}

fn versions(seed: &SeedDetail, name: &str, restore: Option<Callback<i32>>) -> AnyView {
    if seed.versions.is_empty() {
        let detail = "Each upload becomes a version, which can be viewed, downloaded and restored.";
        return view! { <Card><Empty title="No versions yet" detail icon=Icon::History /></Card> }.into_any();
    }
    let row = |(position, version): (usize, &Version)| {
        let Version { number, loaded_at, author, note, rows, .. } = version.clone();
        let named = |action: &str| format!("{action} version {number}");
        view! {
            <tr>
                <td>
                    <span class="row">
                        {number}
                        {(position == 0).then(|| view! { <Badge tone=Tone::Good label="Latest" /> })}
                    </span>
                </td>
                <td><Ago at=loaded_at /></td>
                <td>{if author.is_empty() { "–".to_owned() } else { author }}</td>
                <td>{note}</td>
                <td class="number">{format::count(rows)}</td>
                <td>
                    <div class="row end version-actions">
                        <a class="button quiet" aria-label=named("View") href=format!("{}?version={number}", links::seed(name))>
                            "View"
                        </a>
                        <a class="button quiet" aria-label=named("Download") rel="external" href=download_address(name, Some(number))>
                            "Download"
                        </a>
                        {restore.map(|restore| view! {
                            <Button attr:aria-label=named("Restore") on_click=move || restore.run(number)>"Restore…"</Button>
                        })}
                    </div>
                </td>
            </tr>
        }
    };
    let headings = vec![
        "Version".into(),
        "Loaded".into(),
        "By".into(),
        "Note".into(),
        Heading::number("Rows"),
        Heading::number("Actions"),
    ];
    let rows = seed.versions.iter().enumerate().map(row).collect_view();
    view! { <Card flush=true><Table label="Versions" headings>{rows}</Table></Card> }.into_any()
}
