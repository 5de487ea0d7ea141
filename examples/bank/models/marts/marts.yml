models:
  - name: fct_transactions
    description: |
      One row per posting. Each run adds the postings that are **newer than the newest it holds**, so it
      misses those that arrive late and those that are corrected afterwards. The compare page finds both.
    config:
      tags: [finance]
      meta: {owner: Finance}
    columns:
      - name: transaction_id
        description: The ledger's number for the posting.
        data_tests: [unique, not_null]
      - name: account_id
        description: The account that it was posted to.
        data_tests:
          - relationships: {arguments: {to: ref('dim_accounts'), field: account_id}}
      - {name: customer_id, description: Who holds the account.}
      - {name: branch_code, description: Where the account was opened.}
      - name: category
        description: What the money was for.
        data_tests: [not_null]
      - name: channel
        description: How the payment was made.
        data_tests:
          - accepted_values: {arguments: {values: [card, app, transfer]}}
      - {name: currency, description: The currency of the account.}
      - {name: amount, description: The amount in that currency.}
      - {name: amount_eur, description: '{{ doc("amount_eur") }}'}
      - {name: posted_at, description: When the money moved.}

  - name: dim_accounts
    description: One row per account, with its balance and activity.
    columns:
      - name: account_id
        description: The account number.
        data_tests: [unique, not_null]
      - {name: balance_eur, description: The sum of its postings in euros.}
      - {name: disputes, description: How many of its card payments were challenged.}
      - {name: was_ever_frozen, description: Whether any version in `accounts_history` was frozen.}

  - name: dim_customers
    description: One row per customer, with what they hold at the bank.
    config:
      meta: {owner: Retail banking}
    columns:
      - name: customer_id
        description: The customer number.
        data_tests: [unique, not_null]
      - {name: full_name, description: First and last name.}
      - name: email
        description: In lower case.
        config: {tags: [personal]}
      - name: risk_rating
        description: '{{ doc("risk_rating") }}'
        data_tests:
          - accepted_values: {arguments: {values: [low, medium, high]}}
      - {name: credit_band, description: '`excellent`, `good` or `poor`. Empty if the bureau has no score.'}
      - {name: accounts, description: How many accounts they hold.}
      - {name: balance_eur, description: The balance of all of them.}

  - name: branch_daily_flows
    description: Money in and out, per branch and day.
    config:
      tags: [finance]
    columns:
      - name: day
        description: The day of posting.
        data_tests: [not_null]
      - {name: money_in_eur, description: The sum of the day's credits.}
      - {name: money_out_eur, description: 'The sum of its debits, as a positive amount.'}

  - name: monthly_spending
    description: What each customer spent in each month, by channel.
    columns:
      - name: total_eur
        description: All spending in the month, as a positive amount.
        data_tests: [not_null]

  - name: large_payments
    description: Payments above the reporting limit, with the customer **as they were at that moment**.
    config:
      tags: [compliance]
      meta: {owner: Compliance}
    columns:
      - name: transaction_id
        description: The posting. A second row would mean that two versions of a customer overlap.
        data_tests: [unique]
      - {name: risk_rating_then, description: The customer's rating when the money moved.}
      - {name: city_then, description: Where they lived at the time.}
