about: An indexes config in another adapter's shape fails only the table that would get those indexes.
dbt: same
files:
  models/shown.sql: "{{ config(indexes=[{'fields': 'id', 'clustered': true}]) }} select 1 as id"
  models/stored.sql: "{{ config(materialized='table', indexes=[{'fields': 'id'}]) }} select 1 as id"
steps:
  - run: run
    exit: 1
    statuses: {model.shop.shown: success, model.shop.stored: error}
