seeds:
  - name: branches
    description: The bank's branches, kept by the facilities team in a spreadsheet.
    config:
      column_types: {branch_code: text}
    columns:
      - name: branch_code
        description: Three digits, leading zeros included.
        data_tests: [unique, not_null]
      - {name: branch_name, description: The name over the door.}
      - {name: city, description: The city that the branch serves.}
      - {name: country, description: The country whose regulator it reports to.}
      - {name: opened_on, description: Its first day of business.}

  - name: categories
    description: What each category code on a transaction means.
    columns:
      - name: category_code
        description: Three letters, set by the core banking system.
        data_tests: [unique, not_null]
      - {name: category, description: The name that customers see in the app.}
      - {name: is_essential, description: Whether affordability checks count it as a fixed cost.}

  - name: exchange_rates
    description: Planning rates, fixed by the treasury for the financial year.
    config:
      column_types: {eur_per_unit: 'numeric(10,4)'}
    columns:
      - name: currency
        description: ISO 4217 code.
        data_tests: [unique, not_null]
      - name: eur_per_unit
        description: Euros for one unit of the currency.
        data_tests: [not_null]
