about: An unknown strategy, a key that is no column and a repeated key in a merge each fail and say why.
dbt: differs
dbt_does: Passes on PostgreSQL's own words for the last two.
files:
  models/misspelt.sql: "{{ config(materialized='incremental', incremental_strategy='marge') }} select 1 as id"
  models/keyless.sql: "{{ config(materialized='incremental', unique_key='code') }} select 1 as id"
  models/doubled.sql: |
    {{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }}
    select 77 as id from generate_series(1, {{ 2 if is_incremental() else 1 }})
steps:
  - run: run
    exit: 1
    says: [did you mean `merge`]
  - run: run --exclude misspelt
    exit: 1
    says: [in `unique_key`, for example (77)]
    statuses: {model.shop.keyless: error, model.shop.doubled: error}
