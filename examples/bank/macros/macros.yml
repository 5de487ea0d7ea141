macros:
  - name: from_cents
    description: Turns a whole number of cents into an amount with two decimals.
    arguments:
      - {name: cents, type: string, description: A column or expression.}
  - name: in_euros
    description: Converts an amount at a rate from `exchange_rates`, rounded to the cent.
    arguments:
      - {name: amount, type: string, description: The amount in its own currency.}
      - {name: rate, type: string, description: Euros for one unit.}
