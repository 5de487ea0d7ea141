//! A snapshot's query, and what PostgreSQL's planner can tell us about it.

use std::sync::Arc;

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::{Column, Ident, Session};

use super::clock::RunTime;
use super::keys::version_id;
use super::settings::{Deletes, Key, Settings, Strategy};
use crate::Job;
use crate::model::column_named;
use crate::planner::{Estimate, proves_unique};

/// Plan nodes that cost no more when a query is read again or a range of keys at a time.
const SCANS: [&str; 9] = [
    "Seq Scan",
    "Index Scan",
    "Index Only Scan",
    "Bitmap Heap Scan",
    "Bitmap Index Scan",
    "Subquery Scan",
    "Append",
    "Gather",
    "Result",
];

pub(super) struct Source {
    sql: Arc<str>,
    pub columns: Vec<Column>,
}

impl Source {
    pub fn of(job: &Job<'_>, settings: &Settings) -> Result<Self> {
        let sql = job.compile()?;
        let source = Self { columns: job.session.describe(&sql)?, sql };
        let is_reserved = |name: &Ident| match name {
            _ if *name == settings.meta.is_deleted => settings.deletes == Deletes::NewRecord,
            _ => settings.meta.contains(name),
        };
        if let Some(clash) = source.columns.iter().find(|column| is_reserved(&column.name)) {
            return Err(Diagnostic::new(format!(
                "the query has a column {}, which the snapshot adds itself",
                clash.name
            ))
            .hint("rename it in the query, or set `snapshot_meta_column_names`"));
        }
        for key in settings.keys.iter().filter(|key| key.expression.is_none()) {
            source.column(&key.name, "unique_key")?;
        }
        Ok(source)
    }

    pub fn subquery(&self) -> String {
        format!("(\n{}\n)", self.sql)
    }

    fn column(&self, name: &Ident, setting: &str) -> Result<&Column> {
        self.columns.iter().find(|column| column.name == *name).ok_or_else(|| {
            let known = self.columns.iter().map(|column| column.name.as_str());
            Diagnostic::new(format!(
                "`{setting}` names {name}, which is not a column of the snapshot's query"
            ))
            .hint(format!("its columns are {}", known.clone().join(", ")))
            .suggest(name.as_str(), known)
        })
    }

    /// The columns that a setting lists, by their exact names or as SQL would read them.
    pub fn listed(&self, written: &[String], setting: &str) -> Result<Vec<Ident>> {
        let resolve = |written: &String| {
            let uncast = written.split("::").next().unwrap_or(written);
            let as_sql = column_named(uncast).and_then(|name| self.column(&name, setting).ok());
            as_sql
                .map_or_else(|| self.column(&Ident::new(written.trim()), setting), Ok)
                .map(|found| found.name.clone())
        };
        written.iter().map(resolve).collect()
    }

    /// The query whose result is the table after a first run, in dbt's layout.
    pub fn first_versions(&self, settings: &Settings, time: &RunTime) -> String {
        let stamp =
            settings.updated_at.as_ref().map_or_else(|| time.default_stamp(), |own| format!("({own}\n)"));
        let id = match &settings.strategy {
            Strategy::Custom { scd_id, .. } => scd_id.clone(),
            _ => version_id(settings.keys.iter().map(Key::sql).chain([stamp.clone()])),
        };
        let (meta, open) = (&settings.meta, settings.valid_to_current.as_deref().unwrap_or("null"));
        let flag = match settings.deletes {
            Deletes::NewRecord => format!(",\n    'False'::text as {}", meta.is_deleted),
            _ => String::new(),
        };
        format!(
            "select *,\n    {id} as {},\n    {stamp} as {},\n    {stamp} as {},\n    \
             coalesce(nullif({stamp}, {stamp}), {open}) as {}{flag}\nfrom {} as source_data",
            meta.id,
            meta.updated_at,
            meta.valid_from,
            meta.valid_to,
            self.subquery()
        )
    }

    /// Whether the query is cheap to read again, and gives the same rows when it is. A CTE that calls a
    /// volatile function is not inlined, and so shows in the plan.
    pub fn is_plain_scan(&self, session: &Session) -> Result<bool> {
        let query = format!("with tidemark_source as {} select * from tidemark_source", self.subquery());
        Ok(Estimate::of(session, &query)?.steps.iter().all(|step| SCANS.contains(&step.as_str())))
    }

    /// Whether it is certain that no key without a NULL is repeated.
    pub fn has_unique_keys(&self, session: &Session, settings: &Settings) -> bool {
        let keyed = format!("select *{} from {} as source_data", settings.key_expressions(), self.subquery());
        proves_unique(session, &keyed, &settings.keys.iter().map(|key| key.name.to_string()).collect_vec())
    }
}
