//! Rows as they were and as they will be.

use leptos::prelude::*;

use super::{Heading, Table, cell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Added,
    Removed,
    Changed,
    Same,
}

impl Change {
    fn class(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Same => "same",
        }
    }
}

/// Plus, minus or tilde, so that a change never relies on colour.
pub fn change_mark(change: Change, label: &str) -> AnyView {
    let symbol = match change {
        Change::Added => "+",
        Change::Removed => "−",
        Change::Changed => "~",
        Change::Same => "=",
    };
    view! {
        <span class=format!("change {}", change.class())>
            <span class="change-symbol" aria-hidden="true">{symbol}</span>
            {label.to_owned()}
        </span>
    }
    .into_any()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffRow {
    pub change: Change,
    /// What the change is called here, such as "missing" or "new".
    pub label: String,
    /// The values after the change, or those of a removed row.
    pub values: Vec<Option<String>>,
    /// The position and old value of each cell that differs. The caller decides what counts as different.
    pub old: Vec<(usize, Option<String>)>,
}

#[component]
pub fn DiffTable(
    #[prop(into)] label: String,
    headings: Vec<Heading>,
    rows: Vec<DiffRow>,
    /// What the old and the new side are called.
    #[prop(default = ("before", "after"))]
    sides: (&'static str, &'static str),
) -> impl IntoView {
    let legend = rows.iter().any(|row| !row.old.is_empty()).then(|| {
        view! { <p class="diff-legend"><del>{sides.0}</del><ins>{sides.1}</ins></p> }
    });
    let rows = rows.iter().map(|row| row_view(row, &headings, sides)).collect_view();
    let headings = [Heading::from("Change")].into_iter().chain(headings).collect();
    view! {
        <div class="diff">
            <Table label headings dense=true>{rows}</Table>
            {legend}
        </div>
    }
}

fn row_view(row: &DiffRow, headings: &[Heading], sides: (&'static str, &'static str)) -> AnyView {
    let cells = row.values.iter().zip(headings).enumerate().map(|(position, (value, heading))| {
        let value = cell(value.as_deref());
        let content = match row.old.iter().find(|(changed, _)| *changed == position) {
            Some((_, old)) => {
                view! { <del title=sides.0>{cell(old.as_deref())}</del><ins title=sides.1>{value}</ins> }
                    .into_any()
            }
            None => value,
        };
        view! { <td class=heading.class()>{content}</td> }
    });
    view! {
        <tr class=row.change.class()>
            <td>{change_mark(row.change, &row.label)}</td>
            {cells.collect_view()}
        </tr>
    }
    .into_any()
}
