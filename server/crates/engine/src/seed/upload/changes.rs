//! The rows that an upload adds, removes and changes.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::seed::{ChangedRow, Changes};
use tidemark_warehouse::{Column, Ident, Relation, args};

use crate::Job;

/// Of each kind of change.
const SAMPLES: i64 = 50;

type Cells = Option<Vec<Option<String>>>;

/// The types whose values are equal exactly when their texts are. Comparing them as they are is faster.
const EXACT_TYPES: [&str; 7] = [
    "integer",
    "bigint",
    "double precision",
    "boolean",
    "date",
    "timestamp without time zone",
    "timestamp with time zone",
];

/// A column of the upload.
struct Compared {
    name: Ident,
    /// Whether the present table has it too.
    is_common: bool,
    /// Its value, in a form that can be held against the other table's.
    value: String,
}

impl Compared {
    fn of(column: Column, present: &[Column]) -> Self {
        let Column { name, data_type, .. } = column;
        let old = present.iter().find(|old| old.name == name);
        let is_exact =
            old.is_some_and(|old| old.data_type == data_type) && EXACT_TYPES.contains(&&*data_type);
        let value = if is_exact { name.to_string() } else { format!("{name}::text collate \"C\"") };
        Self { name, is_common: old.is_some(), value }
    }
}

/// Compares the columns that both tables have. `rows` is how many `staged` has.
pub(super) fn between(job: &Job<'_>, staged: &Relation, rows: u64, present: &[Column]) -> Result<Changes> {
    let columns =
        job.session.columns(staged)?.into_iter().map(|new| Compared::of(new, present)).collect_vec();
    let key = key_of(job, staged, &columns)?;
    let sql = differences(&job.relation(), staged, &columns, key);
    let mut changes = Changes {
        key: key.map(|key| key.name.as_str().to_owned()),
        columns: columns.iter().map(|column| column.name.as_str().to_owned()).collect(),
        ..Changes::default()
    };
    for (old, new, total) in job.session.fetch::<(Cells, Cells, i64)>(&sql, args![])? {
        *match (&old, &new) {
            (None, _) => &mut changes.added,
            (_, None) => &mut changes.removed,
            _ => &mut changes.changed,
        } = total.unsigned_abs();
        changes.samples.push(ChangedRow { old, new });
    }
    changes.unchanged = rows.saturating_sub(changes.added + changes.changed);
    Ok(changes)
}

/// The first rows of each kind of change, as their old cells, their new cells and the kind's total.
fn differences(target: &Relation, staged: &Relation, columns: &[Compared], key: Option<&Compared>) -> String {
    let common = || columns.iter().enumerate().filter(|(_, column)| column.is_common);
    let pairing = if let Some(key) = key {
        format!("{} as pair, 1 as repeat", key.value)
    } else {
        let values = || common().map(|(_, column)| column.value.as_str());
        let (row, alike) = (values().join(", "), values().pad_using(1, |_| "true::int").join(", "));
        format!("row({row})::text as pair, row_number() over (partition by {alike}) as repeat")
    };
    let side = |table: &Relation| {
        let cell = |(at, column): (usize, &Compared)| {
            format!(
                "{} as c{at}",
                if column.is_common || table == staged { &column.value } else { "null::text" }
            )
        };
        let cells = columns.iter().enumerate().map(cell).join(", ");
        format!("select {pairing}, row_number() over () as place, {cells} from {table}")
    };
    let [kept_old, kept_new] =
        ["o", "n"].map(|side| (0..columns.len()).map(|at| format!("{side}.c{at}")).join(", "));
    let cells = |side: &str| {
        let texts = (1..=columns.len()).map(|at| format!("({side}).f{at}::text")).join(", ");
        format!("case when has_{side} then array[{texts}] end")
    };
    let differs = common().map(|(at, _)| format!(" or o.c{at} is distinct from n.c{at}")).join("");
    // Only the rows that are shown are sorted whole, and turned into text.
    let first = ["has_old and has_new", "not has_new", "not has_old"].map(|kind| {
        format!(
            "(select {}, {}, (select count(*) from differing where {kind})
              from (select * from differing where {kind} order by place limit {SAMPLES}) as first)",
            cells("old"),
            cells("new"),
        )
    });
    format!(
        "with differing as materialized (
             select o.place is not null as has_old, n.place is not null as has_new,
                    coalesce(n.place, o.place) as place, row({kept_old}) as old, row({kept_new}) as new
             from ({}) as o full join ({}) as n using (pair, repeat)
             where o.place is null or n.place is null{differs})
         {}",
        side(target),
        side(staged),
        first.join(" union all "),
    )
}

/// A column with a `unique` test, or else the first one, if it does tell the rows of both tables apart.
fn key_of<'a>(job: &Job<'_>, staged: &Relation, columns: &'a [Compared]) -> Result<Option<&'a Compared>> {
    let tests = job.project().tests_of(job.node.id).filter_map(|test| test.generic_test());
    let unique = tests.filter(|test| test.name == "unique" && test.attached_to == Some(job.node.id));
    let tested = unique.filter_map(|test| test.column_name.as_deref()).map(Ident::from_sql).collect_vec();
    let common = || columns.iter().filter(|column| column.is_common);
    let candidates = common().filter(|column| tested.contains(&column.name)).chain(common().next());
    for key in candidates.unique_by(|column| &column.name) {
        let is_key =
            |table: &Relation| format!("(select count(distinct {}) = count(*) from {table})", key.value);
        if job
            .session
            .query(&format!("select {} and {}", is_key(staged), is_key(&job.relation())))?
            .is_true(0, 0)
        {
            return Ok(Some(key));
        }
    }
    Ok(None)
}
