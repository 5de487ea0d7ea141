about: A source in another database and a one-argument to_date fail with the form that PostgreSQL takes.
dbt: differs
dbt_does: Passes on PostgreSQL's error with no hint.
files:
  models/sources.yml: |
    sources:
      - {name: ledger, database: elsewhere, tables: [{name: entries}]}
  models/entries.sql: select * from {{ source('ledger', 'entries') }}
  models/horizon.sql: select to_date('9999-12-31') as day
steps:
  - run: run
    exit: 1
    says: ["to_date('9999-12-31', 'YYYY-MM-DD')", 'remove `database:`']
    statuses: {model.shop.entries: error, model.shop.horizon: error}
