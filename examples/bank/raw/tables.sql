-- What the bank's loaders deliver. The project reads these tables and never writes them.
create schema raw;

create table raw.customers (
    id integer generated always as identity primary key,
    first_name text not null,
    last_name text not null,
    email text,
    city text not null,
    segment text not null,
    risk_rating text not null,
    joined_on date not null,
    updated_at timestamptz not null
);

create table raw.accounts (
    id integer generated always as identity (start with 10001) primary key,
    customer_id integer not null,
    branch_code text not null,
    product text not null,
    currency text not null,
    status text not null,
    overdraft_cents integer not null,
    opened_on date not null,
    updated_at timestamptz not null
);

create table raw.transactions (
    id bigint generated always as identity (start with 500001) primary key,
    account_id integer not null,
    category_code text not null,
    channel text not null,
    amount_cents bigint not null,
    posted_at timestamptz not null,
    loaded_at timestamptz not null
);
create index on raw.transactions (posted_at);
create index on raw.transactions (loaded_at);

create table raw.card_disputes (
    id integer generated always as identity primary key,
    transaction_id bigint not null,
    reason text not null,
    outcome text,
    loaded_at timestamptz not null
);

create table raw.credit_scores (
    customer_id integer primary key,
    score integer,
    loaded_at timestamptz not null
);
