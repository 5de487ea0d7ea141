-- The bank's first two months. Its customers and accounts are as they stood a week ago.
select setseed(0.42);

select raw.welcome_customers(20, date_trunc('hour', now()) - weeks * interval '1 week')
from generate_series(28, 9, -1) as weeks;

select raw.post_transactions(18000, now() - interval '60 days', now() - interval '20 minutes');

-- The card processor is late, and the credit bureau has stopped sending.
insert into raw.card_disputes (transaction_id, reason, outcome, loaded_at)
select id, raw.any_of('not recognised', 'charged twice', 'goods not received'),
    nullif(raw.any_of('refunded', 'rejected', 'open'), 'open'), now() - interval '30 hours'
from raw.transactions
where channel = 'card' and posted_at < now() - interval '2 days' and random() < 0.01;

insert into raw.credit_scores (customer_id, score, loaded_at)
select id, case when id % 150 <> 0 then 420 + random() * 400 end, now() - interval '16 days'
from raw.customers;
