about: One macro leaves a value in context, and another reads it. Each node has a context of its own.
dbt: same
files:
  macros/tally.sql: |
    {% macro tally() %}{% do context.update({'__tally__': tallied() + 1}) %}{% endmacro %}
    {% macro tallied() %}{{ return(context.get('__tally__', 0)) }}{% endmacro %}
  models/twice.sql: "{{ tally() }}{{ tally() }} select {{ tallied() }} as n"
  models/never.sql: select n, {{ tallied() }} as own from {{ ref('twice') }}
steps:
  - run: run
  - query: select * from dev.never
    rows: [[2, 0]]
