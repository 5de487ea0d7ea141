about: >-
  A function on a table's row type and another table's foreign key both outlive a rebuild. A rebuild
  that would break the key fails and names it.
dbt: differs
dbt_does: Drops the function and the key with the old table.
files:
  models/rates.sql: "{{ config(materialized='table') }} select {{ var('id', 1) }} as id order by 1"
  models/shops.sql: |
    {{ config(materialized='table', indexes=[{'columns': ['id'], 'unique': true}]) }}
    select generate_series({{ var('id', 1) }}, 3) as id
steps:
  - run: run
  - sql: |
      create function public.all_rates() returns setof dev.rates language sql as 'table dev.rates';
      create table public.visits (shop int constraint visited references dev.shops (id) on delete cascade);
      insert into public.visits values (2)
  - run: "run --vars '{id: 2}'"
  - query: select id, (select confrelid::regclass::text from pg_constraint where conname = 'visited') from public.all_rates()
    rows: [[2, dev.shops]]
  - run: "run --vars '{id: 3}'"
    exit: 1
    says: [visited, public.visits]
    statuses: {model.shop.shops: error, model.shop.rates: success}
  - query: select (select count(*) from dev.shops), (select count(*) from public.visits)
    rows: [[2, 1]]
