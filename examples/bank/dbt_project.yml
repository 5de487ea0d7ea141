name: harbour_bank
version: '1.0'
profile: harbour_bank

vars:
  large_payment_eur: 2500

models:
  harbour_bank:
    staging:
      +materialized: view
      +schema: staging
    intermediate:
      +materialized: view
      +schema: staging
    marts:
      +materialized: table
      +persist_docs: {relation: true, columns: true}

seeds:
  harbour_bank:
    +schema: reference

snapshots:
  harbour_bank:
    +schema: history
