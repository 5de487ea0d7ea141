-- The branch report must account for every euro in the fact table.
select reported.total as reported, posted.total as posted
from (select sum(money_in_eur - money_out_eur) as total from {{ ref('branch_daily_flows') }}) as reported
cross join (select sum(amount_eur) as total from {{ ref('fct_transactions') }}) as posted
where reported.total <> posted.total
