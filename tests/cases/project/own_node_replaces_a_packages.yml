about: >
  A project disables a package's seed and supplies its own under the same name. The package's models
  read the project's seed, and the package's properties entry, column types and tests apply to it.
dbt: same
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    seeds:
      rules: {waivers: {+enabled: false}}
  packages.yml: |
    packages:
      - local: vendor/rules
  vendor/rules/dbt_project.yml: 'name: rules'
  vendor/rules/seeds/waivers.csv: |
    code
  vendor/rules/seeds/waivers.yml: |
    seeds:
      - name: waivers
        config: {column_types: {code: varchar(4)}}
        columns: [{name: code, data_tests: [unique]}]
  vendor/rules/models/waived.sql: select code from {{ ref('waivers') }}
  seeds/waivers.csv: |
    code
    17
steps:
  - run: deps
  - run: build
    statuses: {seed.shop.waivers: success, seed.rules.waivers: null, test.rules.unique_waivers_code: pass}
  - query: select code, pg_typeof(code)::text from dev.waived
    rows: [['17', character varying]]
