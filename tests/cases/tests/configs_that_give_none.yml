about: A test's config that renders to none is left unset, and hooks see the name of their thread.
dbt: same
files:
  models/rooms.sql: |
    {{ config(materialized='table', post_hook="comment on table {{ this }} is '{{ thread_id }}'") }}
    select 1 as door
  models/rooms.yml: |
    models:
      - name: rooms
        columns:
          - name: door
            data_tests:
              - not_null:
                  name: has_door
                  config:
                    enabled: "{{ var('checks', none) | as_native }}"
                    severity: "{{ var('severity', none) | as_native }}"
steps:
  - run: build
    says: [has_door]
  - query: select obj_description('dev.rooms'::regclass) like 'Thread-%'
    rows: [[true]]
  - run: "build --vars '{checks: false}'"
    never_says: [has_door]
  - run: run --debug
    says: [comment on table]
  - run: run
    never_says: [comment on table]
