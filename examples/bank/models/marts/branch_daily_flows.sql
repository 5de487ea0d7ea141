select
    transactions.posted_at::date as day,
    branches.branch_name,
    branches.country,
    count(*) as transactions,
    sum(greatest(transactions.amount_eur, 0)) as money_in_eur,
    -sum(least(transactions.amount_eur, 0)) as money_out_eur
from {{ ref('fct_transactions') }} as transactions
join {{ ref('branches') }} as branches using (branch_code)
group by 1, 2, 3
