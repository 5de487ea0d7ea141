-- Made-up business, so that the raw tables have something new in them each day.

create function raw.any_of(variadic choices text[]) returns text language sql as $$
    select choices[1 + floor(random() * cardinality(choices))::int]
$$;

create function raw.any_city(other_than text default null) returns text language sql as $$
    select raw.any_of(variadic array_remove(
        array['Antwerp', 'Bergen', 'Bilbao', 'Cork', 'Gdańsk', 'Genoa', 'Hamburg', 'Porto'], other_than))
$$;

create function raw.welcome_customers(how_many integer, moment timestamptz) returns void language sql as $$
    with people as (
        select
            raw.any_of('Ada', 'Bram', 'Carys', 'Dario', 'Elif', 'Femi', 'Greta', 'Hugo', 'Ines', 'Jonas',
                       'Kaia', 'Linh', 'Mateo', 'Noor', 'Oskar', 'Priya') as first_name,
            raw.any_of('Anchor', 'Beacon', 'Capstan', 'Dunes', 'Estuary', 'Fathom', 'Gale', 'Halyard',
                       'Inlet', 'Jetty', 'Keel', 'Lantern', 'Mooring') as last_name
        from generate_series(1, how_many)
    ),
    customers as (
        insert into raw.customers (first_name, last_name, email, city, segment, risk_rating, joined_on, updated_at)
        select first_name, last_name,
            lower(first_name || '.' || last_name) || floor(random() * 1000) || '@example.com',
            raw.any_city(), raw.any_of('retail', 'retail', 'retail', 'student', 'premier', 'business'),
            raw.any_of('low', 'low', 'low', 'medium'), moment, moment
        from people
        returning id
    )
    insert into raw.accounts (customer_id, branch_code, product, currency, status, overdraft_cents, opened_on, updated_at)
    select id, raw.any_of('001', '002', '014', '027', '105', '230'), product,
        raw.any_of('EUR', 'EUR', 'EUR', 'EUR', 'GBP', 'NOK', 'PLN'), 'active',
        case product when 'current' then 50000 else 0 end, moment, moment
    from customers cross join unnest(array['current', 'savings']) as product
    where product = 'current' or id % 2 = 0
$$;

-- The first customers and accounts change most often, so that they have a history worth opening.
create function raw.revise_records(moment timestamptz) returns void language sql as $$
    update raw.customers set city = raw.any_city(city), updated_at = moment
    where random() < 0.02 or id <= 3;

    update raw.customers set risk_rating = raw.any_of('low', 'medium', 'high'), updated_at = moment
    where random() < 0.01 or id = 1;

    update raw.accounts set overdraft_cents = overdraft_cents + 25000, updated_at = moment
    where product = 'current' and (random() < 0.02 or customer_id <= 3);

    update raw.accounts
    set status = case status when 'active' then raw.any_of('frozen', 'dormant') else 'active' end, updated_at = moment
    where random() < 0.01;
$$;

create function raw.post_transactions(how_many integer, since timestamptz, until timestamptz)
returns void language sql as $$
    with active as (select array_agg(id) as ids from raw.accounts where status = 'active'),
    payments as (
        select ids[1 + floor(random() * cardinality(ids))::int] as account_id,
            raw.any_of('GRO', 'GRO', 'GRO', 'EAT', 'EAT', 'TRV', 'UTL', 'RNT', 'SHP', 'SHP', 'SAL') as category_code,
            since + random() * (until - since) as posted_at
        from active cross join generate_series(1, how_many)
        order by posted_at
    )
    insert into raw.transactions (account_id, category_code, channel, amount_cents, posted_at, loaded_at)
    select account_id, category_code,
        case when category_code in ('SAL', 'RNT', 'UTL') then 'transfer' else raw.any_of('card', 'card', 'app') end,
        case category_code
            when 'SAL' then 180000 + random() * 160000
            when 'RNT' then -60000 - random() * 60000
            else -200 - random() ^ 2 * 18000
        end,
        posted_at, least(posted_at + interval '5 minutes', now())
    from payments
$$;

-- A customer who never made a payment asks to be forgotten.
create function raw.forget_customer() returns void language sql as $$
    with gone as (
        delete from raw.customers
        where id = (
            select min(id) from raw.customers
            where id not in (
                select customer_id from raw.accounts join raw.transactions on account_id = accounts.id
            )
        )
        returning id
    )
    delete from raw.accounts where customer_id in (select id from gone)
$$;

-- The faults that an incremental model and a timestamp snapshot cannot see by themselves.
create function raw.slip_up() returns void language sql as $$
    select raw.post_transactions(2, now() - interval '4 days', now() - interval '3 days');

    update raw.transactions set amount_cents = amount_cents * 0.9, loaded_at = now()
    where id = (select id from raw.transactions where posted_at < now() - interval '2 days' order by random() limit 1);

    update raw.customers set email = 'contact' || floor(random() * 10000) || '@example.org' where id = 7;
$$;

create function raw.simulate_day() returns void language sql as $$
    select raw.forget_customer();
    select raw.post_transactions(300, (select max(posted_at) from raw.transactions), now());
    select raw.revise_records(now());
    select raw.welcome_customers(4, now());
    select raw.slip_up();
$$;
