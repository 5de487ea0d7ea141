//! The rows that an upload adds, removes and changes.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::seed::{ChangedRow, Changes};
use tidemark_warehouse::{Ident, Relation, args};

use crate::Job;

/// Of each kind of change.
const SAMPLES: i64 = 50;

type Cells = Option<Vec<Option<String>>>;

/// Compares the columns that both tables have. `rows` is how many `staged` has.
pub(super) fn between(
    job: &Job<'_>,
    staged: &Relation,
    rows: u64,
    columns: &[Ident],
    present: &[Ident],
) -> Result<Changes> {
    let target = job.relation();
    let common = columns.iter().filter(|name| present.contains(name)).collect_vec();
    let key = key_of(job, staged, &common)?;
    let compared =
        format!("array[{}]::text[]::text", common.iter().map(|name| format!("{name}::text")).join(", "));
    let (pair, repeat) = match key {
        Some(key) => (format!("{key}::text"), "1".to_owned()),
        None => (compared.clone(), format!("row_number() over (partition by {compared} collate \"C\")")),
    };
    let side = |table: &Relation, has: &[Ident]| {
        let cell =
            |name: &Ident| if has.contains(name) { format!("{name}::text") } else { "null".to_owned() };
        format!(
            "select {pair} as pair, {repeat} as repeat, {compared} as compared, array[{}]::text[] as cells,
                    row_number() over () as place
             from {table}",
            columns.iter().map(cell).join(", ")
        )
    };
    let sql = format!(
        "select old, new, total from (
             select o.cells as old, n.cells as new, coalesce(n.place, o.place) as place,
                    count(*) over kind as total,
                    row_number() over (kind order by coalesce(n.place, o.place)) as rank
             from ({}) as o full join ({}) as n using (pair, repeat)
             where o.compared is distinct from n.compared
             window kind as (partition by o.place is null, n.place is null)
         ) as differing where rank <= {SAMPLES} order by old is null, new is null, place",
        side(&target, present),
        side(staged, columns),
    );
    let mut changes = Changes {
        key: key.map(|key| key.as_str().to_owned()),
        columns: columns.iter().map(|name| name.as_str().to_owned()).collect(),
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

/// A column with a `unique` test, or else the first one, if it does tell the rows of both tables apart.
fn key_of<'a>(job: &Job<'_>, staged: &Relation, common: &[&'a Ident]) -> Result<Option<&'a Ident>> {
    let tests = job.project().tests_of(job.node.id).filter_map(|test| test.generic_test());
    let unique = tests.filter(|test| test.name == "unique" && test.attached_to == Some(job.node.id));
    let tested = unique.filter_map(|test| test.column_name.as_deref()).map(Ident::from_sql).collect_vec();
    for key in common.iter().filter(|name| tested.contains(name)).chain(common.first()).unique() {
        let is_key = |table: &Relation| {
            format!("(select count(distinct {key}::text collate \"C\") = count(*) from {table})")
        };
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
