about: Every cell that does not fit its declared type is named with its line, column and value, and the old table stays.
dbt: differs
dbt_does: Names only the first value, and a line of its own SQL.
files:
  seeds/bins.csv: "code,size,extra\nabc,1,{}\n"
  seeds/bins.yml: |
    seeds:
      - name: bins
        config: {column_types: {code: varchar(3), size: smallint, extra: jsonb}}
steps:
  - run: seed
  - write:
      seeds/bins.csv: "Bins in use\ncode,size,extra\n\nxy,2.5,{}\nabcd,3,{oops\n"
  - run: seed
    exit: fail
    says: ['`2.5` in column `size` on line 4', '`abcd` in column `code` on line 5', '`{oops` in column `extra` on line 5']
  - query: table dev.bins
    rows: [[abc, 1, '{}']]
