{{ config(materialized='ephemeral') }}

select
    transactions.account_id,
    sum(transactions.amount_eur) as balance_eur,
    count(*) as transactions,
    count(disputes.dispute_id) as disputes,
    max(transactions.posted_at) as last_posted_at
from {{ ref('int_transactions_in_euros') }} as transactions
left join {{ ref('stg_card_disputes') }} as disputes using (transaction_id)
group by transactions.account_id
