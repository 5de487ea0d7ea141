about: >-
  Models with named constraints and a foreign key between them can be built again and again, and keep
  the names.
dbt: differs
dbt_does: Fails on the second run, because the old table still holds the constraint's name.
files:
  models/shops.sql: select {{ var('id', 1) }} as id
  models/visits.sql: select id as shop_id from {{ ref('shops') }}
  models/properties.yml: |
    models:
      - name: shops
        config: {materialized: table, contract: {enforced: true}}
        constraints: [{type: primary_key, columns: [id], name: one_shop}]
        columns: [{name: id, data_type: int}]
      - name: visits
        config: {materialized: table, contract: {enforced: true}}
        columns:
          - name: shop_id
            data_type: int
            constraints: [{type: foreign_key, to: ref('shops'), to_columns: [id]}]
steps:
  - run: run
  - run: run --select shops
  - query: select conname::text from pg_constraint where connamespace = 'dev'::regnamespace and contype in ('p', 'f') order by 1
    rows: [[one_shop], [visits_shop_id_fkey]]
  - run: "run --vars '{id: 2}'"
  - query: select conname::text, shop_id from pg_constraint, dev.visits where connamespace = 'dev'::regnamespace and contype in ('p', 'f') order by 1
    rows: [[one_shop, 2], [visits_shop_id_fkey, 2]]
