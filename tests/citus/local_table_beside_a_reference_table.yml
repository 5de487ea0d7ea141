about: A table on the coordinator can be audited against a reference table before it is published.
files:
  seeds/shops.csv: "shop\na\n"
  models/sales.sql: "{{ config(materialized='table') }} select shop from {{ ref('shops') }}"
  models/shown.sql: select * from {{ ref('sales') }} join {{ ref('shops') }} using (shop)
  models/properties.yml: |
    seeds:
      - {name: shops, config: {meta: {tidemark: {reference_table: true}}}}
    models:
      - name: sales
        columns: [{name: shop, data_tests: [{relationships: {to: "ref('shops')", field: shop}}]}]
steps:
  - run: build --audit-first
  - run: build --audit-first
  - query: table dev.shown
    rows: [[a]]
