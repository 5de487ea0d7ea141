about: An incremental model writes to a table that someone partitioned by hand, and leaves its partitions as they are.
dbt: same
files:
  models/sales.sql: |
    {{ config(materialized='incremental', unique_key='id') }}
    select 1 as id, date '2024-03-20' as sold_on, {{ is_incremental() }} as was_incremental
steps:
  - sql: |
      create schema dev;
      create table dev.sales (id int, sold_on date, was_incremental boolean) partition by range (sold_on);
      create table dev.sales_early partition of dev.sales for values from (minvalue) to ('2024-03-10');
      create table dev.sales_rest partition of dev.sales default
  - run: run
  - run: run
  - query: select tableoid::regclass::text, was_incremental from dev.sales
    rows: [[dev.sales_rest, true]]
