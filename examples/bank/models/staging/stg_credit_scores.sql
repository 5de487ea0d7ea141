select
    customer_id,
    score as credit_score,
    case
        when score >= 720 then 'excellent'
        when score >= 580 then 'good'
        when score is not null then 'poor'
    end as credit_band
from {{ source('credit_bureau', 'credit_scores') }}
