about: >
  datediff counts boundaries crossed, forwards and backwards, with dbt's result types, and the
  cross-database macros can be written right against a keyword.
dbt: same
files:
  models/gaps.sql: |
    with moments as (
      select timestamp '2023-12-28 22:58:59.75' + n * interval '37 hours 31 minutes 20.4 seconds' as at
      from generate_series(0, 70) as n
    )
    select {% for part in ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second', 'millisecond', 'microsecond'] %}
      md5(string_agg(({{ dbt.datediff('a.at', 'b.at', part) }})::text, ',' order by a.at, b.at)) || min(pg_typeof({{ dbt.datediff('a.at', 'b.at', part) }})::text)
      {{- ' ||' if not loop.last }}
    {% endfor %} as digest
    from moments a, moments b
  models/tight.sql: |
    select{{ dbt.cast('1', dbt.type_int()) }}as n{{ dbt.except() }}select{{ dbt.datediff('now()', 'now()', 'day') }}
steps:
  - run: run
  - query: select md5(digest), (select n from dev.tight) from dev.gaps
    rows: [[574cefe64ceddbd9dced10ad0481fbb7, 1]]
