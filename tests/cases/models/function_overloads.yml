about: >
  An overload's file is no node of its own. It becomes another body under the function's name, its parents
  become the function's, and editing it modifies the function.
dbt: same
files:
  functions/size_of.sql: select abs(value)
  functions/size_of_text.sql: select length(value) * factor from {{ ref('scale') }}
  functions/functions.yml: |
    functions:
      - name: size_of
        arguments: [{name: value, data_type: integer}]
        returns: {data_type: integer}
        overloads:
          - defined_in: size_of_text
            arguments: [{name: value, data_type: text}]
  models/scale.sql: "{{ config(materialized='table') }} select 10 as factor"
  models/sized.sql: select {{ function('size_of') }}(-7) as a, {{ function('size_of') }}('abc'::text) as b
steps:
  - run: build --target-path before
  - query: table dev.sized
    rows: [[7, 30]]
  - query: select proname::text from pg_proc where pronamespace = 'dev'::regnamespace
    rows: [[size_of], [size_of]]
  - write:
      functions/size_of_text.sql: select -length(value) * factor from {{ ref('scale') }}
  - run: build --select state:modified --state before
    statuses: {function.shop.size_of: success}
  - query: table dev.sized
    rows: [[7, -30]]
