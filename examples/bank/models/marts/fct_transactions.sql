{{ config(
    materialized='incremental',
    unique_key='transaction_id',
    event_time='posted_at',
    on_schema_change='append_new_columns',
    indexes=[{'columns': ['transaction_id'], 'unique': true}, {'columns': ['posted_at']}]
) }}

select
    transactions.transaction_id,
    transactions.account_id,
    transactions.customer_id,
    transactions.branch_code,
    categories.category,
    transactions.channel,
    transactions.currency,
    transactions.amount,
    transactions.amount_eur,
    transactions.posted_at
from {{ ref('int_transactions_in_euros') }} as transactions
left join {{ ref('categories') }} as categories using (category_code)

{% if is_incremental() %}
-- A common mistake, left in for `tidemark compare` to find: rows that arrive late are never read.
where transactions.posted_at > (select max(posted_at) from {{ this }})
{% endif %}
