with holdings as (
    select customer_id, count(*) as accounts, sum(balance_eur) as balance_eur
    from {{ ref('dim_accounts') }}
    group by customer_id
)

select
    customers.customer_id,
    customers.full_name,
    customers.email,
    customers.city,
    customers.segment,
    customers.risk_rating,
    customers.joined_on,
    scores.credit_band,
    coalesce(holdings.accounts, 0) as accounts,
    coalesce(holdings.balance_eur, 0) as balance_eur
from {{ ref('stg_customers') }} as customers
left join holdings using (customer_id)
left join {{ ref('stg_credit_scores') }} as scores using (customer_id)
