about: A project's own collect_freshness decides how the load time is found.
dbt: same
files:
  macros/freshness.sql: |
    {% macro postgres__collect_freshness(source, loaded_at_field, filter) %}
      {% call statement('oldest', fetch_result=true) %}
        select min({{ loaded_at_field }}) as max_loaded_at, now() as snapshotted_at from {{ source }}
      {% endcall %}
      {{ return(load_result('oldest')) }}
    {% endmacro %}
  models/sources.yml: |
    sources:
      - name: raw
        schema: public
        tables:
          - name: events
            config:
              loaded_at_field: came_at
              freshness: {warn_after: {count: 1, period: hour}, error_after: {count: 3, period: hour}}
steps:
  - sql: create table public.events as select unnest(array[now(), now() - interval '2 hours']) as came_at
  - run: source freshness
    statuses: {source.shop.raw.events: warn}
