select
    accounts.account_id,
    accounts.customer_id,
    branches.branch_name,
    accounts.product,
    accounts.status,
    accounts.opened_on,
    coalesce(activity.balance_eur, 0) as balance_eur,
    coalesce(activity.transactions, 0) as transactions,
    coalesce(activity.disputes, 0) as disputes,
    activity.last_posted_at,
    exists (
        select from {{ ref('accounts_history') }} as history
        where history.id = accounts.account_id and history.status = 'frozen'
    ) as was_ever_frozen
from {{ ref('stg_accounts') }} as accounts
left join {{ ref('branches') }} as branches using (branch_code)
left join {{ ref('int_account_activity') }} as activity using (account_id)
