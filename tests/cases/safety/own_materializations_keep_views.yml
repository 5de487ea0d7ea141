about: However a materialization in Jinja replaces its relation, the views on it are kept and show the new rows.
dbt: differs
dbt_does: Drops every one of the views, or leaves them on the old rows.
files:
  macros/ways.sql: |
    {% materialization wrapped, default %}{{ return(dbt.materialization_table_default()) }}{% endmaterialization %}

    {% materialization swapped, default %}
      {% set old, target = load_cached_relation(this), this.incorporate(type='table') %}
      {% set fresh, backup = make_intermediate_relation(target), make_backup_relation(target, 'table') %}
      {% do drop_relation_if_exists(load_cached_relation(backup)) %}
      {% call statement('main') %}{{ create_table_as(false, fresh, sql) }}{% endcall %}
      {% if old %}{% do adapter.rename_relation(old, backup) %}{% endif %}
      {% do adapter.rename_relation(fresh, target) %}
      {% do adapter.commit() %}
      {% if not config.get('meta', {}).keeps_backup %}{% do adapter.drop_relation(backup) %}{% endif %}
      {{ return({'relations': [target]}) }}
    {% endmaterialization %}

    {% materialization scripted, default %}
      {% do run_query('commit') %}
      {% do run_query('-- start afresh\nDROP TABLE IF EXISTS ' ~ this ~ ' CASCADE; commit') %}
      {% call statement('main') %}
        create table {{ this }} as {{ sql }};
        create index scripted_n on {{ this }} (n);
        commit;
      {% endcall %}
      {{ return({'relations': [this]}) }}
    {% endmaterialization %}

    {% materialization archived, default %}
      {% call statement('main') %}
        create schema if not exists archive;
        drop table if exists archive.{{ this.name }} cascade;
        alter table if exists {{ this }} set schema archive;
        create table {{ this }} as {{ sql }};
        alter table {{ this }} add primary key (n);
      {% endcall %}
      {% do adapter.commit() %}
      {{ return({'relations': [this]}) }}
    {% endmaterialization %}
  models/a.sql: "{{ config(materialized='wrapped') }} select {{ var('n', 1) }} as n"
  models/b.sql: "{{ config(materialized='swapped') }} select {{ var('n', 1) }} as n"
  models/c.sql: "{{ config(materialized='swapped', meta={'keeps_backup': true}) }} select {{ var('n', 1) }} as n"
  models/d.sql: "{{ config(materialized='scripted') }} select {{ var('n', 1) }} as n"
  models/e.sql: "{{ config(materialized='archived') }} select {{ var('n', 1) }} as n"
steps:
  - run: run
  - sql: |
      create schema reports;
      create view reports.joined as select a.n as a, b.n as b, c.n as c, d.n as d, e.n as e
        from dev.a, dev.b, dev.c, dev.d, dev.e;
      create materialized view reports.stored as select a.n + b.n as total from dev.a, dev.b;
      create view reports.above as select total from reports.stored;
      comment on view reports.above is 'Monthly';
      grant select on reports.above to public;
  - run: "run --threads 4 --vars 'n: 2'"
  - run: "run --threads 4 --vars 'n: 3'"
  - query: table reports.joined
    rows: [[3, 3, 3, 3, 3]]
  - query: |
      select total, obj_description('reports.above'::regclass), has_table_privilege('public', 'reports.above', 'select')
      from reports.above
    rows: [[6, Monthly, true]]
  - query: select (table dev.c__dbt_backup), (table archive.e)
    rows: [[2, 2]]
  - query: select tablename from pg_tables where schemaname = 'dev' order by 1
    rows: [[a], [b], [c], [c__dbt_backup], [d], [e]]
  - sql: create table dev.b__dbt_backup as select 0 as n; create view reports.stranded as table dev.b__dbt_backup
  - run: run --select b
  - query: table reports.stranded
    rows: [[0]]
