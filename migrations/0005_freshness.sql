-- The history of freshness checks.
create table tidemark.freshness_checks (
    target text not null,
    unique_id text not null,
    checked_at timestamptz not null,
    status text not null,
    loaded_at timestamptz,
    -- A load time too far ahead to be believed, as it was printed.
    disbelieved text,
    error text,
    primary key (target, unique_id, checked_at)
);
