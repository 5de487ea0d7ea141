-- What Tidemark built, so that it can tell its own leftovers from other people's tables.
create table tidemark.relations (
    schema_name text not null,
    name text not null,
    -- A relation that someone else later makes under the same name has another oid.
    relation_oid oid not null,
    project text not null,
    target_name text not null,
    target_schema text not null,
    unique_id text not null,
    is_snapshot boolean not null,
    -- The node's file and its compiled SQL, at an incremental model's last full build.
    full_build_checksum text,
    full_build_sql_hash text,
    -- Every microbatch before this moment has been loaded whole.
    batches_complete_until timestamptz,
    primary key (schema_name, name)
);
