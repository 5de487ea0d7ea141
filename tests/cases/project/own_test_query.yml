about: A project's own get_test_sql decides every data test's verdict, also of the built-in tests.
dbt: same
files:
  macros/get_test_sql.sql: |
    {% macro get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) %}
      select {{ fail_calc }} as failures, 'y' as should_warn, {{ var('strict', 0) }} as should_error
      from ({{ main_sql }}) as found
    {% endmacro %}
  models/orders.sql: select 1 as id
  models/orders.yml: |
    models:
      - name: orders
        columns: [{name: id, data_tests: [{not_null: {name: has_id}}, {unique: {name: one_id}}]}]
steps:
  - run: build
    says: [WARN=2]
  - run: "test --vars 'strict: 1'"
    exit: 1
    says: [ERROR=2]
