about: A project's materialization can hand its work to dbt's own, contracts and stored failures included.
dbt: same
files:
  macros/wrap.sql: |
    {% materialization logged_table, default %}{{ return(dbt.materialization_table_default()) }}{% endmaterialization %}
    {% materialization logged_view, default %}{{ return(dbt.materialization_view_default()) }}{% endmaterialization %}
    {% materialization incremental, default %}{{ return(dbt.materialization_incremental_default()) }}{% endmaterialization %}
    {% materialization test, default %}
      {% do log('testing ' ~ model.name, info=true) %}{{ return(dbt.materialization_test_default()) }}
    {% endmaterialization %}
  models/crates.sql: "{{ config(materialized='logged_table') }} select {{ var('kg', 2) }} as kg, 1 as id"
  models/shown.sql: "{{ config(materialized='logged_view') }} select * from {{ ref('crates') }}"
  models/history.sql: |
    {{ config(materialized='incremental', unique_key='kg') }}
    select kg, {{ is_incremental() }} as later from {{ ref('shown') }}
  models/properties.yml: |
    models:
      - name: crates
        config: {contract: {enforced: true}}
        constraints: [{type: primary_key, columns: [id]}]
        columns:
          - {name: id, data_type: int}
          - {name: kg, data_type: int, constraints: [{type: not_null}, {type: check, expression: kg > 0}]}
  tests/light.sql: "{{ config(store_failures=true, severity='warn') }} select kg from {{ ref('history') }} where kg > 2"
steps:
  - run: build
    says: [testing light]
    statuses: {test.shop.light: pass}
  - run: "build --vars 'kg: 3'"
    statuses: {test.shop.light: warn}
  - query: select * from dev.history order by kg
    rows: [[2, false], [3, true]]
  - query: select * from dev_dbt_test__audit.light
    rows: [[3]]
  - run: "run --select crates --vars 'kg: -1'"
    exit: 1
    says: [check constraint]
  - run: "run --select crates --vars 'kg: 1.5'"
    exit: 1
    says: [contract]
  - query: select * from dev.shown
    rows: [[1, 3]]
