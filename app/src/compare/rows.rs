//! The differing rows, with what the table holds beside what was expected.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::compare::{Class, Comparison, DifferingRow, RowFilter, RowPage};

use super::page::NO_FILTERS;
use super::{class_title, read_differing_rows};
use crate::links;
use crate::ui::{
    Card, Change, Checkbox, DiffRow, DiffTable, Empty, Heading, Icon, Pager, Query, Tab, Tabs, format, icon,
    load, query, use_may,
};

/// A link to the rows that have `value` for one filter, with every other filter cleared.
pub(super) fn rows_with(page: Query, filter: &str, value: &str) -> String {
    let others = NO_FILTERS.map(|(key, cleared)| (key, if key == filter { value } else { cleared }));
    format!("{}#rows", untrack(|| page.href_with("", &others)))
}

#[component]
pub(super) fn Rows(name: String, id: i64, comparison: Comparison) -> impl IntoView {
    if !use_may(Role::Analyst).get_untracked() {
        return view! { <Card title="Rows"><Empty title="Rows need the analyst role" /></Card> }.into_any();
    }
    let [class, state, column, day, page, cells] =
        ["class", "state", "column", "day", "page", "cells"].map(query);
    let filter = move || RowFilter {
        class: Class::ALL.into_iter().find(|known| known.as_str() == class.get()),
        pending: Some(state.get()).filter(|state| !state.is_empty()).map(|state| state == "pending"),
        column: column.get().parse().ok(),
        day: Some(day.get()).filter(|day| !day.is_empty()),
        page: page.index(),
    };
    let export = format!("{}/{id}/rows.csv", links::compare(&name));
    let rows = load(
        move || (name.clone(), id, filter()),
        |(name, id, filter)| read_differing_rows(name, id, filter),
    );
    let (drift, pending) = (comparison.drift, comparison.pending);
    let present = Class::ALL
        .into_iter()
        .map(|class| (class, drift.of(class) + pending.of(class)))
        .filter(|(_, count)| *count > 0);
    let classes: Vec<_> = std::iter::once(Tab::new("", "All"))
        .chain(present.map(|(class, count)| Tab::new(class.as_str(), class_title(class)).count(count)))
        .collect();
    let states = (drift.total() > 0 && pending.total() > 0).then(|| {
        let tabs = vec![
            Tab::new("", "Both"),
            Tab::new("drift", "Drift").count(drift.total()),
            Tab::new("pending", "Pending").count(pending.total()),
        ];
        view! { <Tabs query=state tabs label="Drift or pending" segmented=true /> }
    });
    let comparison = StoredValue::new(comparison);
    let column_name = move || {
        comparison
            .with_value(|found| Some(found.columns.get(column.get().parse::<usize>().ok()?)?.name.clone()))
    };
    let actions = move || {
        let total = move || rows.map(|page| format!("Export {}", format::plural(page.total, "row")));
        view! { <a class="button" href=export rel="external" download="">{icon(Icon::Download)}{move || total().unwrap_or_else(|| "Export".to_owned())}</a> }
    };
    view! {
        <div id="rows">
            <Card title="Rows that differ" actions flush=true>
                <div class="compare-filters">
                    <Tabs query=class tabs=classes label="Kind of difference" segmented=true />
                    {states}
                    {move || column_name().map(|name| chip(column, &format!("{name} differs")))}
                    {move || Some(day.get()).filter(|day| !day.is_empty()).map(|text| chip(day, &text))}
                    <Checkbox
                        label="Only columns that differ"
                        checked=Signal::derive(move || !cells.get().is_empty())
                        on_change=move |only: bool| cells.set(if only { "differing" } else { "" })
                    />
                </div>
                {rows.view(move |found| comparison.with_value(|comparison| table(comparison, &found, page, !cells.get().is_empty())))}
            </Card>
        </div>
    }
    .into_any()
}

/// A filter that is on. Clicking it turns it off.
fn chip(filter: Query, text: &str) -> AnyView {
    let href = filter.href_with("", &[("page", "")]);
    let label = format!("Remove the filter {text}");
    view! { <a class="button small" href=href data-noscroll="" aria-label=label>{text.to_owned()}{icon(Icon::Close)}</a> }.into_any()
}

fn table(found: &Comparison, page: &RowPage, page_number: Query, only_differing: bool) -> AnyView {
    if page.kept == 0 {
        return view! { <Empty title="The rows of this comparison are no longer kept" detail="Only the last few comparisons keep theirs." /> }.into_any();
    }
    let key = found.key_positions();
    // The cells that differ come right after the key, where they are seen without scrolling.
    let others = (0..found.columns.len()).filter(|at| !key.contains(at));
    let (differing, equal): (Vec<_>, Vec<_>) =
        others.partition(|at| page.rows.iter().any(|row| row.differing.contains(at)));
    let shown = [key, differing, if only_differing { Vec::new() } else { equal }].concat();
    let columns = shown.iter().filter_map(|at| found.columns.get(*at));
    let headings: Vec<_> =
        columns.map(|column| Heading::column(&column.name, short_type(&column.data_type))).collect();
    let rows: Vec<_> = page.rows.iter().map(|row| diff_row(row, &shown)).collect();
    let sampled = (page.kept < page.total).then(|| {
        let text = format!(
            "{} of the {} differing rows are kept here. The export compares again and has them all.",
            format::count(page.kept),
            format::count(page.total)
        );
        view! { <p class="compare-footer muted small">{text}</p> }
    });
    let body = if rows.is_empty() {
        view! { <Empty title="No row passes these filters" icon=Icon::Search /> }.into_any()
    } else {
        view! { <DiffTable label="Rows that differ" headings rows sides=("in the table", "expected") /> }
            .into_any()
    };
    view! { {body}{sampled}<Pager query=page_number total=page.matching page_size=RowPage::SIZE as u64 /> }
        .into_any()
}

fn short_type(data_type: &str) -> &str {
    match data_type {
        "timestamp with time zone" => "timestamptz",
        other => other.trim_end_matches(" without time zone"),
    }
}

fn diff_row(row: &DifferingRow, shown: &[usize]) -> DiffRow {
    let (change, word) = match (&row.stored, &row.expected) {
        (None, _) => (Change::Added, "missing"),
        (_, None) if row.class == Class::Duplicated => (Change::Removed, "duplicated"),
        (_, None) => (Change::Removed, "extra"),
        _ => (Change::Changed, row.class.as_str()),
    };
    let copies = if row.copies > 1 { format!(" ×{}", row.copies) } else { String::new() };
    let stored = |at: usize| row.stored.as_ref()?.get(at)?.clone();
    DiffRow {
        change,
        label: format!("{word}{copies}{}", if row.pending { ", pending" } else { "" }),
        values: shown.iter().map(|at| row.cell(*at).map(str::to_owned)).collect(),
        old: shown
            .iter()
            .enumerate()
            .filter(|(_, at)| row.differing.contains(at))
            .map(|(place, at)| (place, stored(*at)))
            .collect(),
    }
}
