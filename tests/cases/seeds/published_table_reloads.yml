about: A seed that a publication replicates keeps its table on a reload, though it has no key.
dbt: same
files:
  seeds/sizes.csv: "size\n1\n"
  seeds/tints.csv: "tint\nred\n"
steps:
  - run: seed
  - sql: |
      create publication everything for all tables;
      create index on dev.tints (tint);
      create table public.first_load as select 'dev.sizes'::regclass::oid as sizes;
  - write:
      seeds/sizes.csv: "size\n2\n"
      seeds/tints.csv: "tint\nblue\n"
  - run: seed
  - query: select size, tint, sizes = 'dev.sizes'::regclass from dev.sizes, dev.tints, public.first_load
    rows: [[2, blue, true]]
