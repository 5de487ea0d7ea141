about: >-
  When a column changes type the views above it are made again, with their owner, grants, comments,
  options, defaults, triggers and indexes, and without what default privileges would add.
dbt: differs
dbt_does: Drops them all.
files:
  models/orders.sql: "{{ config(materialized='table') }} select {{ var('id', 1) }} as id, 'web'::text as channel"
steps:
  - run: run
  - sql: |
      create schema reports;
      grant usage on schema dev, reports to pg_monitor;
      grant select on dev.orders to pg_monitor;
      create view reports.listed with (security_barrier) as select * from dev.orders where id > 0 with local check option;
      alter view reports.listed owner to pg_monitor;
      alter view reports.listed alter channel set default 'till';
      grant select (channel) on reports.listed to pg_signal_backend with grant option;
      comment on view reports.listed is 'It''s listed';
      comment on column reports.listed.id is 'The key';
      create function reports.refuse() returns trigger language plpgsql as 'begin return null; end';
      create trigger no_deletes instead of delete on reports.listed for each row execute function reports.refuse();
      create materialized view reports.kept as select id from reports.listed;
      create unique index kept_id on reports.kept (id);
      grant select on reports.kept to public;
      alter default privileges in schema reports grant select on tables to pg_read_all_settings
  - run: "run --vars '{id: 5000000000}'"
  - query: select id, pg_typeof(id)::text, has_table_privilege('public', 'reports.kept', 'select'), to_regclass('reports.kept_id')::text from reports.kept
    rows: [[5000000000, bigint, true, reports.kept_id]]
  - query: |
      select relowner::regrole::text, reloptions::text, obj_description(oid), col_description(oid, 1),
             has_column_privilege('pg_signal_backend', oid, 'channel', 'select with grant option'),
             exists (select from aclexplode(relacl) where grantee = 'pg_read_all_settings'::regrole),
             (select tgname::text from pg_trigger where tgrelid = c.oid),
             (select pg_get_expr(adbin, adrelid) from pg_attrdef where adrelid = c.oid)
      from pg_class c where oid = 'reports.listed'::regclass
    rows: [[pg_monitor, '{security_barrier=true,check_option=local}', It's listed, The key, true, false, no_deletes, "'till'::text"]]
