-- Versions of seeds.
create table tidemark.seed_versions (
    id bigint generated always as identity primary key,
    relation text not null,
    number integer not null,
    loaded_at timestamptz not null default clock_timestamp(),
    author text not null,
    note text not null,
    rows bigint not null,
    bytes bigint not null,
    checksum text not null,
    -- The types and settings that the file is read with.
    choices jsonb not null,
    unique (relation, number)
);

-- A version's file, in pieces so that neither side holds a large one whole.
create table tidemark.seed_chunks (
    version_id bigint not null references tidemark.seed_versions on delete cascade,
    position integer not null,
    content bytea not null,
    primary key (version_id, position)
);
