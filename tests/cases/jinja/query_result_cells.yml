about: A query's cells become the Python values that dbt's tables hold, and the table has agate's methods.
dbt: same
files:
  macros/peek.sql: |
    {% macro peek() %}
      {% set row = run_query("select 1 as a, 1.50 as b, 2::float8 as c, timestamptz '2024-01-02 03:04:05+00' as d,
        '{\"k\":[1]}'::jsonb as e, array['x y', null] as f, array[1.5] as g, array[true] as h, 2 as a")[0] %}
      {{ print('cells ' ~ [row.a, row.b * 2, row.c, row.d.timestamp(), row.e, row.f, row.g, row.h, row.a_2]) }}
      {% set table = run_query("select * from (values (1, 'b,c'), (22, null), (3, 'b,c')) v (n, word)") %}
      {% do table.order_by('n', reverse=true).limit(2).print_table() %}
      {% do table.select(['word']).distinct().print_csv() %}
      {{ print('column ' ~ table.columns['word'].values_without_nulls() ~ table.rename({'n': 'm'}).column_names) }}
      {% for column in run_query("select 1.50 as a, timestamp '2024-01-02 03:04' as b").columns %}
        {{ print('json ' ~ [column.data_type.jsonify(column[0])]) }}
      {% endfor %}
    {% endmacro %}
steps:
  - run: run-operation peek
    says:
      - cells [1, Decimal('3.00'), Decimal('2.0'), 1704164645.0,
      - "'{\"k\": [1]}', '[\"x y\", null]', '[1.5]', '[true]', 2]"
      - "|  n | word |\n| -- | ---- |\n| 22 |      |\n|  3 | b,c  |"
      - '"b,c"'
      - column ('b,c', 'b,c')('m', 'word')
      - json [1.5]
      - json ['2024-01-02T03:04:00']
