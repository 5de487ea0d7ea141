//! The pieces that several tabs share: counts, changed rows and findings.

use leptos::prelude::*;
use tidemark_report::snapshot::{
    Cells, Change, Changes, Concern, Counts, Finding, Integrity, PAGE_ROWS, RowChange, Slice,
};

use crate::ui::{
    self, Badge, DiffRow, DiffTable, Empty, Icon, Notice, Pager, Query, Stat, Tone, format, query,
};

/// The filter and page of a table of changes, as the address has them.
#[derive(Clone, Copy)]
pub(super) struct Paging {
    change: Query,
    pub page: Query,
}

impl Paging {
    pub fn new() -> Self {
        Self { change: query("change"), page: query("page") }
    }

    pub fn number(self) -> u32 {
        u32::try_from(self.page.number()).unwrap_or(u32::MAX)
    }

    pub fn slice(self) -> Slice {
        Slice { change: Change::parse(&self.change.get()), page: self.number() }
    }
}

fn mark(change: Change) -> ui::Change {
    match change {
        Change::New => ui::Change::Added,
        Change::Changed => ui::Change::Changed,
        Change::Deleted => ui::Change::Removed,
    }
}

/// Three counts, each of which opens its rows, or all rows again.
pub(super) fn count_filters(counts: Counts, paging: Paging) -> AnyView {
    let stat = move |(change, label): (Change, &'static str)| {
        move || {
            let is_chosen = paging.slice().change == Some(change);
            let href = paging.change.href_with(if is_chosen { "" } else { change.as_str() }, &[("page", "")]);
            let detail = match (is_chosen, counts.of(change)) {
                (true, _) => "Show all rows",
                (false, 0) => "No rows",
                (false, _) => "Show these rows",
            };
            let value = format::count(counts.of(change));
            view! { <Stat label value detail href attr:data-noscroll="" attr:aria-current=is_chosen.then_some("true") /> }
        }
    };
    let stats = Change::ALL.into_iter().zip(["New", "Changed", "Deleted"]).map(stat).collect_view();
    view! { <div class="stats snapshot-counts">{stats}</div> }.into_any()
}

pub(super) fn count_marks(counts: Counts) -> AnyView {
    if counts.total() == 0 {
        return view! { <span class="muted">"No changes"</span> }.into_any();
    }
    let marks = Change::ALL.into_iter().filter(|change| counts.of(*change) > 0).map(|change| {
        ui::change_mark(mark(change), &format!("{} {}", format::count(counts.of(change)), change.as_str()))
    });
    view! { <span class="row">{marks.collect_view()}</span> }.into_any()
}

/// The position and old value of each cell that differs.
pub(super) fn old_cells(before: &Cells, after: &Cells) -> Vec<(usize, Option<String>)> {
    let pairs = before.iter().zip(after).enumerate();
    pairs.filter(|(_, (old, new))| old != new).map(|(position, (old, _))| (position, old.clone())).collect()
}

pub(super) fn changes_table(changes: Changes, paging: Paging) -> AnyView {
    let Changes { counts, columns, rows } = changes;
    let chosen = untrack(|| paging.slice().change);
    let total = chosen.map_or(counts.total(), |change| counts.of(change));
    if total == 0 {
        let title = chosen.map_or("No changes".into(), |change| format!("No {} rows", change.as_str()));
        return view! { <Empty title icon=Icon::Check /> }.into_any();
    }
    let row = |RowChange { change, before, after, .. }| DiffRow {
        change: mark(change),
        label: change.as_str().to_owned(),
        old: before.as_ref().zip(after.as_ref()).map_or_default(|(before, after)| old_cells(before, after)),
        values: after.or(before).unwrap_or_default(),
    };
    let (headings, rows) =
        (columns.into_iter().map(Into::into).collect(), rows.into_iter().map(row).collect());
    view! {
        <DiffTable label="Changed rows" headings rows />
        <Pager query=paging.page total page_size=PAGE_ROWS />
    }
    .into_any()
}

/// Each example opens its key's history.
pub(super) fn findings(findings: Vec<Finding>) -> AnyView {
    let tab = query("tab");
    let notice = |Finding { concern, keys, examples }| {
        let tone = match concern {
            Concern::Conflict | Concern::MassDeletion => Tone::Bad,
            _ if concern.is_grave() => Tone::Warn,
            _ => Tone::Info,
        };
        let title = match keys {
            0 => concern.title().to_owned(),
            _ => format!("{}: {}", concern.title(), format::plural(keys, "key")),
        };
        let link = move |key: String| {
            let href = untrack(|| tab.href_with("history", &[("key", &key), ("change", ""), ("page", "")]));
            view! { <a class="tag mono" href=href>{key}</a> }
        };
        let examples = (!examples.is_empty()).then(
            || view! { <div class="row snapshot-keys">{examples.into_iter().map(link).collect_view()}</div> },
        );
        view! { <Notice tone title><p>{concern.advice()}</p>{examples}</Notice> }
    };
    findings.into_iter().map(notice).collect_view().into_any()
}

pub(super) fn integrity_badge(integrity: Option<&Integrity>) -> AnyView {
    let Some(Integrity { checked_at, findings }) = integrity else {
        return view! { <Badge tone=Tone::Unknown label="Not checked" /> }.into_any();
    };
    let (tone, label) =
        if findings.is_empty() { (Tone::Good, "Sound") } else { (Tone::Bad, "Needs mending") };
    let reasons = findings.iter().map(|finding| finding.concern.title().to_owned());
    let title =
        reasons.chain([format!("Checked {}", format::time(*checked_at))]).collect::<Vec<_>>().join("\n");
    view! { <Badge tone label title /> }.into_any()
}
