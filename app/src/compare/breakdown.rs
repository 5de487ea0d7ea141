//! Where the differences are: by day, and by column.

use chrono::NaiveDate;
use leptos::prelude::*;
use tidemark_report::compare::{ColumnMatch, Comparison, Day};

use super::count_cell;
use super::rows::rows_with;
use crate::ui::{Card, Heading, Table, format, query};

pub(super) fn by_day(found: &Comparison) -> Option<AnyView> {
    let dated: Vec<(NaiveDate, &Day)> =
        found.days.iter().filter_map(|day| Some((day.day.as_ref()?.parse().ok()?, day))).collect();
    let (first, last) = (dated.first()?.0, dated.last()?.0);
    let tallest = dated.iter().map(|(_, day)| day.drift + day.pending).max()?;
    let page = query("page");
    let mut previous = first;
    let bars = dated.iter().map(|(date, day)| {
        // Days without a difference take room too, though a long stretch of them is shortened.
        let gap = ((*date - std::mem::replace(&mut previous, *date)).num_days() - 1).clamp(0, 6);
        let label = format!("{date}: {} drift, {} pending", format::count(day.drift), format::count(day.pending));
        let part = |count: u64, class: &'static str| {
            (count > 0).then(|| view! { <span class=class style=format!("height:{:.1}%", count as f64 / tallest as f64 * 100.0)></span> })
        };
        view! {
            {(gap > 0).then(|| view! { <span class="day-gap" style=format!("flex-grow:{gap}")></span> })}
            <a href=rows_with(page, "day", &date.to_string()) aria-label=label.clone() title=label>
                {part(day.pending, "tone-info")}
                {part(day.drift, "tone-bad")}
            </a>
        }
    });
    let bars = bars.collect_view();
    let subtitle = format!(
        "By {}, in UTC. The tallest bar is {} {}.",
        found.time_column.as_deref().unwrap_or_default(),
        format::count(tallest),
        found.unit(tallest)
    );
    let legend = || view! { <span class="day-key tone-bad">"drift"</span><span class="day-key tone-info">"pending"</span> };
    let chart = view! {
        <Card title="Drift by day" subtitle actions=legend>
            <div class="days-scroll">
                <div class="days" style=format!("--days:{}", (last - first).num_days().min(400) + 1)>
                    <div class="day-bars">{bars}</div>
                    <div class="timeline-ends"><span>{first.to_string()}</span><span>{(last > first).then(|| last.to_string())}</span></div>
                </div>
            </div>
        </Card>
    };
    Some(chart.into_any())
}

pub(super) fn by_column(found: &Comparison) -> Option<AnyView> {
    let mut columns: Vec<(usize, &ColumnMatch)> = found.columns.iter().enumerate().collect();
    columns.sort_by_key(|(_, column)| std::cmp::Reverse((column.drift, column.pending)));
    let (differing, equal): (Vec<_>, Vec<_>) =
        columns.into_iter().partition(|(_, column)| column.drift + column.pending > 0);
    if differing.is_empty() {
        return None;
    }
    let (shared, page) = (found.shared(), query("page"));
    let rows = differing.into_iter().map(|(position, column)| {
        let matching = shared.saturating_sub(column.drift + column.pending);
        let width = format!("width:{:.2}%", (matching as f64 / shared.max(1) as f64 * 100.0).min(99.0));
        view! {
            <tr>
                <td><a class="mono" href=rows_with(page, "column", &position.to_string())>{column.name.clone()}</a></td>
                <td class="match-rate"><span class="match-bar"><span style=width></span></span></td>
                <td class="number">{format::percent(matching, shared)}</td>
                {count_cell(column.drift)}
                {count_cell(column.pending)}
            </tr>
        }
    });
    let rows = rows.collect_view();
    let names: Vec<&str> = equal.iter().map(|(_, column)| column.name.as_str()).collect();
    let equal = (!names.is_empty()).then(|| view! { <p class="compare-footer muted small">"100% in "<span class="mono">{names.join(", ")}</span></p> });
    let mut headings = vec!["Column".into(), "Share that matches".into()];
    headings.extend(["Match rate", "Drift", "Pending"].map(Heading::number));
    let subtitle = format!("Among the {} that are on both sides.", format::plural(shared, "key"));
    let table = view! {
        <Card title="Match rate by column" subtitle flush=true>
            <Table label="Match rate by column" headings>{rows}</Table>
            {equal}
        </Card>
    };
    Some(table.into_any())
}
