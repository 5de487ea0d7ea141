about: A seed whose table has row security keeps it on a reload, and changes its columns only with --full-refresh.
dbt: differs
dbt_does: Fails on the new column with PostgreSQL's error, which names no way out.
files:
  seeds/pay.csv: "id,amount\n1,5\n"
steps:
  - run: seed
  - sql: alter table dev.pay enable row level security
  - write: {seeds/pay.csv: "id,amount\n2,6\n"}
  - run: seed
  - write: {seeds/pay.csv: "id,amount,bonus\n3,7,1\n"}
  - run: seed
    exit: fail
    says: [row security, --full-refresh]
  - query: select id, relrowsecurity from dev.pay, pg_class where pg_class.oid = 'dev.pay'::regclass
    rows: [[2, true]]
  - run: seed --full-refresh
