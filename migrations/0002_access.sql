-- Accounts, their sessions and tokens, and who asked for which write. Secrets are kept only as hashes.

create table tidemark.accounts (
    name text primary key,
    role text not null,
    password_hash text not null,
    created_at timestamptz not null default now(),
    last_sign_in_at timestamptz
);

create table tidemark.credentials (
    id bigint generated always as identity,
    secret_hash bytea primary key,
    account text not null references tidemark.accounts on delete cascade,
    kind text not null check (kind in ('session', 'token')),
    label text not null,
    created_at timestamptz not null default now(),
    last_used_at timestamptz,
    expires_at timestamptz
);

create table tidemark.sign_in_attempts (
    name text primary key,
    attempts integer not null,
    since timestamptz not null
);

create table tidemark.audit_log (
    at timestamptz not null default now(),
    author text not null,
    action text not null,
    status integer not null
);

create index audit_log_at on tidemark.audit_log (at);
