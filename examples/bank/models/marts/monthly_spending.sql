select
    customer_id,
    date_trunc('month', posted_at)::date as month,
    {%- for channel in ['card', 'app', 'transfer'] %}
    -sum(amount_eur) filter (where channel = '{{ channel }}') as by_{{ channel }}_eur,
    {%- endfor %}
    -sum(amount_eur) as total_eur
from {{ ref('fct_transactions') }}
where amount_eur < 0
group by 1, 2
