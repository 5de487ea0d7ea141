//! Creates and upgrades the store's tables.

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{Connection, Executor};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::{Session, Settings, Warehouse, args, sqlstate};

const LEDGER: &str = "tidemark._sqlx_migrations";

fn migrator() -> Migrator {
    sqlx::migrate!("../../../migrations")
}

pub(crate) fn exists(session: &Session) -> Result<bool> {
    let found = session.attempt(|| session.query(&format!("select to_regclass('{LEDGER}') is not null")));
    Ok(found.map_err(|error| explain(error, session))?.is_true(0, 0))
}

pub(crate) fn prepare(session: &Session) -> Result<()> {
    let prepared =
        is_up_to_date(session).and_then(|up_to_date| match (up_to_date, session.in_transaction()) {
            (true, _) => Ok(()),
            (false, false) => upgrade(session),
            // The transaction may be read-only, or yet be undone. Waiting for a connection while holding
            // one could last until every other waiter gives up.
            (false, true) => upgrade(
                &Warehouse::new(Settings { retries: 0, ..session.warehouse().settings().clone() }).session(),
            ),
        });
    prepared.map_err(|error| explain(error, session))
}

fn is_up_to_date(session: &Session) -> Result<bool> {
    const APPLIED: &str = "select version, checksum, has_table_privilege('tidemark.runs', 'insert')
                           from tidemark._sqlx_migrations order by version";
    let applied: Vec<(i64, Vec<u8>, bool)> = match session.attempt(|| session.fetch(APPLIED, args![])) {
        Err(error) if error.has_code(sqlstate::UNDEFINED_TABLE) => return Ok(false),
        other => other?,
    };
    let known = migrator();
    for (version, checksum, may_write) in &applied {
        if !may_write {
            return Err(Diagnostic::new("its tables are read-only").code(sqlstate::INSUFFICIENT_PRIVILEGE));
        }
        match known.iter().find(|migration| migration.version == *version) {
            Some(migration) if *migration.checksum == **checksum => {}
            Some(_) => {
                return Err(Diagnostic::new(format!(
                    "another build of Tidemark made its migration {version}"
                ))
                .hint("use the build that made it, or rename the schema to start a new history"));
            }
            None => {
                return Err(Diagnostic::new(format!("a newer Tidemark upgraded it to version {version}"))
                    .hint("upgrade Tidemark here too"));
            }
        }
    }
    Ok(applied.len() == known.iter().count())
}

/// One transaction under one lock, so that of several processes one does all of it and the rest nothing.
fn upgrade(session: &Session) -> Result<()> {
    // `create schema if not exists` would need the right to create one even where it exists.
    const BEGIN: &str = "
        set transaction isolation level read committed;
        select pg_advisory_xact_lock(hashtext('tidemark store'));
        do $$ begin
            if not exists (select from pg_namespace where nspname = 'tidemark') then
                create schema tidemark;
            end if;
        end $$";
    let mut migrator = migrator();
    migrator.set_locking(false).dangerous_set_table_name(LEDGER);
    session.with_connection("", async |connection| {
        let mut transaction = connection.begin().await?;
        transaction.execute(BEGIN).await?;
        migrator.run(&mut *transaction).await.map_err(|error| match error {
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => cause,
            other => other.into(),
        })?;
        transaction.commit().await
    })
}

fn explain(error: Diagnostic, session: &Session) -> Diagnostic {
    if error.has_code(sqlstate::CANNOT_CONNECT) || error.has_code(sqlstate::CANCELLED) {
        return error;
    }
    let error = Diagnostic { notes: Vec::new(), ..error }.context("cannot use the schema `tidemark`");
    if !error.has_code(sqlstate::INSUFFICIENT_PRIVILEGE) {
        return error;
    }
    let settings = session.warehouse().settings();
    let role = settings.role.as_ref().unwrap_or(&settings.user);
    error.hint(format!(
        "have an administrator run `create schema tidemark authorization \"{role}\"` or, if the schema \
         exists, make `{role}` a member of the role that owns it"
    ))
}
