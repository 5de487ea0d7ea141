about: A package's test that dispatches without naming its package fails when it runs, and the rest is built.
dbt: same
files:
  packages.yml: "packages: [{local: vendor/checks}]"
  vendor/checks/dbt_project.yml: "{name: checks, version: '1.0'}"
  vendor/checks/macros/positive.sql: |
    {% test positive(model, column_name) %}{{ return(adapter.dispatch('test_positive')(model, column_name)) }}{% endtest %}
    {% macro default__test_positive(model, column_name) %}select * from {{ model }} where {{ column_name }} <= 0{% endmacro %}
  models/orders.sql: select 1 as id
  models/orders.yml: "models: [{name: orders, columns: [{name: id, data_tests: [checks.positive]}]}]"
steps:
  - run: deps
  - run: build
    exit: 1
    says: [test_positive]
    statuses: {model.shop.orders: success}
