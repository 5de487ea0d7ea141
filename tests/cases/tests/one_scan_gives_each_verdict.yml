about: >
  Tests on one table keep their own verdicts and counts, whether they pass, fail or name a column that
  does not exist.
dbt: same
files:
  models/crates.sql: |
    select * from (values (1, 'a', 1.0, null), (2, 'b', 1.00, 'x'), (3, null, 2, 'x')) v (id, "Grade", kilos, note)
  models/crates.yml: |
    models:
      - name: crates
        columns:
          - {name: id, data_tests: [unique, not_null, {accepted_values: {arguments: {values: [1, 2, 3]}}}]}
          - name: Grade
            quote: true
            data_tests:
              - unique: {name: grade_unique}
              - not_null: {name: grade_present}
              - accepted_values: {name: grade_known, arguments: {values: [a, b]}}
              - accepted_values: {name: grade_best, arguments: {values: [a]}}
          - {name: kilos, data_tests: [unique]}
          - {name: note, data_tests: [unique]}
steps:
  - run: build
    exit: 1
    statuses: &verdicts
      test.shop.unique_crates_id: pass
      test.shop.accepted_values_crates_id__1__2__3: pass
      test.shop.grade_unique: pass
      test.shop.grade_present: fail
      test.shop.grade_known: pass
      test.shop.grade_best: fail
      test.shop.unique_crates_kilos: fail
      test.shop.unique_crates_note: fail
  - sql: alter view dev.crates rename note to remark
  - run: test
    exit: 1
    statuses: {test.shop.unique_crates_id: pass, test.shop.grade_best: fail, test.shop.unique_crates_note: error}
