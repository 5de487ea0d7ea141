about: A file under functions/ becomes a SQL function, which is built before the model that calls it.
dbt: same
files:
  functions/with_tax.sql: select net * (100 + percent) / 100
  functions/functions.yml: |
    functions:
      - name: with_tax
        config: {volatility: deterministic}
        arguments:
          - {name: net, data_type: integer}
          - {name: percent, data_type: integer, default_value: 20}
        returns: {data_type: integer}
  models/priced.sql: select {{ function('with_tax') }}(500) as gross
steps:
  - run: build
    statuses: {function.shop.with_tax: success, model.shop.priced: success}
  - query: table dev.priced
    rows: [[600]]
