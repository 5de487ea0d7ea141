//! Gives faulty versions dates and ids that keep the invariants.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::snapshot::{Mending, Slice};
use tidemark_warehouse::{Ident, Isolation, Relation, literal};

use super::integrity::{faults, remember};
use super::source::Source;
use super::table::Table;
use super::{findings, rows};
use crate::{Job, Stages};

/// What [`mend`] would do now.
pub fn preview_mend(job: &Job<'_>, slice: Slice) -> Result<Mending> {
    job.session.rehearse(Isolation::ReadCommitted, || {
        job.session.ready_to_change(&job.relation())?;
        Repair::plan(job, Table::require(job)?)?.describe(slice)
    })
}

/// With `token`, only if the table is still as that preview found it.
pub fn mend(job: &Job<'_>, token: Option<&str>) -> Result<Mending> {
    job.write_with(Stages::BARE, || {
        let table = Table::require(job)?;
        table.keep_writers_out()?;
        let repair = Repair::plan(job, table)?;
        let mending = repair.describe(Slice::default())?;
        if token.is_some_and(|token| token != mending.token) {
            return Err(
                Diagnostic::new("the history has changed since this preview").hint("preview it again")
            );
        }
        let backup = (!mending.findings.is_empty()).then(|| repair.apply()).transpose()?;
        job.session.batch(&format!("drop table {}; drop table {}", repair.keys, repair.versions))?;
        remember(job, &[]);
        Ok(Mending { backup: backup.as_ref().map(Relation::label), ..mending })
    })
}

struct Repair {
    table: Table,
    token: String,
    /// The faulty keys, with their faults.
    keys: Relation,
    /// All of their versions, each with its mended `tidemark_id`, `tidemark_from` and `tidemark_to`.
    versions: Relation,
}

impl Repair {
    fn plan(job: &Job<'_>, mut table: Table) -> Result<Self> {
        table.session.allow_large_queries();
        table.find_former_markers()?;
        let token = table.token()?;
        let keys = table
            .layout
            .stage(&table.session, &table.relation, &faults(&table), &table.settings.key_names())?
            .relation;
        let versions = Relation::temporary("tidemark_mended");
        let repair = Self { table, token, keys, versions };
        let stage = |stored: &str| {
            let (name, query) = (&repair.versions.name, repair.mended_versions(stored));
            job.session.batch(&format!("create temporary table {name} as {query}"))
        };
        // The source only breaks ties, so a history can be mended while its source cannot be read.
        let with_source = || stage(&repair.stored_beside_source(job)?);
        if job.session.attempt(with_source).is_err() {
            let stored =
                format!("select *, false as tidemark_is_current from ({}) as history", repair.stored()?);
            stage(&stored)?;
        }
        Ok(repair)
    }

    fn distinct_keys(&self) -> String {
        format!("(select distinct {} from {}) as faulty", self.table.settings.key_list(), self.keys)
    }

    /// The versions of the faulty keys.
    fn stored(&self) -> Result<String> {
        let equal = self.table.key_match_for(&self.keys)?.between("history", "faulty");
        let (versions, faulty) = (self.table.versions("true"), self.distinct_keys());
        Ok(format!("select history.* from {versions} as history join {faulty} on {equal}"))
    }

    /// Adds `tidemark_is_current`: whether the source has that very row today.
    fn stored_beside_source(&self, job: &Job<'_>) -> Result<String> {
        let source = Source::of(job, &self.table.settings)?;
        let is_shared = |name: &&Ident| source.columns.iter().any(|column| column.name == **name);
        let shared = self.table.values().map(|column| &column.name).filter(is_shared).join(", ");
        Ok(format!(
            "select history.*, tidemark_row is not null as tidemark_is_current from ({}) as history
             left join (select distinct md5(row({shared})::text) as tidemark_row from {} as source_data) as today
                 on tidemark_row = md5(row({shared})::text)",
            self.stored()?,
            source.subquery()
        ))
    }

    /// Versions are taken in order of their start, with the newest open one last. One that runs past
    /// the start of the next is cut there; one that starts no later than its forerunner starts where that
    /// ends. No value is lost: a version with no time left is kept with no length.
    fn mended_versions(&self, stored: &str) -> String {
        let table = &self.table;
        let (meta, keys, now) = (&table.settings.meta, table.settings.key_list(), &table.clock.now);
        let (id, from, to, is_open) =
            (&meta.id, meta.valid_from.to_string(), meta.valid_to.to_string(), table.is_open());
        let no_later_than_now =
            |time: &str| format!("case when {} then {now} else {time} end", table.clock.is_future(time));
        let (start, end) = (no_later_than_now(&from), no_later_than_now(&to));
        let whole_row = table.columns.iter().map(|column| &column.name).join(", ");
        format!(
            "with stored as (
                 select *, case when not {is_open} then {end} end as tidemark_end,
                     coalesce({start}, case when not {is_open} then {end} end, {now}) as tidemark_start,
                     row_number() over (partition by row({whole_row})::text) > 1 as tidemark_is_copy
                 from ({stored}) as history
             ), ranked as (
                 select *, {is_open} and row_number() over (
                     partition by {keys}, tidemark_is_copy
                     order by {is_open} desc, {from} desc nulls last, tidemark_is_current desc, row({whole_row})::text
                 ) = 1 as tidemark_stays_open
                 from stored
             ), placed as (
                 select *, row_number() over (
                     order by tidemark_stays_open, tidemark_start, {from}, {is_open} desc, {to}, row({whole_row})::text
                 ) as tidemark_place
                 from ranked
             ), cut as (
                 select *, case when tidemark_stays_open then null
                                when lead(tidemark_start) over in_order > tidemark_start
                                then greatest(tidemark_start, least(tidemark_end, lead(tidemark_start) over in_order))
                                else greatest(tidemark_start, tidemark_end) end as tidemark_cut
                 from placed window in_order as (partition by {keys}, tidemark_is_copy order by tidemark_place)
             )
             select *, greatest(tidemark_start, max(tidemark_cut) over earlier) as tidemark_from,
                 case when tidemark_stays_open then {to}
                      else greatest(tidemark_cut, max(tidemark_cut) over earlier) end as tidemark_to,
                 case when {id} is null or {starts_ahead}
                           or row_number() over (partition by {id}, tidemark_is_copy order by tidemark_place) > 1
                      then md5(concat_ws('|', {id}, tidemark_place, {salt})) else {id} end as tidemark_id
             from cut window earlier as (partition by {keys}, tidemark_is_copy order by tidemark_place
                                         rows between unbounded preceding and 1 preceding)",
            starts_ahead = table.clock.is_future(&from),
            salt = literal(&self.token),
        )
    }

    fn describe(&self, slice: Slice) -> Result<Mending> {
        let (table, meta) = (&self.table, &self.table.settings.meta);
        let (id, from, to) = (meta.id.to_string(), meta.valid_from.to_string(), meta.valid_to.to_string());
        let shown = |from: &str, to: &str, id: &str| {
            let values = table.values().map(|column| column.name.to_string());
            rows::pack([from.to_owned(), to.to_owned()].into_iter().chain(values).chain([id.to_owned()]))
        };
        let changes = format!(
            "select *, {} as tidemark_before, {} as tidemark_after,
                 case when tidemark_is_copy then 'deleted'
                      when ({from}, {to}, {id}) is distinct from (tidemark_from, tidemark_to, tidemark_id) then 'changed'
                 end as tidemark_change
             from {}",
            shown(&from, &to, &id),
            shown("tidemark_from", "tidemark_to", "tidemark_id"),
            self.versions
        );
        let times = [&meta.valid_from, &meta.valid_to].map(|name| name.as_str().to_owned());
        let columns =
            times.into_iter().chain(rows::names(table.values())).chain([meta.id.as_str().to_owned()]);
        Ok(Mending {
            findings: findings::collect(table, &format!("select * from {}", self.keys))?,
            changes: rows::read(
                table,
                &changes,
                columns.collect(),
                rows::count(&table.session, &changes)?,
                slice,
            )?,
            token: self.token.clone(),
            backup: None,
        })
    }

    /// Returns the table that keeps the faulty keys' versions as they were.
    fn apply(&self) -> Result<Relation> {
        let Self { table, versions, .. } = self;
        let (relation, meta) = (&table.relation, &table.settings.meta);
        let moment: String =
            table.session.query("select to_char(clock_timestamp(), 'YYYYMMDD_HH24MISS_MS')")?.parse(0, 0)?;
        let backup = relation.suffixed(&format!("__unmended_{moment}"));
        let names = table.columns.iter().map(|column| &column.name);
        let mended = names.clone().map(|name| match name {
            _ if *name == meta.id => "tidemark_id".to_owned(),
            _ if *name == meta.valid_from => "tidemark_from".to_owned(),
            _ if *name == meta.valid_to => "tidemark_to".to_owned(),
            _ => name.to_string(),
        });
        let (names, mended) = (names.format(", ").to_string(), mended.format(", "));
        let (matched, equal) = table.key_match_for(&self.keys)?.against_table(&self.distinct_keys(), "");
        table.session.batch(&format!(
            "create table {backup} as select {names} from {versions};
             delete from {relation} using {matched} where {equal};
             insert into {relation} ({names}) select {mended} from {versions} where not tidemark_is_copy"
        ))?;
        Ok(backup)
    }
}
