//! Names one state of a snapshot's table. Any write gives a row a new `xmin`, or changes the count.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use md5::{Digest, Md5};
use tidemark_diagnostic::Result;
use tidemark_warehouse::{Isolation, Relation, Session, args, literal};

use super::apply::opens_version;
use super::plan::Plan;
use super::table::Table;

/// A smaller table is read sooner than another connection is opened.
const READ_ASIDE_FROM_VERSIONS: u64 = 100_000;
/// About how many versions are read in the time that one change is written.
const READS_PER_WRITE: u64 = 150;

#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    pub versions: u64,
    /// The sum of the ids of the transactions that wrote them.
    writers: i128,
}

impl Fingerprint {
    pub fn read(session: &Session, table: &Relation) -> Result<Self> {
        let sql = format!("select count(*), coalesce(sum(xmin::text::bigint), 0) from {table}");
        let found = session.query(&sql)?;
        Ok(Self { versions: found.parse(0, 0)?, writers: found.parse(0, 1)? })
    }

    /// Also stands for the table's columns. It is stored, so the text that it digests must not change.
    pub fn token(self, table: &Table) -> Result<String> {
        let shape = table.session.columns(&table.relation)?;
        let shape = shape.iter().map(|column| format!("{} {}", column.name, column.data_type)).join(",");
        let writers = if self.versions == 0 { "None".into() } else { format!("Some(\"{}\")", self.writers) };
        Ok(hex::encode(Md5::digest(format!("[[Some(\"{}\"), {writers}]] {shape}", self.versions))))
    }

    /// Runs `write`, which applies `plan`, while another connection reads the table as it was. Also returns
    /// the fingerprint that the table then has, where that can be worked out without reading it again.
    pub fn while_writing<T>(
        table: &Table,
        plan: &Plan,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Option<Self>)> {
        let changes = plan.summary.counts.total();
        let versions = if plan.knows_writers && changes > 0 { readable_versions(table)? } else { 0 };
        if versions < READ_ASIDE_FROM_VERSIONS {
            return Ok((write()?, None));
        }
        let (aside, has_begun) = (table.session.warehouse().scope(), AtomicBool::new(false));
        let read_aside = || {
            let session = aside.session();
            session.rehearse(Isolation::ReadOnly, || {
                // More processes would only take the write's core, if one can finish in the same time.
                if changes.saturating_mul(READS_PER_WRITE) > versions {
                    session.defer("set local max_parallel_workers_per_gather = 0");
                }
                // It must not wait for a lock that the writing transaction holds.
                session.batch(&format!("lock {} in access share mode nowait", table.relation))?;
                has_begun.store(true, Ordering::Relaxed);
                Self::read(&session, &table.relation)
            })
        };
        let (written, before) = std::thread::scope(|scope| {
            let reader = scope.spawn(read_aside);
            let written = write();
            if written.is_err() || !has_begun.load(Ordering::Relaxed) {
                aside.cancel();
            }
            (written, reader.join().ok().and_then(Result::ok))
        });
        Ok((written?, before.map(|before| before.after(table, plan)).transpose()?.flatten()))
    }

    /// `None` if the transaction has written more than the plan says, as a hook or a trigger may have.
    fn after(self, table: &Table, plan: &Plan) -> Result<Option<Self>> {
        let sql = format!(
            "select opened, closed, former_writers, pg_current_xact_id()::xid::text::bigint
             from (select count(*) filter (where {}) as opened, count(tidemark_writer) as closed,
                          coalesce(sum(tidemark_writer), 0) as former_writers
                   from {} where tidemark_change is not null) as planned
             join pg_stat_xact_user_tables on relid = {}::regclass
             where (n_tup_ins, n_tup_upd, n_tup_del) = (opened, closed, 0)",
            opens_version(table),
            plan.verdicts,
            literal(&table.relation.to_string()),
        );
        let found = table.session.query(&sql)?;
        if found.rows.is_empty() {
            return Ok(None);
        }
        let [opened, closed, former_writers, writer] = [0, 1, 2, 3].map(|at| found.parse::<i128>(0, at));
        let writers = self.writers - former_writers? + (opened? + closed?) * writer?;
        Ok(Some(Self { versions: self.versions + found.parse::<u64>(0, 0)?, writers }))
    }
}

/// An estimate, or 0 where row security could hide versions from another connection.
fn readable_versions(table: &Table) -> Result<u64> {
    let sql = "select case when relrowsecurity then 0 else reltuples::bigint end from pg_class where oid = to_regclass($1)";
    let (versions,): (i64,) = table.session.fetch_one(sql, args![table.relation.to_string()])?;
    Ok(versions.try_into().unwrap_or(0))
}
