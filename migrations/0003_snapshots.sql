-- Snapshot runs, and what is kept to undo them.

create table tidemark.snapshot_runs (
    id bigint generated always as identity primary key,
    relation text not null,
    ran_at timestamptz not null,
    summary json not null,
    -- What `dbt_valid_to` held for an open version after this run.
    open_marker text,
    -- Kept only for the last run that wrote to the relation.
    undo json,
    is_undone boolean not null default false
);

create index snapshot_runs_latest on tidemark.snapshot_runs (relation, id desc);

-- The versions that a run opened and closed, by `dbt_scd_id`. No value of the source is copied here.
create table tidemark.snapshot_changes (
    run_id bigint not null,
    -- NULL for a version that stayed open and only got another marker.
    change text,
    opened_id text,
    closed_id text,
    valid_to_before text,
    valid_to_after text
);

create index snapshot_changes_of_run on tidemark.snapshot_changes (run_id);

create table tidemark.snapshot_checks (
    relation text primary key,
    checked_at timestamptz not null,
    findings json not null
);
