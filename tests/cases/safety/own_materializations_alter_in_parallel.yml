about: Materializations in Jinja that lock their tables before replacing them take turns under a shared view.
dbt: differs
dbt_does: Drops the view.
files:
  macros/ways.sql: |
    {% materialization marked, default %}
      {% call statement('main') %}
        alter table if exists {{ this }} add column is_old boolean;
        select pg_sleep(0.2);
        drop table if exists {{ this }} cascade;
        create table {{ this }} as {{ sql }}
      {% endcall %}
      {% do adapter.commit() %}
      {{ return({'relations': [this]}) }}
    {% endmaterialization %}
  models/a.sql: "{{ config(materialized='marked') }} select {{ var('n', 1) }} as n"
  models/b.sql: "{{ config(materialized='marked') }} select {{ var('n', 1) }} as n"
steps:
  - run: run
  - sql: create view public.summed as select a.n + b.n as total from dev.a, dev.b
  - run: "run --threads 2 --vars 'n: 2'"
  - query: table public.summed
    rows: [[4]]
