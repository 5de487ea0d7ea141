about: >-
  With --audit-first, or the same under meta, a model whose own test fails is not published: readers keep
  the last good rows, what lies below is skipped, and the failing rows are kept. A warning publishes.
dbt: differs
dbt_does: Has no such flag; publishes first and tests afterwards.
files:
  models/whole.sql: "{{ config(materialized='table', indexes=[{'columns': ['id']}]) }} select * from public.sales"
  models/growing.sql: |
    {{ config(materialized='incremental', unique_key='id', meta={'tidemark': {'audit_first': true}}) }}
    select * from public.sales
  models/cleaned.sql: |
    {{ config(materialized='table', post_hook='delete from {{ this }} where cents is null') }}
    select * from public.sales
  models/below.sql: select count(*) as n from {{ ref('whole') }}
  models/properties.yml: |
    models:
      - name: whole
        columns:
          - {name: cents, data_tests: [not_null, {unique: {config: {severity: warn}}}]}
      - {name: growing, columns: [{name: cents, data_tests: [not_null]}]}
      - {name: cleaned, columns: [{name: cents, data_tests: [not_null]}]}
steps:
  - sql: create table public.sales (id int, cents int); insert into public.sales values (1, 10), (2, 10)
  - run: build --audit-first
    statuses: {model.shop.whole: success, test.shop.not_null_whole_cents: pass, test.shop.unique_whole_cents: warn}
  - sql: insert into public.sales values (3, null), (4, 40)
  - run: build --audit-first
    exit: 1
    says: [was not published, dev_dbt_test__audit]
    statuses:
      model.shop.whole: error
      test.shop.not_null_whole_cents: fail
      model.shop.below: skipped
      model.shop.growing: error
      model.shop.cleaned: success
      test.shop.not_null_cleaned_cents: pass
  - query: select n, (select count(*) from dev.growing), (select count(*) from dev.cleaned) from dev.below
    rows: [[2, 2, 3]]
  - query: select * from dev_dbt_test__audit.not_null_whole_cents
    rows: [[3, null]]
  - run: run
    exit: 1
    statuses: {model.shop.whole: success, model.shop.growing: error}
  - run: build --select growing --exclude not_null_growing_cents
  - query: select count(*) from dev.growing
    rows: [[4]]
