sources:
  - name: core_banking
    description: The ledger, copied every few minutes.
    schema: raw
    loader: logical replication
    config:
      loaded_at_field: updated_at
      freshness:
        warn_after: {count: 3, period: day}
        error_after: {count: 7, period: day}
    tables:
      - name: customers
        description: One row per customer, overwritten on each change.
        columns:
          - name: id
            description: The customer number.
            data_tests: [unique, not_null]
          - {name: updated_at, description: When the row last changed.}
      - name: accounts
        description: One row per account, overwritten on each change.
      - name: transactions
        description: One row per posting. Offline card terminals can deliver theirs days late.
        config:
          loaded_at_field: loaded_at
          freshness:
            warn_after: {count: 6, period: hour}
            error_after: {count: 24, period: hour}
        columns:
          - {name: posted_at, description: When the money moved.}
          - {name: loaded_at, description: When the row reached the warehouse.}

  - name: card_processor
    description: A nightly file from the company that runs the bank's cards.
    schema: raw
    tables:
      - name: card_disputes
        description: Card payments that a customer has challenged.
        config:
          loaded_at_field: loaded_at
          freshness:
            warn_after: {count: 24, period: hour}
            error_after: {count: 7, period: day}

  - name: credit_bureau
    description: A weekly file of credit scores.
    schema: raw
    tables:
      - name: credit_scores
        description: The latest score of each customer whom the bureau knows.
        config:
          loaded_at_field: loaded_at
          freshness:
            warn_after: {count: 8, period: day}
            error_after: {count: 14, period: day}
