about: >
  While parsing, a package's test sees that package's macros without a prefix. One that needs them when it runs
  fails then, and the rest is built.
dbt: same
files:
  packages.yml: "packages: [{local: vendor/checks}]"
  vendor/checks/dbt_project.yml: "{name: checks, version: '1.0'}"
  vendor/checks/macros/positive.sql: |
    {% test positive(model, column_name) %}{{ return(adapter.dispatch('test_positive')(model, column_name)) }}{% endtest %}
    {% macro default__test_positive(model, column_name) %}select * from {{ model }} where {{ column_name }} <= 0{% endmacro %}
  vendor/checks/macros/small.sql: |
    {% macro no_rows() %}select 1 where false{% endmacro %}
    {% test small(model, column_name) %}
      {% if execute %} select * from {{ model }} where {{ column_name }} > 9 {% else %} {{ no_rows() }} {% endif %}
    {% endtest %}
  models/orders.sql: select 1 as id
  models/orders.yml: "models: [{name: orders, columns: [{name: id, data_tests: [checks.positive, checks.small]}]}]"
steps:
  - run: deps
  - run: build
    exit: 1
    says: [test_positive, PASS=2]
    statuses: {model.shop.orders: success}
