about: The root project's hooks run first, and then those of its packages, by name.
dbt: same
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-start:
      - create table public.visits (turn serial, who text)
      - insert into public.visits (who) values ('shop starts')
    on-run-end: insert into public.visits (who) values ('shop ends')
  packages.yml: |
    packages: [{local: vendor/till}, {local: vendor/audit}]
  vendor/till/dbt_project.yml: |
    name: till
    on-run-start: insert into public.visits (who) values ('till starts')
  vendor/audit/dbt_project.yml: |
    name: audit
    on-run-start: insert into public.visits (who) values ('audit starts')
    on-run-end: insert into public.visits (who) values ('audit ends')
  models/one.sql: select 1 as id
steps:
  - run: deps
  - run: run
  - query: select who from public.visits order by turn
    rows: [[shop starts], [audit starts], [till starts], [shop ends], [audit ends]]
