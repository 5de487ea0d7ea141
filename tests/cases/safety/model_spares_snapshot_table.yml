about: A model that takes the name of a removed snapshot does not replace its history.
dbt: differs
dbt_does: Replaces the table.
files:
  snapshots/prices.sql: |
    {% snapshot prices %}
    {{ config(unique_key='id', strategy='check', check_cols='all') }} select 1 as id
    {% endsnapshot %}
steps:
  - run: snapshot
  - write: {snapshots/prices.sql: null, models/prices.sql: select 2 as id}
  - run: run
    exit: 1
    says: ["snapshot's history"]
  - query: select id, dbt_valid_to from dev.prices
    rows: [[1, null]]
