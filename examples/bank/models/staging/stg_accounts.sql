select
    id as account_id,
    customer_id,
    branch_code,
    product,
    currency,
    status,
    {{ from_cents('overdraft_cents') }} as overdraft_limit,
    opened_on
from {{ source('core_banking', 'accounts') }}
