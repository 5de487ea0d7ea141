//! Tables, and how a database value is shown.

use leptos::prelude::*;

const NUMERIC_TYPES: [&str; 13] = [
    "smallint",
    "integer",
    "bigint",
    "numeric",
    "decimal",
    "real",
    "double precision",
    "money",
    "int2",
    "int4",
    "int8",
    "float4",
    "float8",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heading {
    label: String,
    data_type: Option<String>,
    numeric: bool,
}

impl Heading {
    /// A right-aligned heading. Give its cells `class="number"`.
    pub fn number(label: impl Into<String>) -> Self {
        Self { label: label.into(), data_type: None, numeric: true }
    }

    /// A database column: shows its type, and aligns to the right if that is a number.
    pub fn column(name: impl Into<String>, data_type: &str) -> Self {
        let base = data_type.split('(').next().unwrap_or_default();
        let numeric = NUMERIC_TYPES.iter().any(|name| name.eq_ignore_ascii_case(base));
        Self { label: name.into(), data_type: Some(data_type.to_owned()), numeric }
    }

    pub(super) fn class(&self) -> Option<&'static str> {
        self.numeric.then_some("number")
    }
}

impl From<&str> for Heading {
    fn from(label: &str) -> Self {
        label.to_owned().into()
    }
}

impl From<String> for Heading {
    fn from(label: String) -> Self {
        Self { label, ..Self::default() }
    }
}

/// A table whose children are its `<tr>` rows. It scrolls sideways when it must.
#[component]
pub fn Table(
    /// Names the table for screen readers.
    #[prop(into)]
    label: String,
    headings: Vec<Heading>,
    /// Tight, monospaced rows, for the database's own values.
    #[prop(optional)]
    dense: bool,
    children: Children,
) -> impl IntoView {
    let headings = headings.into_iter().map(|heading| {
        let class = heading.class();
        view! {
            <th scope="col" class=class>
                {heading.label}
                {heading.data_type.map(|name| view! { <span class="column-type">{name}</span> })}
            </th>
        }
    });
    view! {
        <div class="table-scroll" class:dense=dense role="group" aria-label=label tabindex="0">
            <table>
                <thead><tr>{headings.collect_view()}</tr></thead>
                <tbody>{children()}</tbody>
            </table>
        </div>
    }
}

/// Rows of database values, where `None` is NULL.
#[component]
pub fn DataTable(
    #[prop(into)] label: String,
    headings: Vec<Heading>,
    rows: Vec<Vec<Option<String>>>,
) -> impl IntoView {
    let row_view = |row: &Vec<Option<String>>| {
        let cells = row.iter().zip(&headings).map(|(value, heading)| {
            view! { <td class=heading.class()>{cell(value.as_deref())}</td> }
        });
        view! { <tr>{cells.collect_view()}</tr> }
    };
    let rows = rows.iter().map(row_view).collect_view();
    view! { <Table label headings dense=true>{rows}</Table> }
}

/// One value, drawn so that NULL, empty text and outer spaces cannot be mistaken for each other.
pub fn cell(value: Option<&str>) -> AnyView {
    const FITS_UNCUT: usize = 40;
    let text = match value {
        None => return view! { <span class="value-null">"NULL"</span> }.into_any(),
        Some("") => return view! { <span class="value-empty">"empty"</span> }.into_any(),
        Some(text) => text,
    };
    let (leading, rest) = text.split_at(text.len() - text.trim_start().len());
    let (middle, trailing) = rest.split_at(rest.trim_end().len());
    view! {
        <span class="value" title=(text.len() > FITS_UNCUT).then(|| text.to_owned())>
            {outer_space(leading)}
            {(!middle.is_empty()).then(|| middle.replace('\n', "↵"))}
            {outer_space(trailing)}
        </span>
    }
    .into_any()
}

fn outer_space(space: &str) -> Option<AnyView> {
    let visible = |character| match character {
        '\t' => '→',
        '\n' | '\r' => '↵',
        ' ' => '·',
        _ => '°',
    };
    let marks: String = space.chars().map(visible).collect();
    (!marks.is_empty())
        .then(|| view! { <span class="value-space" title="White space">{marks}</span> }.into_any())
}
