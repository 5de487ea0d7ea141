//! The second pass: SQL that sets the rows of the suspect keys side by side.
//!
//! It groups and sorts but never joins, so NULL keys and repeated keys need no special case and no
//! misjudged plan can make it quadratic. Each key is judged twice: as it is now, and as it would be after
//! the next run. One that differs now and not then is pending.

use itertools::Itertools;
use tidemark_warehouse::widen::exact_text;

use super::buckets::Suspects;
use super::subject::Subject;
use super::values::Side;

/// A `with` clause that ends in `differing`, which has one row for each pair of rows that differ.
///
/// Its columns are those of a `DifferingRow`, and for the pair's key: `id`, `key`, `key_stored`,
/// `key_expected`, `weight` and `is_first`.
pub(super) fn with_differing(subject: &Subject, suspects: &Suspects) -> String {
    let steps = [
        ("versions", versions(subject, suspects)),
        ("keyed", keyed(subject)),
        ("unmatched", unmatched(subject)),
        ("pairs", pairs(subject)),
        ("judged", judged(subject)),
        ("differing", differing(subject)),
    ];
    format!("with {}", steps.iter().map(|(name, sql)| format!("{name} as (\n{sql}\n)")).format(",\n"))
}

fn names(positions: impl IntoIterator<Item = usize>) -> String {
    positions.into_iter().map(|position| format!("c{position}")).join(", ")
}

/// Each distinct row, with how often it is stored, expected, and in the next run's batch.
fn versions(subject: &Subject, suspects: &Suspects) -> String {
    let list = |side, counts: &str| {
        let values = subject.columns.iter().enumerate();
        let values = values.map(|(position, column)| format!("{} as c{position}", column.value(side)));
        format!("{}, {counts}", values.format(", "))
    };
    let [stored, expected] = [Side::Stored, Side::Expected].map(|side| suspects.condition(subject, side));
    let next = subject.next_run.as_ref();
    let is_replaced = next.map_or("false", |next| &next.replaces);
    let counts = format!(
        "1 as stored, 0 as expected, 0 as batched, 0 as incoming, (({is_replaced}) is not true)::integer as retained"
    );
    let mut selects = vec![
        subject.select(Side::Stored, &list(Side::Stored, &counts), &[&stored]),
        subject.select_built(&list(Side::Expected, "0, 1, 0, 0, 0"), &[&expected]),
    ];
    if let Some(next) = next {
        // A batch row outside the scope still replaces the rows of its key that are inside.
        let counts = format!("0, 0, 1, (({}) is true)::integer, 0", subject.condition(Side::Expected));
        selects.push(subject.select_from(&next.batch, &list(Side::Expected, &counts), &expected));
    }
    let columns = names(0..subject.columns.len());
    format!(
        "select {columns}, sum(stored) as stored, sum(expected) as expected, sum(batched) as batched,
                sum(incoming) as incoming, sum(retained) as retained
         from ({}) as sides group by {columns}",
        selects.join("\nunion all\n")
    )
}

/// The same with each key's totals, for the few keys of the suspect buckets that do differ.
fn keyed(subject: &Subject) -> String {
    let key = names(subject.key.iter().copied());
    // Rows that differ only within a tolerance must come out in the same order on both sides.
    let others = (0..subject.columns.len()).filter(|position| !subject.key.contains(position));
    let others =
        others.sorted_by_key(|at| subject.columns.get(*at).is_some_and(|column| column.tolerance.is_some()));
    let order = names(subject.key.iter().copied().chain(others));
    format!(
        "select *, sum(stored) over k as key_stored, sum(expected) over k as key_expected,
                sum(batched) over k as key_batched, sum(stored - retained) over k as key_replaced,
                bool_and((stored > 0) = (expected > 0)) over k as has_same_rows,
                dense_rank() over (order by {key}) as id, row_number() over (order by {order}) as position
         from (select *, bool_and(stored = expected) over (partition by {key}) as is_same from versions) as marked
         where not is_same window k as (partition by {key})"
    )
}

/// The rows that one side has more often than the other, now and after the next run, as text.
fn unmatched(subject: &Subject) -> String {
    let cells = (subject.columns.iter().enumerate())
        .map(|(position, column)| exact_text(&format!("c{position}"), column.kind.sql()))
        .join(", ");
    let dated = subject.time_column.as_ref().and_then(|name| subject.position_of(name.as_str()));
    let day = dated
        .and_then(|at| Some(format!("{}::date", subject.columns.get(at)?.kind.in_utc(&format!("c{at}")))));
    let day = day.unwrap_or_else(|| "null".to_owned());
    // MERGE updates every stored copy of a key, where a delete and an insert leave one.
    let merges = subject.next_run.as_ref().is_some_and(|next| next.merges);
    let copies = if merges { "greatest(key_replaced, 1)" } else { "1" };
    format!(
        "select id, is_next, key_stored, key_expected, key_batched, has_same_rows, held - expected as surplus,
                array[{cells}] as cells, {day}::text as day,
                row_number() over (partition by id, is_next, held > expected order by position) as pair
         from keyed cross join lateral (values (false, stored), (true, retained + incoming * {copies})) as at (is_next, held)
         where held <> expected and (key_batched > 0 or not is_next)"
    )
}

/// Sets the first unmatched stored row of a key beside its first unmatched expected row, and so on.
fn pairs(subject: &Subject) -> String {
    let differs = subject.columns.iter().enumerate().map(|(position, column)| {
        let [stored, expected] = ["stored", "expected"].map(|side| format!("{side}[{}]", position + 1));
        format!("case when {} then {position} end", column.differs(&stored, &expected))
    });
    format!(
        "select *, case when stored is null or expected is null then '{{}}'
                        else array_remove(array[{}], null) end as differing
         from (select id, is_next, pair, key_stored, key_expected, key_batched, has_same_rows,
                      sum(surplus) as surplus, max(abs(surplus)) as copies,
                      coalesce(max(day) filter (where surplus < 0), max(day)) as day,
                      max(cells) filter (where surplus > 0) as stored,
                      max(cells) filter (where surplus < 0) as expected
               from unmatched
               group by id, is_next, pair, key_stored, key_expected, key_batched, has_same_rows) as paired",
        differs.format(", ")
    )
}

/// The pairs that differ beyond any tolerance, with what the pairs of each key say together.
fn judged(subject: &Subject) -> String {
    let varying = subject.columns.iter().positions(|column| column.varies).join(", ");
    let (has_moved, is_unset) =
        subject.watermark.map_or(("false".to_owned(), "false".to_owned()), |position| {
            (
                format!("expected is not null and (stored is null or {position} = any(differing))"),
                format!("expected is not null and expected[{}] is null", position + 1),
            )
        });
    format!(
        "select *, key_batched > 0 and not bool_or(is_next) over k as pending,
                pair = min(pair) filter (where not is_next) over k as is_first,
                bool_and(is_next or expected is null) over k as is_gone,
                bool_and(is_next or (surplus = 0 and differing <@ array[{varying}]::integer[])) over k as is_clock,
                bool_or(not is_next and {has_moved}) over k as has_moved,
                bool_or(not is_next and {is_unset}) over k as is_unset
         from pairs where surplus <> 0 or differing <> '{{}}' window k as (partition by id)"
    )
}

fn differing(subject: &Subject) -> String {
    let key = subject.key.iter().map(|position| format!("(coalesce(expected, stored))[{}]", position + 1));
    let (missing, weight) = if subject.is_keyless() {
        ("key_stored < key_expected", "abs(key_stored - key_expected)")
    } else {
        ("key_stored = 0", "1")
    };
    let is_duplicated =
        "key_expected > 0 and key_stored > key_expected and (key_expected = 1 or has_same_rows)";
    let otherwise = match (subject.sql_changed, subject.watermark) {
        (true, _) => "sql_changed",
        (false, Some(_)) => "unmoved_watermark",
        (false, None) => "not_selected",
    };
    format!(
        "select id, is_first, array[{}] as key, key_stored, key_expected, {weight} as weight,
                pending, day, stored, expected, copies, differing,
                case when {missing} then 'missing' when key_expected = 0 then 'extra'
                     when {is_duplicated} then 'duplicated' else 'changed' end as class,
                case when pending then null
                     when has_same_rows and key_stored > key_expected then 'written_twice'
                     when is_gone and key_expected <> 1 then 'gone'
                     when {is_duplicated} then 'written_twice'
                     when key_batched > 0 then 'next_run_differs'
                     when is_clock then 'clock'
                     when is_unset then 'null_watermark'
                     when has_moved then 'late'
                     else '{otherwise}' end as cause
         from judged where not is_next",
        key.format(", "),
    )
}
