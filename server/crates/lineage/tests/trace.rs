//! Each expectation reads `output = source` for a column passed through, `output <- sources` for one that
//! is computed, and ends in `?` where the trace is incomplete.

use tidemark_lineage::{Derivation, Input, Shape, trace};

fn shape(sql: &str) -> Shape {
    trace(sql, &|parts: &[String]| {
        let relation = parts.last().cloned().unwrap_or_default();
        let (columns, complete): (&[&str], bool) = match relation.as_str() {
            "loans" => (&["id", "reader_id", "fee", "tags", "Due"], true),
            "readers" => (&["reader_id", "name"], true),
            "documented" => (&["code"], false),
            _ => (&[], false),
        };
        Input { relation, columns: columns.iter().map(ToString::to_string).collect(), complete }
    })
}

fn describe(name: &str, derivation: &Derivation) -> String {
    let mut words = vec![name.to_owned(), if derivation.unchanged { "=" } else { "<-" }.to_owned()];
    words.extend(derivation.sources.iter().map(|source| format!("{}.{}", source.relation, source.column)));
    words.extend(derivation.unknown.as_ref().map(|_| "?".to_owned()));
    words.join(" ")
}

#[track_caller]
fn check(sql: &str, expected: &[&str]) {
    let shape = shape(sql);
    let found: Vec<_> =
        shape.columns().iter().map(|column| describe(&column.name, &column.derivation)).collect();
    assert_eq!(found, expected, "{sql}\n{:?}", shape.blind_spot());
}

#[test]
fn renamed_columns_are_passed_through_and_others_are_computed() {
    check(
        r#"select ID as loan, (l.fee), "Due", fee::int as whole, 1 as one, count(*) from "db"."s"."loans" l"#,
        &[
            "loan = loans.id",
            "fee = loans.fee",
            "Due = loans.Due",
            "whole <- loans.fee",
            "one <-",
            "count <-",
        ],
    );
}

#[test]
fn ctes_shadow_tables_and_each_other() {
    check(
        "with readers(who) as (select id, fee from loans), b as (with readers as (select fee + who as x from readers) \
         select * from readers) select * from b, readers, s.readers r",
        &[
            "x <- loans.fee loans.id",
            "who = loans.id",
            "fee = loans.fee",
            "reader_id = readers.reader_id",
            "name = readers.name",
        ],
    );
}

#[test]
fn using_takes_its_values_from_the_side_that_is_kept() {
    let sql = |join: &str| format!("select * from (select fee, reader_id from loans) l {join}");
    let rest = ["fee = loans.fee", "name = readers.name"];
    for (join, merged) in [
        ("left join readers using (reader_id)", "reader_id = loans.reader_id"),
        ("right join readers using (reader_id)", "reader_id = readers.reader_id"),
        ("full join readers using (reader_id)", "reader_id = loans.reader_id readers.reader_id"),
        ("natural join readers", "reader_id = loans.reader_id readers.reader_id"),
    ] {
        check(&sql(join), &[merged, rest[0], rest[1]]);
    }
}

#[test]
fn unions_match_by_position_and_except_adds_no_source() {
    check(
        "select id, fee from loans union all select reader_id, 0 from readers except select fee, id from loans",
        &["id = loans.id readers.reader_id", "fee <- loans.fee"],
    );
}

#[test]
fn subqueries_and_laterals_see_the_tables_around_them() {
    check(
        "select (select max(name) || fee from readers r where r.reader_id = l.reader_id) as label, d.twice, tag, n, \
         exists (select * from readers) as known, e.value \
         from loans l cross join lateral (select fee * 2 as twice) d, unnest(l.tags) with ordinality t(tag, n), \
         jsonb_array_elements(tags) e",
        &[
            "label <- loans.fee readers.name",
            "twice <- loans.fee",
            "tag <- loans.tags",
            "n <- loans.tags",
            "known <-",
            "value <- loans.tags",
        ],
    );
}

#[test]
fn windows_read_their_partitions_and_order() {
    check(
        "select sum(fee) over (w order by id) as running, rank() over w from loans window w as (partition by reader_id)",
        &["running <- loans.fee loans.id loans.reader_id", "rank <- loans.reader_id"],
    );
}

#[test]
fn field_and_argument_names_are_not_columns() {
    check(
        "select l.tags[id], (fee).cents, make_interval(days => id) as span, to_jsonb(r) as doc, current_date \
         from loans l, readers r",
        &[
            "tags <- loans.id loans.tags",
            "cents <- loans.fee",
            "span <- loans.id",
            "doc <- readers.name readers.reader_id",
            "current_date <-",
        ],
    );
}

#[test]
fn recursion_reaches_every_source() {
    check(
        "with recursive walk(a, b, c) as (select id, fee, reader_id from loans union all select b, c, a from walk) \
         select a from walk",
        &["a = loans.fee loans.id loans.reader_id"],
    );
}

#[test]
fn a_column_of_the_only_unlisted_input_is_traced() {
    check(
        "with s as (select * from mystery) select x, name from s, readers",
        &["x = mystery.x", "name = readers.name"],
    );
    let all = shape("select * from mystery");
    assert!(all.hands_on("mystery") && !all.is_complete());
    assert_eq!(describe("y", &all.derive("y").unwrap()), "y = mystery.y");
}

#[test]
fn what_cannot_be_proved_is_unknown() {
    check(
        "select x, m.x as y, code from mystery m, documented",
        &["x <- ?", "y = mystery.x", "code = documented.code"],
    );
    check("select id from loans union select * from documented", &["id <- loans.id ?"]);
    check("select a from documented d(a)", &["a <- ?"]);
    check("select (select max(fee) from mystery) as top from loans", &["top <- ?"]);
    check("select absent from loans", &["absent <- ?"]);
    check("select total from report(1)", &["total <- ?"]);
    assert!(shape("select (1").blind_spot().is_some());
    assert!(shape(&format!("select {}1", "(".repeat(5000))).blind_spot().is_some());
}

#[test]
fn functions_and_literals_travel_with_a_column() {
    let shape = shape("with a as (select pg_catalog.NOW() as t) select t - interval '2 days' as due from a");
    let due = shape.derive("due").unwrap();
    assert_eq!(Vec::from_iter(due.functions), ["now"]);
    assert_eq!(Vec::from_iter(due.literals), ["'2 days'"]);
}
