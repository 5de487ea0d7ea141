models:
  - name: int_transactions_in_euros
    description: Each posting with its customer, its branch and its value in euros.
    columns:
      - name: amount_eur
        description: '{{ doc("amount_eur") }}'
        data_tests: [not_null]

  - name: int_account_activity
    description: One row for each account that has been used.
