about: A unit test can run the incremental branch of a model, with rows for the model's own table.
dbt: same
files:
  models/visits.sql: select 1 as id, date '2025-01-01' as day, '{}'::jsonb as extra
  models/new_visits.sql: |
    {{ config(materialized='incremental') }}
    select * from {{ ref('visits') }}
    {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}
  models/unit.yml: |
    unit_tests:
      - name: takes_later_days
        model: new_visits
        overrides: {macros: {is_incremental: true}}
        given:
          - input: ref('visits')
            rows: [{id: 1, day: 2025-03-01}, {id: 2, day: 2025-03-02, extra: '{"b": 1, "a": 2}'}]
          - input: this
            rows: [{id: 1, day: 2025-03-01}]
        expect:
          rows: [{id: 2, extra: '{"a": 2, "b": 1}'}]
      - name: counts_repeated_rows
        model: new_visits
        overrides: {macros: {is_incremental: false}}
        given:
          - {input: ref('visits'), rows: [{id: 1}, {id: 1}]}
        expect:
          rows: [{id: 1}]
steps:
  - run: run
  - run: test
    exit: 1
    statuses:
      unit_test.shop.new_visits.takes_later_days: pass
      unit_test.shop.new_visits.counts_repeated_rows: fail
