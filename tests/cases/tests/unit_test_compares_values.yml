about: A unit test compares values and not their spellings, and tells the word NULL from a missing value.
dbt: same
files:
  models/span.sql: select interval '24 hours' as length
  models/word.sql: select 'NULL'::varchar as word
  models/properties.yml: |
    unit_tests:
      - {name: one_day, model: span, given: [], expect: {rows: [{length: 1 day}]}}
      - {name: missing, model: word, given: [], expect: {rows: [{word: null}]}}
steps:
  - run: run
  - run: test
    exit: 1
    statuses: {unit_test.shop.span.one_day: pass, unit_test.shop.word.missing: fail}
