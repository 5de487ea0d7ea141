about: A project may define a strategy of its own, and its own snapshot_get_time.
dbt: same
files:
  macros/snapshots.sql: |
    {% macro snapshot_get_time() %}'{{ var("today") }}'::timestamp{% endmacro %}
    {% macro snapshot_rising_strategy(node, old, new, model_config, target_exists) %}
      {% do return({
        'unique_key': config.get('unique_key'),
        'updated_at': snapshot_get_time(),
        'row_changed': new ~ '.level > ' ~ old ~ '.level',
        'scd_id': "md5(id || ':' || level)",
        'invalidate_hard_deletes': false,
        'hard_deletes': 'ignore',
      }) %}
    {% endmacro %}
  snapshots/all.sql: |
    {% snapshot records %}
      {{ config(unique_key='id', strategy='rising') }} select * from public.gauges
    {% endsnapshot %}
    {% snapshot levels %}
      {{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate') }}
      select * from public.gauges
    {% endsnapshot %}
steps:
  - sql: create table public.gauges as select n as id, 5 as level from generate_series(1, 3) as n
  - run: 'snapshot --vars "{today: 2024-05-01}"'
  - sql: update public.gauges set level = case id when 1 then 7 else 3 end; delete from public.gauges where id = 3
  - run: 'snapshot --vars "{today: 2024-05-02}"'
  - query: select id, level, dbt_valid_to::date, dbt_scd_id = md5(id || ':' || level) from dev.records order by 1, 2
    rows: [[1, 5, '2024-05-02', true], [1, 7, null, true], [2, 5, null, true], [3, 5, null, true]]
  - query: select id, dbt_valid_from::date, dbt_valid_to::date from dev.levels where id > 1 order by 1, 2
    rows: [[2, '2024-05-01', '2024-05-02'], [2, '2024-05-02', null], [3, '2024-05-01', '2024-05-02']]
