about: >
  A hook, or a query that it makes, may end the node's transaction itself. The model is still built, and
  what follows a pre-hook's commit is still all or nothing.
dbt: same
files:
  macros/audit.sql: |
    {% macro audit() %}
      {% if execute %}
        {% do run_query('begin transaction; insert into public.trail select 1; commit;') %}
        {% do run_query('select * from public.trail where false') %}
      {% endif %}
    {% endmacro %}
  models/audited.sql: "{{ config(materialized='table', post_hook='{{ audit() }}') }} select 1 as n"
  models/tidied.sql: "{{ config(materialized='table', post_hook=['commit', 'vacuum {{ this }}']) }} select 1 as n"
  models/stock.sql: |
    {{ config(materialized='incremental', unique_key='id', pre_hook='commit;') }}
    select 1 as id, {{ var('units', 5) }} as units
steps:
  - sql: create table public.trail (n int)
  - run: run
  - sql: alter table dev.stock add check (units > 0)
  - run: "run --vars '{units: 0}'"
    exit: 1
    statuses: {model.shop.audited: success, model.shop.tidied: success, model.shop.stock: error}
  - query: select units, (select count(*) from public.trail) from dev.stock
    rows: [[5, 2]]
