about: With --defer, a function that is not built here is called in production, by models and unit tests.
dbt: differs
dbt_does: Calls production's function even when this run has just built its own.
files:
  functions/bonus.sql: select {{ var('bonus', 1) }}
  functions/functions.yml: "functions: [{name: bonus, returns: {data_type: integer}}]"
  models/paid.sql: select {{ function('bonus') }}() as bonus
  models/properties.yml: "unit_tests: [{name: pays, model: paid, given: [], expect: {rows: [{bonus: 1}]}}]"
steps:
  - run: build --target prod --target-path prod_state
  - run: build --select paid --defer --state prod_state
    statuses: {unit_test.shop.paid.pays: pass}
  - query: table dev.paid
    rows: [[1]]
  - run: "build --select bonus paid --exclude pays --defer --state prod_state --vars 'bonus: 2'"
  - query: table dev.paid
    rows: [[2]]
  - run: run --select paid --defer --favor-state --state prod_state
  - query: table dev.paid
    rows: [[1]]
