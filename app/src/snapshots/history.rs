//! Finding a key, and its versions on a timeline.

use leptos::prelude::*;
use tidemark_report::snapshot::{Found, KeyHistory, Version};

use super::page::Subject;
use super::parts::old_cells;
use super::server::search_snapshot;
use crate::ui::{
    Button, Card, Change, DiffRow, DiffTable, Empty, Fact, Field, Icon, Query, Segment, TextInput, Timeline,
    Tone, cell, draft_of, format, load, query,
};

/// The least share of the timeline that a version gets, so that a brief one can still be seen.
const LEAST_SHARE: f64 = 0.025;

#[component]
pub(super) fn HistoryTab(subject: Subject) -> impl IntoView {
    let key = query("key");
    let typed = draft_of(move || key.get());
    let found = load(move || (subject.name.get(), key.get()), |(name, key)| search_snapshot(name, key));
    let search = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        key.set(&typed.get_untracked());
    };
    let placeholder = untrack(|| subject.read(|overview| Some(overview.key.join(", ")))).unwrap_or_default();
    view! {
        <form class="snapshot-form" role="search" on:submit=search>
            <Field label="Key"><TextInput value=typed kind="search" placeholder /></Field>
            <Button icon=Icon::Search>"Find"</Button>
        </form>
        {found.view(move |found| match found {
            Found::Key(history) => versions(history),
            Found::Candidates(keys) => candidates(keys, key),
        })}
    }
}

fn candidates(keys: Vec<String>, key: Query) -> AnyView {
    let typed = untrack(|| key.get());
    if keys.is_empty() {
        let title = if typed.is_empty() {
            "The table is empty".into()
        } else {
            format!("No key contains “{typed}”")
        };
        return view! { <Card><Empty title icon=Icon::Search /></Card> }.into_any();
    }
    let title = if typed.is_empty() { "Some keys to start with" } else { "The first keys that match" };
    let link = |label: String| {
        let href = untrack(|| key.href(&label));
        view! { <a class="tag mono" href=href>{label}</a> }
    };
    let links = keys.into_iter().map(link).collect_view();
    view! { <Card title><div class="row snapshot-keys">{links}</div></Card> }.into_any()
}

/// A moment without its fraction of a second, which only crowds a label.
fn brief(moment: Option<&str>, absent: &str) -> String {
    let Some(moment) = moment else { return absent.to_owned() };
    match moment.split_once('.').filter(|(start, _)| start.contains(':')) {
        Some((start, rest)) => {
            format!("{start}{}", rest.trim_start_matches(|digit: char| digit.is_ascii_digit()))
        }
        None => moment.to_owned(),
    }
}

/// Leaves in each version only the columns that ever changed, and returns the others with their values.
fn take_constants(history: &mut KeyHistory) -> Vec<(String, Option<String>)> {
    let mut constants = Vec::new();
    for position in (0..history.columns.len()).rev() {
        let mut values = history.versions.iter().map(|version| version.cells.get(position));
        let Some(first) = values.next().flatten().filter(|first| values.all(|value| value == Some(*first)))
        else {
            continue;
        };
        constants.insert(0, (history.columns.remove(position), first.clone()));
        for version in &mut history.versions {
            version.cells.remove(position);
        }
    }
    constants
}

fn versions(mut history: KeyHistory) -> AnyView {
    let constants = take_constants(&mut history).into_iter().map(|(label, value)| {
        view! { <Fact label><span class="mono">{cell(value.as_deref())}</span></Fact> }
    });
    let KeyHistory { key, columns, versions, omitted } = &history;
    let earlier = std::iter::once(None).chain(versions.iter().map(Some));
    let mut rows: Vec<DiffRow> =
        versions.iter().zip(earlier).map(|(version, earlier)| row(version, earlier)).collect();
    rows.reverse();
    let headings = ["Valid from", "Valid to"]
        .into_iter()
        .chain(columns.iter().map(String::as_str))
        .map(Into::into)
        .collect();
    let left_out = if *omitted > 0 {
        format!(", and {} older ones not shown", format::count(omitted))
    } else {
        String::new()
    };
    let subtitle = format!("{}{left_out}", format::plural(versions.len(), "version"));
    let ends = (
        brief(versions.first().and_then(|first| first.valid_from.as_deref()), "no start"),
        brief(versions.last().and_then(|last| last.valid_to.as_deref()), "now"),
    );
    let segments = segments(versions);
    view! {
        <Card title=format!("Key {key}") subtitle>
            <dl class="facts inline">{constants.collect_view()}</dl>
            <Timeline label="Versions over time" segments ends attr:data-versions="" />
            <DiffTable label="Versions, the newest first" headings rows />
        </Card>
    }
    .into_any()
}

fn row(version: &Version, earlier: Option<&Version>) -> DiffRow {
    let (change, label) = match earlier {
        _ if version.is_deletion => (Change::Removed, "deleted"),
        None => (Change::Added, "first"),
        Some(earlier) if earlier.is_deletion || was_absent_between(earlier, version) => {
            (Change::Added, "returned")
        }
        Some(_) => (Change::Changed, "changed"),
    };
    let span = [
        version.valid_from.as_deref().map(|from| brief(Some(from), "")),
        Some(brief(version.valid_to.as_deref(), "open")),
    ];
    let old = earlier.map_or_default(|earlier| old_cells(&earlier.cells, &version.cells));
    DiffRow {
        change,
        label: label.to_owned(),
        old: old.into_iter().map(|(position, value)| (position + span.len(), value)).collect(),
        values: span.into_iter().chain(version.cells.iter().cloned()).collect(),
    }
}

fn was_absent_between(earlier: &Version, later: &Version) -> bool {
    earlier.seconds.zip(later.seconds).is_some_and(|((_, ended), (started, _))| ended < started)
}

/// Each version opens the whole table as it was when that version began.
fn segments(versions: &[Version]) -> Vec<Segment> {
    let tab = query("tab");
    let length = |version: &Version| version.seconds.map_or(1.0, |(from, to)| (to - from).max(0.0));
    let least = (versions.iter().map(length).sum::<f64>() * LEAST_SHARE).max(f64::MIN_POSITIVE.sqrt());
    let mut segments = Vec::new();
    let mut ended = None;
    for version in versions {
        if let Some(gap) =
            ended.zip(version.seconds).map(|(ended, (started, _))| started - ended).filter(|gap| *gap > 0.0)
        {
            segments.push(Segment {
                tone: Tone::Unknown,
                weight: f64::max(gap, least),
                label: "Absent".into(),
                href: None,
            });
        }
        ended = version.seconds.map(|(_, to)| to);
        let (tone, state) = match version {
            Version { is_deletion: true, .. } => (Tone::Bad, "Deleted"),
            Version { valid_to: None, .. } => (Tone::Good, "Current"),
            _ => (Tone::Info, "Valid"),
        };
        let (from, to) = (version.valid_from.as_deref(), version.valid_to.as_deref());
        segments.push(Segment {
            tone,
            weight: length(version).max(least),
            label: format!("{state} from {} until {}", brief(from, "an unknown time"), brief(to, "now")),
            href: from.map(|from| untrack(|| tab.href_with("as-of", &[("at", from), ("key", "")]))),
        });
    }
    segments
}
