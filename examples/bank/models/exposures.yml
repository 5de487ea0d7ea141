exposures:
  - name: branch_scorecard
    label: Branch scorecard
    type: dashboard
    maturity: high
    description: Daily flows per branch, read at the morning meeting.
    owner: {name: Retail banking, email: retail@example.com}
    depends_on:
      - ref('branch_daily_flows')
      - ref('dim_accounts')

  - name: large_payment_report
    label: Large payment report
    type: application
    maturity: high
    description: The weekly file for the regulator.
    owner: {name: Compliance, email: compliance@example.com}
    depends_on:
      - ref('large_payments')

  - name: overdraft_offers
    label: Overdraft offers
    type: ml
    maturity: low
    description: Chooses the customers who are offered a higher limit.
    owner: {name: Lending, email: lending@example.com}
    depends_on:
      - ref('dim_customers')
      - ref('monthly_spending')
