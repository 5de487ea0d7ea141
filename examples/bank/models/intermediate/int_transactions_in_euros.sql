select
    transactions.transaction_id,
    transactions.account_id,
    accounts.customer_id,
    accounts.branch_code,
    transactions.category_code,
    transactions.channel,
    accounts.currency,
    transactions.amount,
    {{ in_euros('transactions.amount', 'rates.eur_per_unit') }} as amount_eur,
    transactions.posted_at
from {{ ref('stg_transactions') }} as transactions
join {{ ref('stg_accounts') }} as accounts using (account_id)
join {{ ref('exchange_rates') }} as rates using (currency)
