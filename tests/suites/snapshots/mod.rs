//! Snapshots: their invariants, commands and pages.

mod commands;
mod concurrency;
mod model;
mod pages;

use tidemark_tests::{Scratch, Value, json};

const SOURCES: &str = "sources: [{name: raw, schema: public, tables: [{name: members}]}]";

/// A project with the snapshot `history` of three members, which has not run yet.
fn members(config: &str) -> Scratch {
    let project = Scratch::new(&[("models/sources.yml", SOURCES)]);
    configure(&project, config);
    project.sql(
        "create table members (id int, plan text, updated_at timestamp);
         insert into members values (1, 'basic', '2025-01-01'), (2, 'basic', '2025-01-01'), (3, 'plus', '2025-01-01')",
    );
    project
}

fn configure(project: &Scratch, config: &str) {
    let snapshot = format!("{{name: history, relation: \"source('raw', 'members')\", config: {{{config}}}}}");
    project.write("snapshots/history.yml", format!("snapshots: [{snapshot}]"));
}

const BY_TIME: &str = "unique_key: id, strategy: timestamp, updated_at: updated_at, hard_deletes: invalidate";

/// One member changes plan, one leaves and one joins.
fn change_members(project: &Scratch) {
    project.sql(
        "update members set plan = 'family', updated_at = '2025-02-01' where id = 1;
         delete from members where id = 2;
         insert into members values (4, '=1+1', '2025-02-10')",
    );
}

/// Every cell of the table, and its columns' types.
fn dump(project: &Scratch) -> Vec<Vec<Value>> {
    project.rows(
        "select history::text from dev.history union all
         select attname || ' ' || format_type(atttypid, atttypmod) from pg_attribute
         where attrelid = 'dev.history'::regclass and attnum > 0 and not attisdropped order by 1",
    )
}

/// The invariants, stated apart from `snapshot --check`.
#[track_caller]
fn assert_sound(project: &Scratch, table: &str) {
    let sql = format!(
        "select count(*) - count(distinct dbt_scd_id), count(*) - count(dbt_valid_from),
             count(*) filter (where dbt_valid_to < dbt_valid_from),
             count(*) filter (where next_from is not null and (dbt_valid_to <= next_from) is not true)
         from (select *, lead(dbt_valid_from) over (partition by id order by dbt_valid_from, dbt_valid_to) as next_from
               from dev.{table}) as versions"
    );
    project.assert_rows(&sql, json!([[0, 0, 0, 0]]));
}

/// A table with each fault that dbt can leave behind.
fn inherit_faults(project: &Scratch) {
    project.sql(
        "create schema dev;
         create table dev.history (id int, plan text, updated_at timestamp, dbt_scd_id text,
             dbt_updated_at timestamp, dbt_valid_from timestamp, dbt_valid_to timestamp);
         insert into dev.history (id, plan, dbt_scd_id, dbt_valid_from, dbt_valid_to) values
             (1, 'copied', 'a', '2025-01-01', null), (1, 'copied', 'a', '2025-01-01', null),
             (2, 'stale', 'b', '2025-01-01', null), (2, 'newer', 'c', '2025-02-01', null),
             (3, 'left', 'd', '2025-01-01', '2025-03-01'), (3, 'back', 'd', '2025-01-01', null),
             (4, 'first', 'e', '2025-06-10', '2025-06-01'), (4, 'second', 'f', '2025-06-01', null),
             (5, 'past', 'g', '2025-01-01', '2099-01-01'), (5, 'future', 'h', '2099-01-01', null),
             (6, 'undated', 'i', null, null),
             (7, 'fine', 'j', '2025-01-01', '2025-02-01'), (7, 'fine too', 'k', '2025-02-01', null)",
    );
}
