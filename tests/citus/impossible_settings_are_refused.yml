about: A distribution that cannot work fails its model with the reason, and nothing is written.
files:
  macros/spread.sql: |
    {% macro spread(column, key='id') %}
      {{ config(materialized='incremental', incremental_strategy='merge', unique_key=key,
                meta={'tidemark': {'distributed_by': column}}) }}
      select 1 as id, null::int as shop_id
    {% endmacro %}
  models/misspelt.sql: "{{ spread('shopid', 'shopid') }}"
  models/outside_the_key.sql: "{{ spread('shop_id') }}"
  models/nowhere.sql: "{{ spread('shop_id', 'shop_id') }}"
steps:
  - run: run
    exit: 1
    says: [did you mean `shop_id`, needs the distribution column, cannot be NULL]
  - query: select count(*) from pg_class where relnamespace = 'dev'::regnamespace
    rows: [[0]]
