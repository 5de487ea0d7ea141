//! How an upload was read, and the controls that change it.

use leptos::prelude::*;
use tidemark_report::seed::{Choices, Preview, PreviewColumn};

use crate::ui::{
    Badge, Card, Checkbox, DataTable, Field, Heading, Select, Table, Tone, cell, format, with_code,
};

type Options<'a> = &'a [(&'a str, &'a str)];

const TYPES: Options = &[
    ("text", "Text"),
    ("integer", "Whole number"),
    ("bigint", "Large whole number"),
    ("double precision", "Decimal number"),
    ("numeric", "Exact decimal number"),
    ("boolean", "True or false"),
    ("date", "Date"),
    ("timestamp without time zone", "Date and time"),
    ("timestamp with time zone", "Date and time with zone"),
    ("time without time zone", "Time of day"),
    ("jsonb", "JSON"),
];

const ENCODINGS: Options = &[
    ("utf-8", "UTF-8"),
    ("utf-16le", "UTF-16"),
    ("windows-1252", "Western European"),
    ("windows-1250", "Central European"),
    ("windows-1257", "Baltic"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("windows-1258", "Vietnamese"),
    ("windows-874", "Thai"),
    ("shift_jis", "Japanese"),
    ("euc-kr", "Korean"),
    ("gbk", "Simplified Chinese"),
    ("big5", "Traditional Chinese"),
    ("macintosh", "Old Mac"),
];

const SEPARATORS: Options = &[(",", "Comma"), (";", "Semicolon"), ("\t", "Tab"), ("|", "Bar")];
const ROW_ROLES: Options = &[("skip", "Left out"), ("keep", "Loaded as data")];

/// The answers to questions, which can be changed afterwards.
const ANSWERS: [(&str, &str, Options); 4] = [
    (
        "date_order",
        "Dates",
        &[("day-first", "Day first"), ("month-first", "Month first"), ("year-first", "Year first")],
    ),
    ("decimal_mark", "Decimals", &[("point", "1,234.5"), ("comma", "1.234,5")]),
    ("units_row", "Row of units", ROW_ROLES),
    ("totals_row", "Row of totals", ROW_ROLES),
];

/// `options`, and `current` too if it is not among them.
fn including(options: Options, current: &str) -> Vec<(String, String)> {
    let is_missing = options.iter().all(|(value, _)| *value != current);
    let label = if current.is_empty() { "Automatic" } else { current };
    let all = is_missing.then_some((current, label)).into_iter().chain(options.iter().copied());
    all.map(|(value, label)| (value.to_owned(), label.to_owned())).collect()
}

pub fn columns(preview: &Preview, choices: Option<RwSignal<Choices>>) -> Option<AnyView> {
    let has_table = preview.columns.iter().any(|column| column.present_type.is_some());
    let row = |(position, column): (usize, &PreviewColumn)| {
        let PreviewColumn { name, data_type, present_type, empty_cells } = column.clone();
        let example = preview.first_rows.rows.iter().find_map(|row| row.get(position)?.as_deref());
        let chooser = choices.map_or_else(|| data_type.clone().into_any(), |choices| {
            let (column, options) = (name.clone(), including(TYPES, &data_type));
            let choose = move |data_type| choices.update(|choices| drop(choices.types.insert(column.clone(), data_type)));
            view! { <Select options value=data_type.clone() on_change=choose attr:aria-label=format!("Type of {name}") /> }.into_any()
        });
        let is_new = has_table && present_type.is_none();
        view! {
            <tr>
                <td><span class="row">{name}{is_new.then(|| view! { <Badge tone=Tone::Info label="New" /> })}</span></td>
                <td>{chooser}</td>
                <td class="mono">{cell(example)}</td>
                <td class="number">{format::count(empty_cells)}</td>
            </tr>
        }
    };
    let rows = preview.columns.iter().enumerate().map(row).collect_view();
    let headings = vec!["Column".into(), "Type".into(), "Example".into(), Heading::number("Empty cells")];
    let typed =
        preview.columns.iter().map(|column| Heading::column(&column.name, &column.data_type)).collect();
    let first_rows = preview.first_rows.rows.clone();
    let caveat =
        if preview.questions.is_empty() { "as they will be stored" } else { "read one way until you answer" };
    let shown = format!("{} of {}, {caveat}.", first_rows.len(), format::plural(preview.rows, "row"));
    (!preview.columns.is_empty()).then(|| {
        view! {
            <Card title="Columns" subtitle="Every row was checked against these types." flush=true>
                <Table label="Columns" headings>{rows}</Table>
            </Card>
            <Card title="First rows" subtitle=shown flush=true>
                <DataTable label="First rows" headings=typed rows=first_rows />
            </Card>
        }
        .into_any()
    })
}

pub fn layout(preview: &Preview, choices: Option<RwSignal<Choices>>) -> Option<AnyView> {
    const HEADER_LINES: u64 = 30;
    let choices = choices?;
    let chosen = choices.get_untracked();
    let control = |setting: &'static str, label: &str, options: Options, found: Option<String>| {
        let value = chosen.settings.get(setting).cloned().or(found).unwrap_or_default();
        let options = including(options, &value);
        let choose =
            move |value| choices.update(|choices| drop(choices.settings.insert(setting.to_owned(), value)));
        view! { <Field label><Select options value on_change=choose /></Field> }.into_any()
    };
    let own_labels = |values: &[String], setting, label, found| {
        control(
            setting,
            label,
            &values.iter().map(|value| (value.as_str(), value.as_str())).collect::<Vec<_>>(),
            found,
        )
    };
    let layout = preview.layout.clone();
    let mut controls = match layout.sheet {
        Some(_) => vec![own_labels(&layout.sheets, "sheet", "Sheet", layout.sheet)],
        None => vec![
            control("encoding", "Letters", ENCODINGS, layout.encoding),
            control("delimiter", "Separator", SEPARATORS, layout.separator.map(String::from)),
        ],
    };
    let lines: Vec<String> = (1..=HEADER_LINES).map(|line| line.to_string()).collect();
    let header_line = (layout.header_line > 0).then(|| layout.header_line.to_string());
    controls.push(own_labels(&lines, "header_line", "Column names on line", header_line));
    let answered = ANSWERS.into_iter().filter(|(setting, ..)| chosen.settings.contains_key(*setting));
    controls.extend(answered.map(|(setting, label, options)| control(setting, label, options, None)));
    let remarks = preview.remarks.iter().filter(|remark| !remark.caution);
    let remarks: Vec<_> = remarks.map(|remark| view! { <li>{with_code(&remark.text)}</li> }).collect();
    let (is_tidy, tidy) =
        (!chosen.untidy, move |tidy: bool| choices.update(|choices| choices.untidy = !tidy));
    let card = view! {
        <Card title="How the file was read">
            <div class="stack">
                <div class="reading-controls">{controls}</div>
                <Checkbox label="Trim spaces around text, and leave out empty rows" checked=is_tidy on_change=tidy />
                {(!remarks.is_empty()).then(|| view! { <ul class="remarks">{remarks}</ul> })}
            </div>
        </Card>
    };
    Some(card.into_any())
}
