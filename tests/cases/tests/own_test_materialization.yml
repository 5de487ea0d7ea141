about: A project's own test materialization decides each verdict, for built-in tests too.
dbt: same
files:
  macros/strict.sql: |
    {% materialization test, default %}
      {% call statement('main', fetch_result=true) %}
        select count(*) + 1 as failures, true as should_warn, count(*) > 0 as should_error from ({{ sql }}) rows
      {% endcall %}
      {{ return({'relations': []}) }}
    {% endmaterialization %}
  models/tides.sql: select 1 as id, null::int as height
  models/tides.yml: |
    models:
      - name: tides
        columns: [{name: id, data_tests: [not_null]}, {name: height, data_tests: [not_null]}]
steps:
  - run: build --show
    exit: 1
    statuses: {test.shop.not_null_tides_id: warn, test.shop.not_null_tides_height: fail}
