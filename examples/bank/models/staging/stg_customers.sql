select
    id as customer_id,
    first_name || ' ' || last_name as full_name,
    lower(email) as email,
    city,
    segment,
    risk_rating,
    joined_on
from {{ source('core_banking', 'customers') }}
