models:
  - name: stg_customers
    description: Customers as they are now.
    columns:
      - name: customer_id
        description: The customer number.
        data_tests: [unique, not_null]
      - {name: full_name, description: First and last name.}
      - name: email
        description: In lower case.
        config: {tags: [personal]}
      - name: segment
        description: Which price list applies.
        data_tests:
          - accepted_values: {arguments: {values: [retail, student, premier, business]}}
      - {name: risk_rating, description: '{{ doc("risk_rating") }}'}

  - name: stg_accounts
    description: Accounts as they are now.
    columns:
      - name: account_id
        description: The account number.
        data_tests: [unique, not_null]
      - name: customer_id
        description: Who holds it.
        data_tests:
          - relationships: {arguments: {to: ref('stg_customers'), field: customer_id}}
      - name: branch_code
        description: Where it was opened.
        data_tests:
          - relationships: {arguments: {to: ref('branches'), field: branch_code}}
      - name: status
        description: Only active accounts can make payments.
        data_tests:
          - accepted_values: {arguments: {values: [active, dormant, frozen]}}
      - {name: overdraft_limit, description: In the account's currency.}

  - name: stg_transactions
    description: Postings, in the currency of their account.
    columns:
      - name: transaction_id
        description: The ledger's number for the posting.
        data_tests: [unique, not_null]
      - name: amount
        description: Money in is positive and money out is negative.
        data_tests: [not_null]

  - name: stg_card_disputes
    description: Challenged card payments.
    columns:
      - name: dispute_id
        description: The processor's case number.
        data_tests: [unique]
      - {name: outcome, description: '`open`, `refunded` or `rejected`.'}

  - name: stg_credit_scores
    description: The bureau's latest scores, in bands.
    columns:
      - name: credit_score
        description: From 300 to 850. The bureau sends none for a customer with a thin file.
        data_tests:
          - not_null: {config: {severity: warn}}
          - within_range: {arguments: {low: 300, high: 850}}

unit_tests:
  - name: scores_fall_into_bands
    model: stg_credit_scores
    given:
      - input: source('credit_bureau', 'credit_scores')
        rows:
          - {customer_id: 1, score: 720}
          - {customer_id: 2, score: 579}
          - {customer_id: 3, score: null}
    expect:
      rows:
        - {customer_id: 1, credit_band: excellent}
        - {customer_id: 2, credit_band: poor}
        - {customer_id: 3, credit_band: null}
