select
    id as transaction_id,
    account_id,
    category_code,
    channel,
    {{ from_cents('amount_cents') }} as amount,
    posted_at
from {{ source('core_banking', 'transactions') }}
