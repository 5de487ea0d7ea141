about: >
  Monitoring packages read the project's name, versions and vars from ref.config, and turn each
  result's node and timings into mappings. A naming macro reads any config of its node, set or not.
dbt: same
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    version: '2.1.0'
    vars: {size: 3}
    on-run-end: "{{ report(results) }}"
  macros/watch.sql: |
    {% macro report(results) %}
      {% for r in results if execute %}
        {{ log('seen ' ~ r.node.to_dict().alias ~ ' ' ~ r.timing[-1].to_dict().name, info=true) }}
      {% endfor %}
    {% endmacro %}
    {% macro generate_alias_name(custom, node) %}
      {{ node.name }}_{{ node.config.get('materialized') }}_{{ 'plain' if node.config.nickname is none }}
    {% endmacro %}
  models/about.sql: |
    {% set settings = builtins.ref.config %}
    select '{{ settings.project_name }} {{ settings.dependencies["shop"].version }}'::text as project,
           {{ settings.vars.to_dict().size }} as size
steps:
  - run: run
    says: [seen about_view_plain execute]
  - query: select * from dev.about_view_plain
    rows: [[shop 2.1.0, 3]]
