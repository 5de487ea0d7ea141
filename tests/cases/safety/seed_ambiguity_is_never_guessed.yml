about: A date or a number that can be read in two ways fails the seed, and a setting settles it.
dbt: differs
dbt_does: Loads the dates as text and 1,500 as 1500, with exit 0.
files:
  seeds/terms.csv: |
    starts,amount
    03/04/2025,"1,500"
steps:
  - run: seed
    exit: fail
    says: [line 2, 03/04/2025, date_order, 3 April 2025, '1,500', decimal_mark]
  - write:
      seeds/terms.yml: |
        seeds:
          - name: terms
            config: {meta: {tidemark: {date_order: day-first, decimal_mark: comma}}}
  - run: seed
  - query: table dev.terms
    rows: [['2025-04-03', '1.5']]
