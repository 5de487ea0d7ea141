models:
  - name: daily_sales
    description: One row for each day on which something was ordered.
    columns:
      - name: ordered_on
        data_tests: [unique, not_null]
