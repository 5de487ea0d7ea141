snapshots:
  - name: customers_history
    description: >
      Every version of every customer. Compliance uses it to show which risk rating a customer had on
      the day of a payment.
    columns:
      - name: id
        description: The customer. One row per version.
        data_tests: [not_null]
      - {name: risk_rating, description: '{{ doc("risk_rating") }}'}
      - {name: dbt_valid_from, description: When this version became true.}
      - {name: dbt_valid_to, description: When it stopped being true. Empty for the current version.}

  - name: accounts_history
    description: Every change to an account's status or overdraft limit, and a marker row when it is erased.
    relation: source('core_banking', 'accounts')
    config:
      unique_key: id
      strategy: check
      check_cols: [status, overdraft_cents]
      updated_at: updated_at
      hard_deletes: new_record
    columns:
      - name: id
        description: The account. One row per version.
        data_tests: [not_null]
