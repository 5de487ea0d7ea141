about: The latest version of a model can keep a view under the model's plain name, with the model's grants.
dbt: same
files:
  models/prices_v1.sql: select 1 as version
  models/prices_v2.sql: select 2 as version
  models/properties.yml: |
    models:
      - name: prices
        latest_version: 2
        config:
          latest_version_pointer: {enabled: true}
          grants: {select: [pg_signal_backend]}
        versions: [{v: 1}, {v: 2}]
steps:
  - run: run
  - run: run
  - query: select version, has_table_privilege('pg_signal_backend', 'dev.prices', 'select') from dev.prices
    rows: [[2, true]]
