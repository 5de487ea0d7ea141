select
    transactions.transaction_id,
    transactions.customer_id,
    transactions.amount_eur,
    transactions.posted_at,
    customers.risk_rating as risk_rating_then,
    customers.city as city_then
from {{ ref('fct_transactions') }} as transactions
left join {{ ref('customers_history') }} as customers
    on customers.id = transactions.customer_id
    and customers.dbt_valid_from <= transactions.posted_at
    and (customers.dbt_valid_to is null or transactions.posted_at < customers.dbt_valid_to)
where abs(transactions.amount_eur) >= {{ var('large_payment_eur') }}
