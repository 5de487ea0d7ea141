//! The web app's shell, the docs pages and the static site.

mod live;
mod pages;
mod serving;
mod site;

use tidemark_tests::Scratch;

const ORDERS: &str = "/nodes/model.shop.orders";

const PROPERTIES: &str = "
sources:
  - name: raw
    tables:
      - name: orders
        loaded_at_field: loaded_at
        freshness: {error_after: {count: 1, period: day}}
        columns: [{name: buyer, description: Who placed the order.}]
models:
  - name: orders
    description: \"{{ doc('orders') }}\"
    config: {tags: [finance], meta: {owner: Accounts team}}
    columns:
      - {name: id, description: The key., data_tests: [unique]}
      - {name: amount_cents, data_tests: [not_null]}
      - {name: discount, description: Removed last year.}
exposures:
  - name: takings
    type: dashboard
    url: 'javascript:alert(1)'
    owner: {name: Accounts team}
    depends_on: [ref('orders')]
";

const DOCS: &str = "
{% docs __overview__ %}
# The corner shop
{% enddocs %}
{% docs orders %}
One row for each **purchase**.<script>console.error('ran')</script>

![The tables](assets/tables.svg) <img src=\"data:,\" alt=\"\" onerror=\"console.error('ran')\">
{% enddocs %}
";

/// A built project with one failing test and one stale source.
fn shop() -> Scratch {
    let project = Scratch::new(&[
        ("dbt_project.yml", "name: shop\nprofile: shop\nasset-paths: [assets]\n"),
        ("assets/tables.svg", "<svg xmlns='http://www.w3.org/2000/svg' width='40' height='20'/>"),
        ("models/properties.yml", PROPERTIES),
        ("models/docs.md", DOCS),
        ("macros/cents.sql", "{% macro cents(amount) %}({{ amount }} * 100)::bigint{% endmacro %}"),
        ("analyses/largest.sql", "select max(amount_cents) from {{ ref('orders') }}"),
        ("models/staging/stg_orders.sql", "select * from {{ source('raw', 'orders') }}"),
        (
            "models/marts/orders.sql",
            "{{ config(materialized='table') }}\n-- Refunds are kept.\n\
             select id, buyer, {{ cents('amount') }} as amount_cents from {{ ref('stg_orders') }}",
        ),
    ]);
    project.sql(
        "create schema raw;
         create table raw.orders (id int, buyer text, amount numeric, loaded_at timestamptz default '2020-01-01');
         insert into raw.orders values (1, 'Ingeborg', 2.5), (2, '', 1), (3, 'Quillon ', null), (4, null, 3)",
    );
    project.try_run("build").exits(1);
    project.try_run("source freshness").exits(1);
    project
}
