about: >-
  A run takes the batches that were missed since the last one, or that failed. A full refresh that fails
  part of the way leaves the old table whole.
dbt: differs
dbt_does: Runs only the lookback, and publishes a full refresh batch by batch.
files:
  models/sources.yml: |
    sources: [{name: raw, schema: public, tables: [{name: clicks, config: {event_time: clicked_at}}]}]
  models/monthly.sql: |
    {{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='id',
              event_time='clicked_at', batch_size='month', begin='2024-01-01') }}
    select id, clicked_at, 10 / weight as share,
           {{ '(select count(*) from ' ~ this ~ ')' if is_incremental() else '0::bigint' }} as earlier
    from {{ source('raw', 'clicks') }}
steps:
  - sql: |
      create table public.clicks (id int, clicked_at timestamptz, weight int);
      insert into public.clicks values (1, '2024-01-15', 1), (2, '2024-02-15', 0), (3, '2024-03-15', 1)
  - run: run --event-time-start 2024-01-01 --event-time-end 2024-02-01
  - run: run
    exit: 1
    says: [division by zero, '202402']
    statuses: {model.shop.monthly: partial success}
  - query: select id from dev.monthly order by id
    rows: [[1], [3]]
  - run: run --full-refresh
    exit: 1
    statuses: {model.shop.monthly: error}
  - query: select id from dev.monthly order by id
    rows: [[1], [3]]
  - sql: update public.clicks set weight = 2
  - run: run
  - query: select id, share from dev.monthly order by id
    rows: [[1, 10], [2, 5], [3, 5]]
  - run: run
    says: [2 of 2 batches]
  - run: run --full-refresh
  - query: select id, share, earlier from dev.monthly order by id
    rows: [[1, 5, 0], [2, 5, 1], [3, 5, 2]]
