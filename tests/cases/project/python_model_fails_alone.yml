about: A Python model is refused by name when it runs, and the SQL models beside it are built.
dbt: same
files:
  models/forecast.py: |
    def model(dbt, session):
        return session.table('x')
  models/plain.sql: select 1 as n
steps:
  - run: run
    exit: 1
    says: [python]
    statuses: {model.shop.forecast: error, model.shop.plain: success}
