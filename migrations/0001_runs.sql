-- Runs, which are also the queue, with their schedules and alerts.
-- A `scope` names a project, target and schema: the servers of one scope share its queue.

create table tidemark.runs (
    id bigint generated always as identity primary key,
    scope text not null,
    project text not null,
    target text not null,
    command text not null,
    author text not null,
    origin text not null,
    schedule text,
    -- What a schedule runs next if this succeeds.
    next_commands text[] not null default '{}',
    retry_of bigint,
    -- Requests with one key share one unfinished run.
    queue_key text,
    state text not null,
    queued_at timestamptz not null default now(),
    started_at timestamptz,
    finished_at timestamptz,
    heartbeat_at timestamptz,
    heartbeat_pid integer,
    cancelled_by text,
    -- Whether its nodes' results are builds and tests, rather than previews or comparisons.
    builds boolean not null default false,
    plan json,
    tally json not null default '{"planned":0,"finished":0,"failed":0,"warned":0,"skipped":0}',
    activity text,
    error json,
    reviewed_for_alerts boolean not null default false
);

create unique index runs_unfinished on tidemark.runs (scope, queue_key) where state in ('queued', 'running');

create table tidemark.run_nodes (
    run_id bigint not null,
    unique_id text collate "C" not null,
    name text not null,
    kind text not null,
    status text,
    started_at timestamptz not null,
    finished_at timestamptz,
    thread integer not null,
    message text,
    rows bigint,
    failures bigint,
    error json,
    sql text,
    primary key (run_id, unique_id)
);

create index run_nodes_history on tidemark.run_nodes (unique_id, run_id);

create table tidemark.run_log (
    run_id bigint not null,
    line integer not null,
    at timestamptz not null,
    level text not null,
    unique_id text,
    message text not null,
    primary key (run_id, line)
);

-- Outlives pruning, so that a node which seldom runs keeps its status.
create table tidemark.latest_results (
    scope text collate "C" not null,
    unique_id text collate "C" not null,
    run_id bigint not null,
    status text not null,
    started_at timestamptz not null,
    finished_at timestamptz not null,
    message text,
    rows bigint,
    failures bigint,
    primary key (scope, unique_id)
);

create table tidemark.schedule_marks (
    scope text not null,
    name text not null,
    timing text not null,
    -- Every firing up to this moment has been started or passed over.
    handled_until timestamptz not null,
    passed_over_at timestamptz,
    primary key (scope, name, timing)
);

-- The subjects whose last alert said that they are in trouble.
create table tidemark.alert_subjects (
    scope text not null,
    subject text not null,
    primary key (scope, subject)
);

create table tidemark.alerts (
    id bigint generated always as identity primary key,
    scope text not null,
    webhook text not null,
    alert json not null,
    created_at timestamptz not null default now(),
    attempts integer not null default 0,
    -- Null once it is delivered or given up.
    next_attempt_at timestamptz default now(),
    delivered_at timestamptz,
    error text
);
