about: on-run-end sees each result's response, node and times, and can do arithmetic on the times.
dbt: same
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-end: ['{{ report(results) }}']
  macros/report.sql: |
    {% macro report(results) %}
      {% for result in results if execute %}
        {% set last = result.timing[-1] %}
        {{ log([result.to_dict().node.name, result.adapter_response.code, result.adapter_response.rows_affected,
                last.name, (last.completed_at - last.started_at).days] | join('/'), info=true) }}
      {% endfor %}
    {% endmacro %}
  models/tides.sql: "{{ config(materialized='table') }} select generate_series(1, 3) as id"
steps:
  - run: run
    says: [tides/SELECT/3/execute/0]
