//! Column lineage across a project.

use tidemark_tests::{Browser, Postgres, Scratch};

fn library() -> Scratch {
    Scratch::new(&[
        (
            "models/properties.yml",
            "sources: [{name: desk, schema: public, tables: [{name: loans, columns: [{name: fee, description: Charged in euros.}]}]}]",
        ),
        ("seeds/rates.csv", "rate,kind\n2,book\n"),
        ("models/staged.sql", "select * from {{ source('desk', 'loans') }}"),
        (
            "models/named.sql",
            "{{ config(materialized='ephemeral') }} select id, fee as charge from {{ ref('staged') }}",
        ),
        (
            "models/billed.sql",
            "select charge, charge * rate as owed from {{ ref('named') }}, {{ ref('rates') }}",
        ),
        (
            "models/both.sql",
            "select 0 as id, owed from {{ ref('billed') }} union all select * from {{ ref('staged') }}",
        ),
    ])
}

#[test]
fn a_column_is_traced_both_ways_without_a_database() {
    let project = library();
    project.write_profile(&Postgres { user: "nobody_at_all".to_owned(), ..Postgres::from_env() });
    project.run("lineage billed.owed").says(
        "billed.owed (computed)\n\ncomes from\n  named.charge (renamed)\n    staged.fee (passed through)\n      \
         desk.loans.fee (origin)\n  rates.rate (origin)\n\nfeeds\n  both.owed (computed, partly unknown",
    );
    project
        .run("lineage desk.loans.fee")
        .says("feeds\n  staged.fee (passed through)\n    both (unknown")
        .says("      billed.charge (passed through)");
}

#[test]
fn the_database_supplies_what_the_docs_leave_open() {
    let project = library();
    project.sql("create table public.loans (id int, fee int)");
    project.write("models/listed.sql", "select {{ adapter.get_columns_in_relation(source('desk', 'loans'))[1].name }} from {{ ref('staged') }}");
    project.run("lineage both.owed").says("staged.fee").never_says("unknown");
    project.run("lineage listed.fee").says("desk.loans.fee");
}

#[test]
fn mistakes_get_a_suggestion_and_unreadable_sql_is_unknown() {
    let project = library();
    project.try_run("lineage billed.owes").exits(2).says("owed");
    project.try_run("lineage bills.owed").exits(2).says("billed");
    project.try_run("lineage billed").exits(2).says("charge, owed");
    project.write("models/broken.sql", "select (charge from {{ ref('billed') }}");
    project
        .run("lineage broken.charge")
        .says("unknown: the SQL could not be read")
        .never_says("billed.charge");
    project.run("lineage billed.charge").says("broken (unknown");
}

#[test]
fn a_clicked_column_shows_its_lineage_and_an_inherited_description() {
    let project = library();
    project.sql("create table public.loans (id int, fee int)");
    project.run("build");
    let server = project.serve();
    let browser = Browser::open(&server, "/nodes/model.shop.billed?tab=columns");
    browser.sees("Charged in euros.").click_on("owed").sees_in(".column-trees", "rates.rate");
    browser.click_on("staged.fee").sees_in(".column-trees", "named.charge").assert_accessible();
}
