//! What stands in an upload's way, and what loading it would change.

use leptos::prelude::*;
use tidemark_report::run::Status;
use tidemark_report::seed::{BadCells, ChangedRow, Changes, Choices, Preview, Question, TestTrial};

use crate::dependents::dependent_links;
use crate::ui::{
    Badge, Button, Card, Change, DataTable, DiffRow, DiffTable, ErrorView, Heading, Notice, Stat, Table,
    Tone, cell, count_stat, format, with_code,
};

/// Errors, questions, bad cells and cautions.
pub fn obstacles(preview: &Preview, choices: Option<RwSignal<Choices>>) -> AnyView {
    let errors =
        preview.errors.iter().map(|error| view! { <ErrorView diagnostic=error.clone() /> }).collect_view();
    let questions = preview.questions.iter().map(|question| ask(question, choices)).collect_view();
    let retyped = preview.columns.iter().filter_map(|column| {
        let old = column.present_type.as_ref().filter(|old| **old != column.data_type)?;
        Some(format!("Column `{}` changes its type from {old} to {}.", column.name, column.data_type))
    });
    let dropped = preview
        .dropped_columns
        .iter()
        .map(|name| format!("Column `{name}` is not in the file, and is removed."));
    let emptied = preview
        .changes
        .as_ref()
        .filter(|changes| changes.removed > changes.changed + changes.unchanged)
        .map(|changes| {
            let present = format::plural(changes.removed + changes.changed + changes.unchanged, "row");
            format!(
                "This removes {} of the table's {present}: the file replaces them, and is not added to them.",
                format::count(changes.removed)
            )
        });
    let warned = preview.tests.iter().filter(|test| test.status == Status::Warn);
    let warned = warned.map(|test| format!("A test warns, since this does not hold: {}.", test.rule));
    let remarks = preview.remarks.iter().filter(|remark| remark.caution).map(|remark| remark.text.clone());
    let cautions: Vec<_> = emptied
        .into_iter()
        .chain(dropped)
        .chain(retyped)
        .chain(warned)
        .chain(remarks)
        .map(|text| view! { <li>{with_code(&text)}</li> })
        .collect();
    let cautions = (!cautions.is_empty())
        .then(|| view! { <Notice tone=Tone::Warn title="Check before you load"><ul class="remarks">{cautions}</ul></Notice> });
    view! { {errors}{questions}{bad_cells(&preview.bad_cells)}{cautions} }.into_any()
}

fn ask(question: &Question, choices: Option<RwSignal<Choices>>) -> AnyView {
    let title = match question.setting.as_str() {
        "sheet" => "Which sheet should be loaded?",
        "date_order" => "Which date is meant?",
        "decimal_mark" => "Which number is meant?",
        _ => "Is this row data?",
    };
    let button = |label: String, choose: Box<dyn Fn(&mut Choices) + Send + Sync>| {
        choices.map(|choices| view! { <Button on_click=move || choices.update(&choose)>{label}</Button> })
    };
    let answers = question.answers.iter().map(|answer| {
        let (setting, value) = (question.setting.clone(), answer.value.clone());
        button(
            sentence(&answer.meaning),
            Box::new(move |choices| drop(choices.settings.insert(setting.clone(), value.clone()))),
        )
    });
    let as_text = question.column.clone().map(|column| {
        button(
            "Keep as text".to_owned(),
            Box::new(move |choices| drop(choices.types.insert(column.clone(), "text".to_owned()))),
        )
    });
    let (text, answers) = (with_code(&format!("{}.", sentence(&question.text))), answers.collect_view());
    view! {
        <Notice tone=Tone::Info title>
            <div class="stack tight"><p>{text}</p><div class="row">{answers}{as_text}</div></div>
        </Notice>
    }
    .into_any()
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn bad_cells(cells: &BadCells) -> Option<AnyView> {
    let rows = cells.first.iter().map(|bad| {
        view! {
            <tr>
                <td class="number">{bad.line}</td>
                <td>{bad.column.clone().unwrap_or_else(|| "The whole row".to_owned())}</td>
                <td class="mono">{cell(Some(&bad.value))}</td>
                <td>{sentence(&bad.reason)}</td>
            </tr>
        }
    });
    let rows = rows.collect_view();
    let title = format!("{} to fix", format::plural(cells.count, "problem"));
    let listed = cells.first.len() as u64;
    let part = if listed < cells.count {
        format!("The first {} are listed. ", format::count(listed))
    } else {
        String::new()
    };
    let subtitle = format!("{part}Correct the file and choose it again, or change a column's type below.");
    let headings = vec![Heading::number("Line"), "Column".into(), "Value".into(), "Problem".into()];
    (cells.count > 0).then(|| {
        view! {
            <div class="bad-cells" role="alert">
                <Card title subtitle flush=true><Table label="Bad cells" headings>{rows}</Table></Card>
            </div>
        }
        .into_any()
    })
}

/// The tests, the rows that change, and the models that feel it.
pub fn effects(preview: &Preview) -> AnyView {
    let has_failure = preview.tests.iter().any(|test| test.status.is_failure());
    let tests = (!preview.tests.is_empty()).then(|| tests(&preview.tests));
    let (tests_first, tests_last) = if has_failure { (tests, None) } else { (None, tests) };
    let affected = (!preview.dependents.is_empty() && !preview.files.is_empty()).then(|| {
        let links = dependent_links(&preview.dependents, preview.dependents.len(), &format!("{}+", preview.seed));
        view! { <Card title="Affected" subtitle="These are built from the seed. You can build them after the load.">{links}</Card> }
    });
    view! { {tests_first}{preview.changes.as_ref().map(|found| changes(found, preview))}{tests_last}{affected} }.into_any()
}

fn changes(changes: &Changes, preview: &Preview) -> AnyView {
    let is_old =
        |position: usize| preview.columns.get(position).is_some_and(|column| column.present_type.is_some());
    let row = |ChangedRow { old, new }: ChangedRow| {
        let (change, label, values, old) = match (old, new) {
            (Some(old), Some(new)) => {
                let differs =
                    |(at, value): &(usize, Option<String>)| is_old(*at) && new.get(*at) != Some(value);
                let old = old.into_iter().enumerate().filter(differs).collect();
                (Change::Changed, "changed", new, old)
            }
            (None, new) => (Change::Added, "added", new.unwrap_or_default(), Vec::new()),
            (Some(old), None) => (Change::Removed, "removed", old, Vec::new()),
        };
        DiffRow { change, label: label.to_owned(), values, old }
    };
    let rows: Vec<DiffRow> = changes.samples.iter().cloned().map(row).collect();
    let mut subtitle = changes.key.as_ref().map_or_else(
        || "No column tells the rows apart, so an edited row shows as removed and added.".to_owned(),
        |key| format!("Rows are matched by {key}."),
    );
    if (rows.len() as u64) < changes.added + changes.removed + changes.changed {
        subtitle.push_str(" The first of each kind are shown.");
    }
    let headings =
        preview.columns.iter().map(|column| Heading::column(&column.name, &column.data_type)).collect();
    let table = if rows.is_empty() {
        view! { <Notice tone=Tone::Unknown title="No row differs from the present table" /> }.into_any()
    } else {
        view! {
            <Card title="Changes to the table" subtitle flush=true>
                <DiffTable label="Changed rows" headings rows sides=("now", "after the load") />
            </Card>
        }
        .into_any()
    };
    view! {
        <div class="stats">
            {count_stat("Rows added", changes.added, Tone::Good)}
            {count_stat("Rows removed", changes.removed, Tone::Bad)}
            {count_stat("Rows changed", changes.changed, Tone::Warn)}
            <Stat label="Rows unchanged" value=format::count(changes.unchanged) />
        </div>
        {table}
    }
    .into_any()
}

fn tests(tests: &[TestTrial]) -> AnyView {
    let item = |test: &TestTrial| {
        let (tone, label) = match test.status {
            Status::Pass => (Tone::Good, "Passes"),
            Status::Warn => (Tone::Warn, "Warns"),
            Status::Skipped => (Tone::Unknown, "Not run"),
            _ => (Tone::Bad, "Fails"),
        };
        let grid = test.failing_rows.clone();
        let rows = (!grid.rows.is_empty()).then(|| {
            let headings = grid.columns.into_iter().map(Heading::from).collect();
            view! { <DataTable label=format!("What {} found", test.name) headings rows=grid.rows /> }
        });
        view! {
            <li class="stack tight">
                <div class="row">
                    <Badge tone label />
                    <span title=test.name.clone()>{with_code(&test.rule)}</span>
                    <span class="muted small">{test.message.clone()}</span>
                </div>
                {rows}
            </li>
        }
    };
    let passed = tests.iter().filter(|test| test.status == Status::Pass).count();
    let subtitle =
        format!("{passed} of {} pass. A failure blocks the load; a warning does not.", tests.len());
    let items = tests.iter().map(item).collect_view();
    view! { <Card title="Tests on the new rows" subtitle><ul class="stack tight trials">{items}</ul></Card> }
        .into_any()
}
