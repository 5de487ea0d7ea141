//! Windows, filters and partitions.

use serde_json::json;
use tidemark_tests::Scratch;

use super::{loans, report, tally};

fn partitioned() -> Scratch {
    loans("unique_key='id', meta={'tidemark': {'partition_by': {'column': 'seen_at', 'period': 'day'}}}", "*")
}

#[test]
fn a_window_or_a_filter_limits_both_sides() {
    let project = loans("unique_key='id'", "*");
    project.sql("update public.loans set state = 'lost' where id in (1, 3)");
    let found = report(&project, "compare --since 2025-03-02 --until 2025-03-20", 1);
    assert_eq!((tally(&found, "drift"), &found["equal"]), ([0, 1, 0, 0], &json!(1)));
    assert_eq!(report(&project, "compare --where 'id % 2 = 0'", 0)["equal"], 2);
    project
        .try_run("compare --where 'true); drop table dev.loans; --'")
        .exits(2)
        .says("cannot use the filter");
    project.try_run("compare --since 2025-03-02 --until 2025-03-02").exits(2).says("is empty");
}

#[test]
fn partitions_are_compared_apart_and_a_row_may_move_between_them() {
    let project = partitioned();
    project.sql(
        "update public.loans set seen_at = '2025-03-02' where id = 1;
         insert into public.loans values (5, 0, 'out', '2025-02-01'), (6, 0, 'out', '2025-03-10'), (7, 0, 'out', null);
         insert into dev.loans select id, fee, state, '2025-03-01' from dev.loans where id = 3",
    );
    let found = report(&project, "compare --threads 4", 1);
    assert_eq!((tally(&found, "drift"), &found["equal"]), ([3, 1, 0, 1], &json!(2)));
    project.run("repair --threads 4");
    assert_eq!(
        project.rows("select * from dev.loans order by id"),
        project.rows("select * from public.loans order by id")
    );
}

#[test]
fn a_window_reads_and_writes_only_its_own_partitions() {
    let project = partitioned();
    project.sql("update public.loans set state = 'lost'");
    let holder = project.database.connect();
    holder.sql("begin; lock dev.loans__20250301 in exclusive mode");
    let window = "--since 2025-03-02 --until 2025-03-03";
    assert_eq!(report(&project, &format!("compare {window}"), 1)["table_rows"], 1);
    project.run(&format!("repair {window}"));
    project.assert_rows("select id from dev.loans where state = 'lost'", json!([[2]]));
}

#[test]
fn a_row_that_crossed_the_edge_of_a_window_is_neither_doubled_nor_lost() {
    let project = partitioned();
    project.sql("update public.loans set seen_at = case id when 1 then date '2025-03-02' else date '2025-03-05' end where id in (1, 2)");
    let before = project.rows("select * from dev.loans order by id");
    project.run("repair --since 2025-03-02 --until 2025-03-03 --delete-extra");
    assert_eq!(
        project.rows("select * from dev.loans order by id"),
        project.rows("select * from public.loans order by id")
    );
    project.run("repair --undo");
    assert_eq!(project.rows("select * from dev.loans order by id"), before);
}

#[test]
fn repairing_a_part_does_not_move_the_watermark_past_other_pending_rows() {
    let project = loans("unique_key='id'", "*");
    project.sql("insert into public.loans values (5, 0, 'out', '2025-03-21'), (6, 0, 'out', '2025-04-20'), (8, 0, 'out', '2025-01-01')");
    project.run("repair --where 'id % 2 = 0'");
    assert_eq!(tally(&report(&project, "compare", 0), "pending"), [2, 0, 0, 0]);
}
