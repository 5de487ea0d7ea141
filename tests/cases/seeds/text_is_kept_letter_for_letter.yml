about: Spaces, backslashes, tabs and odd column names load unchanged, and bare separators between rows are a row of NULLs.
dbt: same
files:
  seeds/notes.csv: "id,Note's text\n1, a \n,\n2,\\N\n3,\"x\ty\\\"\n4,\\.\n"
steps:
  - run: seed
  - query: select id, "Note's text" from dev.notes order by 1
    rows: [[1, ' a '], [2, '\N'], [3, "x\ty\\"], [4, '\.'], [null, null]]
