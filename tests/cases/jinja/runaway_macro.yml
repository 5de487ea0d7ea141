about: A macro that never stops calling itself fails the parse, and the error names it and the model.
dbt: differs
dbt_does: It reports a recursion error without naming the macro.
files:
  macros/spin.sql: "{% macro spin(n) %}{{ spin(n + 1) }}{% endmacro %}"
  models/dizzy.sql: select {{ spin(0) }}
steps:
  - run: run
    exit: 2
    says: [recursion, spin, dizzy]
