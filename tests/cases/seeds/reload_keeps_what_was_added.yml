about: A reload keeps the grants and indexes that were added to the table, and the type of a column that is now empty.
dbt: same
files:
  seeds/open.csv: "id,label\n1,x\n"
  seeds/keyed.csv: "id\n1\n"
steps:
  - run: seed
  - sql: grant select on dev.open to public; create unique index by_id on dev.keyed (id)
  - write:
      seeds/open.csv: "id,label\n2,\n"
      seeds/keyed.csv: "id\n1\n2\n"
  - run: seed
  - query: |
      select id, pg_typeof(label)::text, has_table_privilege('public', 'dev.open', 'select'),
             to_regclass('dev.by_id') is not null, (select count(*) from dev.keyed)
      from dev.open
    rows: [[2, text, true, true, 2]]
