about: >
  A key may be an expression or a quoted name, the query may aggregate or be volatile, and updated_at may
  be text, a number, a date or a domain. A snapshot may change its strategy.
dbt: same
files:
  snapshots/all.sql: |
    {% snapshot by_expression %}
      {{ config(unique_key="quay || '-' || id", strategy='timestamp', updated_at='day') }}
      select * from public.berths -- a comment at the end
    {% endsnapshot %}
    {% snapshot by_number %}
      {{ config(unique_key='id', strategy='timestamp', updated_at='revision') }} select * from public.berths
    {% endsnapshot %}
    {% snapshot by_text %}
      {{ config(unique_key='"Berth No"', strategy='timestamp', updated_at='noted') }}
      select id as "Berth No", ship, day::text as noted from public.berths
    {% endsnapshot %}
    {% snapshot by_domain %}
      {{ config(unique_key='id', strategy='timestamp', updated_at='seen') }}
      select id, day::public.moment as seen from public.berths
    {% endsnapshot %}
    {% snapshot by_chance %}
      {{ config(unique_key='token', strategy='check', check_cols='all') }}
      select gen_random_uuid() as token, ship from public.berths
    {% endsnapshot %}
    {% snapshot totals %}
      {{ config(unique_key='quay', strategy='check', check_cols=['SHIPS'], hard_deletes='invalidate') }}
      select quay, count(ship) as ships from public.berths group by quay
    {% endsnapshot %}
    {% snapshot switching %}
      {{ config(unique_key='id', strategy=var('strategy', 'check'), check_cols=none if var('strategy', none) else ['ship'],
                updated_at='seen_at' if var('strategy', none) else none) }}
      select id, ship {{ ", day::timestamp as seen_at" if var('strategy', none) }} from public.berths
    {% endsnapshot %}
steps:
  - sql: |
      create domain public.moment as timestamp;
      create table public.berths (id int, quay text, ship text, day date, revision int);
      insert into public.berths values (1, 'N', 'Gull', '2024-01-01', 1), (2, 'S', null, '2024-01-01', 1)
  - run: snapshot
  - sql: update public.berths set ship = 'Tern', day = '2024-02-01', revision = 2 where id = 2
  - run: snapshot
  - query: select dbt_valid_from, dbt_valid_to, dbt_scd_id = md5('S-2|' || day) from dev.by_expression where id = 2 order by 1
    rows: [['2024-01-01', '2024-02-01', true], ['2024-02-01', null, true]]
  - query: select id, dbt_valid_from, dbt_valid_to from dev.by_number order by 1, 2
    rows: [[1, 1, null], [2, 1, 2], [2, 2, null]]
  - query: select "Berth No", dbt_valid_to from dev.by_text order by 1, dbt_valid_from
    rows: [[1, null], [2, '2024-02-01'], [2, null]]
  - query: select (select count(*) from dev.by_domain), (select count(*) from dev.by_chance)
    rows: [[3, 4]]
  - query: select quay, ships, dbt_valid_to is null from dev.totals order by 1, dbt_valid_from
    rows: [[N, 1, true], [S, 0, false], [S, 1, true]]
  - run: 'snapshot --select switching --vars "{strategy: timestamp}"'
  - run: 'snapshot --select switching --vars "{strategy: timestamp}"'
  - query: select count(*), count(seen_at) from dev.switching
    rows: [[3, 0]]
