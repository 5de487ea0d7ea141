create table tidemark.comparisons (
    id bigint generated always as identity primary key,
    relation text not null,
    -- A rebuilt table has another oid, which marks its earlier verdicts as outdated.
    table_oid oid not null,
    is_whole boolean not null,
    is_drift boolean not null,
    summary jsonb not null,
    report jsonb not null,
    differing_rows bigint not null
);
create index on tidemark.comparisons (relation, id);

-- A sample of the differing rows, kept for each table's last few comparisons.
create table tidemark.comparison_rows (
    comparison_id bigint not null references tidemark.comparisons on delete cascade,
    position integer not null,
    differing_row jsonb not null,
    primary key (comparison_id, position)
);

-- Each table's last repair.
create table tidemark.repairs (
    relation text primary key,
    table_oid oid not null,
    -- The table's columns and types, without which the kept rows cannot be read back.
    layout text not null,
    -- The expressions that identified a row, with their types.
    key jsonb not null,
    report jsonb not null
);

create table tidemark.repair_rows (
    relation text not null references tidemark.repairs on delete cascade,
    was_written boolean not null,
    -- The whole row in PostgreSQL's text form, which is exact for every type.
    record text not null
);
create index on tidemark.repair_rows (relation);
