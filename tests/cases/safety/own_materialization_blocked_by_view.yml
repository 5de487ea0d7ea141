about: A materialization in Jinja that an outside view cannot survive fails and changes nothing; the project's views wait.
dbt: differs
dbt_does: Exits 0, and drops the views.
files:
  macros/ways.sql: |
    {% materialization wrapped, default %}{{ return(dbt.materialization_table_default()) }}{% endmaterialization %}
    {% materialization incremental, default %}{{ return(dbt.materialization_incremental_default()) }}{% endmaterialization %}
    {% materialization raw, default %}
      {% call statement('main') %}{{ sql }}{% endcall %}
      {% do adapter.commit() %}
      {{ return({'relations': [this]}) }}
    {% endmaterialization %}
  models/orders.sql: "{{ config(materialized='wrapped') }} select 1 as id, 'web'::varchar(3) as channel, 5 as cents"
  models/takings.sql: "select cents from {{ ref('orders') }}"
steps:
  - run: run
  - sql: create schema reports; create view reports.mix as select channel from dev.orders
  - write:
      models/orders.sql: "{{ config(materialized='wrapped') }} select 2 as id"
  - run: run --select orders
    exit: 1
    says: [reports.mix, would not survive]
  - write:
      models/orders.sql: "{{ config(materialized='raw') }} drop table {{ this }} cascade"
  - run: run --select orders
    exit: 1
    says: [would leave no dev.orders]
  - write:
      models/orders.sql: |
        {{ config(materialized='raw') }}
        do $$ begin drop table {{ this }} cascade; end $$; create table {{ this }} as select 2 as id
  - run: run --select orders
    exit: 1
    says: [reports.mix would be dropped]
  - query: select * from dev.orders, reports.mix
    rows: [[1, web, 5, web]]
  - write:
      models/orders.sql: |
        {{ config(materialized='incremental') }} select 2 as id, 'counter'::varchar(9) as channel, 6 as cents
  - run: run --select orders
  - query: table reports.mix order by 1
    rows: [[counter], [web]]
  - write:
      models/orders.sql: "{{ config(materialized='wrapped') }} select 'post' as channel, 7 as euros"
      models/takings.sql: "{{ config(materialized='wrapped') }} select euros from {{ ref('orders') }}"
  - run: run --select orders
    says: [dev.takings does not fit]
  - query: select sum(cents)::int, min(channel) from dev.takings, reports.mix
    rows: [[11, post]]
  - run: run --select takings
  - query: select table_name from information_schema.tables where table_schema = 'dev' order by 1
    rows: [[orders], [takings]]
