//! A comparison's verdict, counts and causes.

use leptos::prelude::*;
use tidemark_report::compare::{Class, ColumnNote, Comparison, ModelComparisons, Verdict, VerdictSummary};

use super::rows::rows_with;
use super::{class_title, look_of};
use crate::links;
use crate::ui::{Ago, Card, Notice, Stat, Tone, format, query};

pub(super) fn totals(page: &ModelComparisons, summary: &VerdictSummary, found: &Comparison) -> AnyView {
    let is_newest = page.history.first().is_some_and(|newest| newest.id == summary.id);
    let earlier = (!is_newest).then(|| {
        let newest = links::compare(&page.model.name);
        view! { <Notice tone=Tone::Unknown title="This is an earlier comparison"><a href=newest>"Show the newest"</a></Notice> }
    });
    let rebuilt = (is_newest && summary.outdated).then(|| {
        view! { <Notice tone=Tone::Unknown title="The table has been rebuilt since">"Compare again for a verdict on what it now holds."</Notice> }
    });
    let (value, detail) = (format::count(found.equal), found.unit(found.equal));
    view! {
        {earlier}
        {rebuilt}
        {verdict(found)}
        <div class="stats"><Stat label="Equal" value detail />{Class::ALL.map(|class| class_stat(found, class)).into_iter().collect_view()}</div>
        {causes(found)}
    }
    .into_any()
}

fn verdict(found: &Comparison) -> AnyView {
    let counted = |count: u64| format!("{} {}", format::count(count), found.unit(count));
    let (drift, pending) = (found.drift.total(), found.pending.total());
    let title = match found.verdict {
        Verdict::Drift if drift == 0 => "The table's columns differ from the model's".to_owned(),
        Verdict::Drift => format!("Drift in {}, which no run will put right", counted(drift)),
        Verdict::Pending if pending == 0 => {
            "No drift. The next run will change the table's columns".to_owned()
        }
        Verdict::Pending => format!("No drift. The next run will pick up {}", counted(pending)),
        Verdict::Equal if found.scope.is_whole() => "The table equals a full refresh".to_owned(),
        Verdict::Equal => "This part of the table equals a full refresh".to_owned(),
    };
    let facts = format!(
        " in {}: {}, {} in the table and {} expected.",
        format::duration(found.seconds),
        found.scope,
        format::plural(found.table_rows, "row"),
        format::count(found.expected_rows),
    );
    let remark = |column: &ColumnNote, start: &'static str, middle: &'static str| {
        view! { <li>{start}<code>{column.name.clone()}</code>{middle}{column.note.clone()}"."</li> }
            .into_any()
    };
    let remarks: Vec<AnyView> =
        (found.column_changes.iter().map(|column| remark(column, "The column ", " ")))
            .chain(
                found
                    .warnings
                    .iter()
                    .map(|warning| view! { <li class="sentence">{format!("{warning}.")}</li> }.into_any()),
            )
            .chain(found.left_out.iter().map(|column| remark(column, "Left out: ", ", which ")))
            .collect();
    let at = found.compared_at;
    view! {
        <Notice tone=look_of(found.verdict).0 title>
            <p>"Compared "<Ago at />{facts}</p>
            {(!remarks.is_empty()).then(|| view! { <ul class="compare-remarks">{remarks}</ul> })}
        </Notice>
    }
    .into_any()
}

fn class_stat(found: &Comparison, class: Class) -> AnyView {
    let (drift, pending) = (found.drift.of(class), found.pending.of(class));
    let label = class_title(class);
    let (value, detail) = (
        format::count(drift + pending),
        match (drift, pending) {
            (0, 0) => class.meaning().to_owned(),
            _ => format!("{} drift · {} pending", format::count(drift), format::count(pending)),
        },
    );
    if drift + pending == 0 {
        return view! { <Stat label value detail /> }.into_any();
    }
    let href = rows_with(query("page"), "class", class.as_str());
    let tone = if drift > 0 { Tone::Bad } else { Tone::Info };
    view! { <Stat label value detail href tone /> }.into_any()
}

fn causes(found: &Comparison) -> Option<AnyView> {
    let items = found.causes.iter().map(|finding| {
        view! {
            <li>
                <span class="cause-count">{format!("{} {}", format::count(finding.count), found.unit(finding.count))}</span>
                <div>
                    <p class="sentence"><strong>{finding.cause.label()}</strong></p>
                    <p class="muted">{finding.advice.clone()}</p>
                </div>
            </li>
        }
    });
    let items = items.collect_view();
    (!found.causes.is_empty()).then(|| {
        view! { <Card title="Likely causes" flush=true><ul class="list causes">{items}</ul></Card> }
            .into_any()
    })
}
