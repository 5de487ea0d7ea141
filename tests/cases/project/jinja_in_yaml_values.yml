about: In YAML, `execute` is not true, and `as_bool` refuses only text that is the whole result.
dbt: same
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    models:
      +materialized: "{{ 'table' if execute else 'view' }}"
      +enabled: "{{ target.name == 'dev' | as_bool }}"
  models/one.sql: select 1 as n
steps:
  - run: run
  - query: select table_type from information_schema.tables where table_schema = 'dev'
    rows: [[VIEW]]
