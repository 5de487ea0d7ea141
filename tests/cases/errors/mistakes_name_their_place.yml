about: >
  A YAML mistake, a missing ref, a cycle and a SQL error each name their file and line, and leave the
  table as it was.
dbt: differs
dbt_does: Names the file, but no line for the ref or the cycle, and suggests no name.
files:
  models/harbours.sql: "{{ config(materialized='table') }} select 1 as id"
  models/berths.sql: |
    {{ config(materialized='table') }}
    select id
    from {{ ref('harbours') }}
steps:
  - run: run
  - write:
      models/harbours.sql: "{{ config(materialized='table') }} select 2 as id"
      models/notes.yml: "models:\n  - name: berths\n   description: Badly indented.\n"
  - run: run
    exit: 2
    says: ['models/notes.yml:3']
  - write:
      models/notes.yml: null
      models/berths.sql: "select id\nfrom {{ ref('harbors') }}"
  - run: run
    exit: 2
    says: ['models/berths.sql:2', did you mean `harbours`]
  - write:
      models/berths.sql: "select id\nfrom {{ ref('ships') }}"
      models/ships.sql: "select id from {{ ref('berths') }}"
  - run: run
    exit: 2
    says: [cycle, berths, ships, '--> models/']
  - query: select id from dev.harbours
    rows: [[1]]
  - write:
      models/ships.sql: null
      models/berths.sql: "{{ config(materialized='table') }}\nselect id,\n  'é' || depth as depth\nfrom {{ ref('harbours') }}"
  - run: run
    exit: 1
    says: ['target/compiled/shop/models/berths.sql:3:10', 'from models/berths.sql:3', column "depth" does not exist]
  - query: table dev.berths
    rows: [[1]]
