about: A layout that cannot work fails its model with the reason, and nothing is written.
dbt: differs
dbt_does: Ignores the settings.
files:
  macros/laid_out.sql: |
    {% macro laid_out(settings, kind='table') %}
      {{ config(materialized=kind, meta={'tidemark': settings}) }}
      select n, date '2020-01-01' + n as sold_on from generate_series(1, 2000) n
    {% endmacro %}
  models/weekly.sql: "{{ laid_out({'partition_by': {'column': 'sold_on', 'period': 'week'}}) }}"
  models/misspelt.sql: "{{ laid_out({'partition_by': {'column': 'sold_at', 'period': 'year'}}) }}"
  models/numbered.sql: "{{ laid_out({'partition_by': {'column': 'n', 'period': 'year'}}) }}"
  models/splintered.sql: "{{ laid_out({'partition_by': {'column': 'sold_on', 'period': 'day'}}) }}"
  models/viewed.sql: "{{ laid_out({'partition_by': {'column': 'sold_on', 'period': 'year'}}, 'materialized_view') }}"
  models/spread.sql: "{{ laid_out({'distributed_by': 'n'}) }}"
  models/both.sql: "{{ laid_out({'distributed_by': 'n', 'reference_table': true}) }}"
steps:
  - run: run
    exit: 1
    says:
      - '`week` is not a period'
      - did you mean `sold_on`
      - must be a date or a timestamp
      - 2000 new partitions
      - neither partitioned nor distributed
      - create extension citus
      - cannot also be distributed
  - query: select count(*) from pg_class where relnamespace = 'dev'::regnamespace
    rows: [[0]]
