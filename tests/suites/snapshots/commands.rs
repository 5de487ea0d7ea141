use tidemark_tests::json;

use super::{BY_TIME, assert_sound, change_members, configure, dump, inherit_faults, members};

#[test]
fn a_dry_run_shows_what_the_run_then_records() {
    let project = members(BY_TIME);
    project.run("snapshot --dry-run").says("would record 3 new");
    assert_eq!(project.value("select to_regclass('dev.history')"), json!(null));
    project.run("snapshot");
    change_members(&project);
    project.sql("alter table members add note text, alter id type bigint");
    let before = dump(&project);
    let counts = "1 new, 1 changed, 1 deleted";
    project.run("snapshot --dry-run").says(counts).says("basic → family").says("column note added");
    assert_eq!(dump(&project), before);
    project.run("snapshot").says(counts);
}

#[test]
fn a_run_reports_what_deserves_a_look() {
    let project = members(BY_TIME);
    project.sql("insert into members values (4, 'plus', null)");
    project.run("snapshot").says("NULL or more than a day ahead: 1 key (4)");
    project.sql(
        "update members set plan = 'silent' where id = 1;
         update members set updated_at = '2024-01-01' where id = 2;
         update members set plan = 'late', updated_at = '2025-02-01' where id = 3",
    );
    for command in ["snapshot --dry-run", "snapshot"] {
        (project.run(command).says("while updated_at did not: 1 key (1)").says("backwards: 1 key (2)"))
            .says("before the previous run: 1 key (3)")
            .says("ahead: 1 key (4)");
    }
    project.run("snapshot").never_says("before the previous run");

    let project = members(BY_TIME);
    project.run("snapshot");
    project
        .sql("alter table members alter updated_at type timestamptz; update members set updated_at = now()");
    project.run("snapshot").says("no change in values: 3 keys").says("time zone type");
}

#[test]
fn undo_restores_rows_and_columns_exactly() {
    let project = members(BY_TIME);
    project.run("snapshot");
    project.sql("create view plans as select id, plan from dev.history");
    let before = dump(&project);
    change_members(&project);
    project.sql("alter table members add note text, alter id type bigint");
    let settings = "unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: new_record";
    configure(&project, &format!("{settings}, dbt_valid_to_current: \"'9999-12-31'::timestamp\""));
    project.run("snapshot");
    project.run("snapshot").says("0 new, 0 changed, 0 deleted");
    let after = dump(&project);
    project.run("snapshot undo history").says("basic → family").says("--apply");
    project.try_run("snapshot --dry-run undo history --apply").exits(2);
    assert_eq!(dump(&project), after);

    project.run("snapshot undo history --apply");
    assert_eq!(dump(&project), before);
    assert_eq!(project.value("select count(*) from plans"), 3);
    project.try_run("snapshot undo history --apply").exits(2).says("no run to undo");
    project.run("snapshot").says("1 new, 1 changed, 1 deleted");
    project.assert_rows("select count(*) from dev.history where dbt_valid_to is null", json!([[0]]));
}

#[test]
fn undo_is_refused_once_the_table_has_changed() {
    let project = members(BY_TIME);
    project.run("snapshot");
    project.run("snapshot undo history --apply");
    assert_eq!(project.value("select to_regclass('dev.history')"), json!(null));

    project.run("snapshot");
    change_members(&project);
    project.run("snapshot");
    project.sql("update dev.history set plan = 'corrected' where id = 3");
    let before = dump(&project);
    project.try_run("snapshot undo history --apply").exits(2).says("has changed since");
    assert_eq!(dump(&project), before);
}

#[test]
fn inherited_faults_are_found_and_mended() {
    let project = members(BY_TIME);
    inherit_faults(&project);
    let before = dump(&project);
    (project.try_run("snapshot --check").exits(1).says("open version: 2 keys (1; 2)"))
        .says("Overlapping versions: 2 keys (3; 4)")
        .says("end before they start: 1 key (4)")
        .says("in the future: 1 key (5)")
        .says("no start: 1 key (6)")
        .says("share a dbt_scd_id: 2 keys (1; 3)");
    project.run("snapshot mend history").says("Nothing was written");
    assert_eq!(dump(&project), before);

    project.run("snapshot mend history --apply");
    project.run("snapshot --check").says("sound");
    assert_sound(&project, "history");
    let day = |column| {
        format!(
            "case when {column} > now() - interval '1 hour' then 'now' else to_char({column}, 'MM-DD') end"
        )
    };
    let (from, to) = (day("dbt_valid_from"), day("dbt_valid_to"));
    project.assert_rows(
        &format!("select plan, {from}, {to} from dev.history order by id, dbt_valid_from, dbt_valid_to"),
        json!([
            ["copied", "01-01", null],
            ["stale", "01-01", "02-01"],
            ["newer", "02-01", null],
            ["left", "01-01", "03-01"],
            ["back", "03-01", null],
            ["first", "06-10", "06-10"],
            ["second", "06-10", null],
            ["past", "01-01", "now"],
            ["future", "now", null],
            ["undated", "now", null],
            ["fine", "01-01", "02-01"],
            ["fine too", "02-01", null],
        ]),
    );
    let backup = project.value("select tablename from pg_tables where tablename like 'history__unmended%'");
    assert_eq!(project.value(&format!("select count(*) from dev.{}", backup.as_str().unwrap())), 11);
}

#[test]
fn of_two_rival_versions_the_one_in_the_source_stays_open() {
    let project = members(BY_TIME);
    project.run("snapshot");
    project.sql(
        "insert into dev.history select id, rival, updated_at, dbt_scd_id, dbt_updated_at, dbt_valid_from
         from dev.history, unnest(array['aaa', 'zzz']) as rival where id = 1",
    );
    project.run("snapshot").says("More than one open version: 1 key (1)");
    project.run("snapshot mend history --apply");
    project.assert_rows(
        "select plan from dev.history where id = 1 and dbt_valid_to is null",
        json!([["basic"]]),
    );

    project.sql("insert into dev.history select * from dev.history where id = 2; drop table members");
    project.run("snapshot mend history --apply");
    assert_sound(&project, "history");
}

#[test]
fn history_can_be_searched_and_read_at_any_moment() {
    let project = members(BY_TIME);
    project.try_run("snapshot history history 1").exits(2).says("no history yet");
    project.run("snapshot");
    change_members(&project);
    project.run("snapshot");
    project.run("snapshot history history 1").says("basic → family").says("2025-02-01");
    project.try_run("snapshot history history \"o'neil\"").exits(2).says("no key");
    project.run("snapshot as-of history 2025-01-15").says("3 of 3 rows").never_says("family");
    project.try_run("snapshot as-of history soon").exits(2).says("not a moment");
    project.run("snapshot diff history 2025-01-15").says("1 new, 1 changed, 1 deleted");

    project.run("snapshot as-of history '2025-02-10 02:00+02' --export then.csv");
    let rows =
        "1,family,2025-02-01 00:00:00\r\n2,basic,2025-01-01 00:00:00\r\n3,plus,2025-01-01 00:00:00\r\n";
    assert_eq!(
        project.read("then.csv"),
        format!("\u{feff}id,plan,updated_at\r\n{rows}4,'=1+1,2025-02-10 00:00:00\r\n")
    );
    project.run("snapshot diff history 2025-01-15 2025-02-05 --export changes.csv");
    assert!(
        project
            .read("changes.csv")
            .ends_with("\r\nchanged,1,1,basic,family,2025-01-01 00:00:00,2025-02-01 00:00:00\r\n")
    );

    let join = project.run("snapshot join-sql history").stdout.replace("events.*, history.*", "history.plan");
    project.sql("create table events as select 1 as id, unnest(array['2025-01-31', '2025-02-01']::date[]) as happened_at");
    project.write("models/joined.sql", format!("{join} order by happened_at"));
    project.run("run");
    project.assert_rows("table dev.joined", json!([["basic"], ["family"]]));
}

/// Large enough to be indexed and compared in ranges of keys.
#[test]
fn a_large_history_gives_the_same_result_in_ranges() {
    let project = members(BY_TIME);
    project.sql("insert into members select n, 'basic', '2025-01-01' from generate_series(4, 110000) as n");
    project.run("snapshot");
    project.sql(
        "update members set plan = 'plus', updated_at = '2025-02-01' where id % 10 = 1;
         delete from members where id % 1000 = 0;
         insert into members values (null, 'basic', '2025-02-01'), (-5, 'basic', '2025-02-01'), (60002, 'rival', '2024-01-01')",
    );
    project.try_run("snapshot").exits(1).says("conflicting rows for the key 60002");
    assert!(project.read("target/run/shop/snapshots/history.yml/history.sql").contains("\"id\" >= "));
    project.assert_rows(
        "select count(*), count(dbt_valid_to), (select count(*) from pg_indexes where tablename = 'history') from dev.history",
        json!([[121_002, 11_110, 1]]),
    );
    assert_sound(&project, "history");

    // Statistics that know only the previous run make the planner expect one row of the next.
    project.sql(
        "analyze; delete from members where plan = 'rival';
         update members set plan = 'family', updated_at = '2025-03-01' where id % 10 = 3",
    );
    project.run("snapshot");
    project.run("snapshot undo history").says("11000 changed");
    project.run("snapshot undo history --apply");
    project.assert_rows("select count(*), count(dbt_valid_to) from dev.history", json!([[121_002, 11_110]]));
}
