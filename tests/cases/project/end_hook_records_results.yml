about: >
  An on-run-end hook writes each result into a table, as audit packages do. A field or config without a value
  is none rather than undefined, so that the hook can print null for it.
dbt: same
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-end: "{{ record(results) }}"
  macros/record.sql: |
    {% macro record(results) %}
      {% for r in results if execute %}
        {% set full_refresh = r.node.config.full_refresh %}
        insert into public.audit values ('{{ r.node.name }}', {{ 'null' if r.failures is none else r.failures }},
          {{ flags.FULL_REFRESH if full_refresh is none else full_refresh }}, {{ r.execution_time }} >= 0);
      {% endfor %}
    {% endmacro %}
  models/plain.sql: select 1 as n
  tests/never.sql: select 1 where false
  models/kept.sql: "{{ config(full_refresh=false) }} select 1 as n"
steps:
  - sql: create table public.audit (name text, failures int, full_refresh boolean, timed boolean)
  - run: build --full-refresh
  - query: select * from public.audit order by 1
    rows: [[kept, null, false, true], [never, 0, true, true], [plain, null, true, true]]
