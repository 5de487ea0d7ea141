about: >-
  A column is renamed in a table and in the project view on it. The view goes on reading the old table
  until its turn, so the outside view above it is never lost, and nothing is left behind afterwards.
dbt: differs
dbt_does: Drops both views with the old table, and builds only its own again.
files:
  models/orders.sql: "{{ config(materialized='table', indexes=[{'columns': ['id']}]) }} select 1 as id, 500 as cents"
  models/priced.sql: select id, cents as price from {{ ref('orders') }}
steps:
  - run: run
  - sql: create schema reports; create view reports.takings as select sum(price) as price from dev.priced
  - write:
      models/orders.sql: "{{ config(materialized='table', indexes=[{'columns': ['id']}]) }} select 1 as id, 700 as amount"
      models/priced.sql: select id, amount as price from {{ ref('orders') }}
  - run: run --select orders
    says: [dev.priced, until it is rebuilt]
  - query: select amount, price from dev.orders, reports.takings
    rows: [[700, 500]]
  - run: run
  - query: select price from reports.takings
    rows: [[700]]
  - query: select relname::text from pg_class where relnamespace = 'dev'::regnamespace and relkind <> 'i' order by 1
    rows: [[orders], [priced]]
