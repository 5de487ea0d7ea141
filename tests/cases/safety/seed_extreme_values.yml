about: The smallest and largest values of each inferred type arrive exactly.
dbt: differs
dbt_does: Fails with "integer out of range".
files:
  seeds/edges.csv: |
    small,large,real,day,words
    -2147483648,-9223372036854775808,1e-300,0001-01-01,"\	é"
    0,,NaN,1999-12-31,
    2147483647,9223372036854775807,-Infinity,9999-12-31,x
steps:
  - run: seed
  - query: select small, large, "real"::text, day::text, words from dev.edges order by 1
    rows:
      - [-2147483648, -9223372036854775808, '1e-300', '0001-01-01', "\\\té"]
      - [0, null, NaN, '1999-12-31', null]
      - [2147483647, 9223372036854775807, '-Infinity', '9999-12-31', x]
