about: A function whose overload is faulty is not made, and the error names the overload.
dbt: differs
dbt_does: Makes the function without that overload, and reports a partial success.
files:
  functions/half.sql: select value / 2
  functions/half_text.sql: select left(value, nothing)
  functions/functions.yml: |
    functions:
      - name: half
        arguments: [{name: value, data_type: integer}]
        returns: {data_type: integer}
        overloads:
          - {defined_in: half_text, arguments: [{name: value, data_type: text}], returns: {data_type: text}}
steps:
  - run: build
    exit: 1
    says: [half_text]
  - query: select count(*) from pg_proc where proname = 'half'
    rows: [[0]]
  - write:
      functions/half_text.sql: null
  - run: parse
    exit: 2
    says: [half_text]
