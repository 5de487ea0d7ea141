select
    id as dispute_id,
    transaction_id,
    reason,
    coalesce(outcome, 'open') as outcome
from {{ source('card_processor', 'card_disputes') }}
