about: One properties file holds a model's data tests and its unit tests, and both kinds run.
dbt: same
files:
  models/visits.sql: select 1 as id
  models/doubled.sql: select id * 2 as id from {{ ref('visits') }}
  models/doubled.yml: |
    models:
      - name: doubled
        columns: [{name: id, data_tests: [unique]}]
    unit_tests:
      - name: doubles
        model: doubled
        given: [{input: ref('visits'), rows: [{id: 4}]}]
        expect: {rows: [{id: 8}]}
steps:
  - run: build
    statuses: {unit_test.shop.doubled.doubles: pass, test.shop.unique_doubled_id: pass}
