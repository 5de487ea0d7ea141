//! Puts a file's rows in the place of a seed's table.

use itertools::Itertools;
use sqlx::FromRow;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Node;
use tidemark_report::run::Level;
use tidemark_sheet::Table;
use tidemark_warehouse::{Ident, Relation, Session, args};

use super::{cells, copy, file};
use crate::{Job, model};

/// What people have added to the present table. dbt keeps it all, since it only empties the table.
#[derive(FromRow)]
struct Present {
    is_table: bool,
    /// Statements that repeat its grants.
    grants: Vec<String>,
    has_indexes: bool,
    /// Triggers, row security, publications or grants on columns.
    has_rules: bool,
    has_referrers: bool,
    /// By any publication, also one of all tables.
    is_published: bool,
    /// Whether a publication can say which row was deleted.
    has_identity: bool,
}

const PRESENT: &str = "
    select c.relkind in ('r', 'p') as is_table,
           array(select format('grant %s on %s to %s%s', privilege_type, $1::text,
                               case when grantee = 0 then 'public' else grantee::regrole::text end,
                               case when is_grantable then ' with grant option' end)
                 from aclexplode(c.relacl) where grantee <> c.relowner) as grants,
           c.relhasindex or c.relchecks > 0 as has_indexes,
           c.relrowsecurity
               or exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal)
               or exists (select from pg_publication_rel where prrelid = c.oid)
               or exists (select from pg_attribute where attrelid = c.oid and attacl is not null) as has_rules,
           exists (select from pg_constraint where confrelid = c.oid and conrelid <> c.oid) as has_referrers,
           exists (select from pg_publication_tables
                   where tablename = c.relname and quote_ident(schemaname)::regnamespace = c.relnamespace)
               as is_published,
           c.relreplident = 'f' or exists (
               select from pg_index where indrelid = c.oid
                 and (indisreplident or (indisprimary and c.relreplident = 'd'))) as has_identity
    from pg_class c where c.oid = to_regclass($1)";

pub(super) fn column_name(node: &Node, column: &tidemark_sheet::Column) -> Ident {
    let is_quoted = node.config.bool("quote_columns").unwrap_or(true);
    if is_quoted { Ident::new(&column.name) } else { Ident::from_sql(&column.name) }
}

/// The name and type of each column of a seed's table.
pub(super) struct Shape(pub Vec<(Ident, String)>);

impl Shape {
    pub fn of(session: &Session, node: &Node, sheet: &Table) -> Result<Self> {
        let lacks_values = |column: &tidemark_sheet::Column| column.filled == 0 && !column.declared;
        let present = if sheet.columns.iter().any(lacks_values) {
            session.columns(&crate::relation_of(node))?
        } else {
            Vec::new()
        };
        let columns = sheet.columns.iter().map(|column| {
            let name = column_name(node, column);
            // Without values there is nothing to say that a column's type has changed.
            let kept = present.iter().find(|old| old.name == name && lacks_values(column));
            (name, kept.map_or(&column.data_type, |old| &old.data_type).clone())
        });
        Ok(Self(columns.collect()))
    }

    pub fn definitions(&self) -> String {
        self.0.iter().map(|(name, data_type)| format!("{name} {data_type}")).join(", ")
    }

    fn matches(&self, session: &Session, table: &Relation) -> Result<bool> {
        let types = cells::canonical(session, self.0.iter().map(|(_, data_type)| data_type.as_str()))?;
        let present = session.columns(table)?;
        let wanted = self.0.iter().map(|(name, _)| name).zip(&types);
        Ok(present.iter().map(|column| (&column.name, &column.data_type)).eq(wanted))
    }
}

/// Call it inside [`Job::write`]. Returns the number of rows.
pub(super) fn load(job: &Job<'_>, sheet: &Table) -> Result<u64> {
    job.spare_snapshot()?;
    let session = &job.session;
    let loaded = if sheet.columns.iter().any(|column| column.declared) {
        // The transaction must outlive a refused cell, to look for the others.
        session.attempt(|| replace(job, sheet))
    } else {
        replace(job, sheet)
    };
    loaded.map_err(|error| {
        let refused = cells::is_refusal(&error).then(|| cells::refused(session, sheet).ok()).flatten();
        refused.and_then(|cells| file::bad_cells_error(&cells, &job.node.file.shown_path)).unwrap_or(error)
    })
}

fn replace(job: &Job<'_>, sheet: &Table) -> Result<u64> {
    let (session, target) = (&job.session, job.relation());
    let shape = Shape::of(session, job.node, sheet)?;
    let present =
        if job.full_refresh() { None } else { session.fetch_optional(PRESENT, args![target.to_string()])? };
    if let Some(present) = &present
        && stays(job, present, &shape)?
    {
        if present.is_published && !present.has_identity {
            job.swap()?.exclusively(&target, || session.batch(&format!("truncate {target}")))?;
        } else {
            // Unlike `truncate`, this neither holds readers up nor shows them an empty table.
            session.defer(format!("delete from {target}"));
        }
        return fill(job, &target, sheet);
    }
    let layout = job.layout()?;
    if layout.partitioning.is_some() {
        return Err(Diagnostic::new("a seed cannot be partitioned").hint("remove its `partition_by`"));
    }
    let rows = job.swap()?.replace(&target, |table| {
        layout.create(session, table, &shape.definitions())?;
        let rows = fill(job, table, sheet)?;
        model::indexes::create(job, table)?;
        Ok(rows)
    })?;
    present.into_iter().flat_map(|present| present.grants).for_each(|grant| session.defer(grant));
    job.record_statement(&format!(
        "create table {target} ({});\ncopy {target} from stdin;\n",
        shape.definitions()
    ))?;
    Ok(rows)
}

/// Whether the present table is kept and only its rows replaced, which is slower than making a new one.
fn stays(job: &Job<'_>, present: &Present, shape: &Shape) -> Result<bool> {
    let target = job.relation();
    let refusal = |reason: &str| {
        Diagnostic::new(format!("{} {reason}", target.label())).hint("replace it with `seed --full-refresh`")
    };
    if !present.is_table {
        return Err(refusal("is not a table"));
    }
    if !(present.has_indexes || present.has_rules || present.is_published) {
        return Ok(false);
    }
    // Deleting rows that a foreign key refers to could cascade into another table.
    if !present.has_referrers && shape.matches(&job.session, &target)? {
        return Ok(true);
    }
    if present.has_rules {
        return Err(refusal(
            "has triggers, row security, column grants or a publication, which a new table would lack",
        ));
    }
    if present.has_indexes && job.node.config.indexes()?.is_empty() {
        job.log(
            Level::Warn,
            &format!("{} is made anew, without the indexes and checks that were added to it", target.label()),
        );
    }
    Ok(false)
}

pub(super) fn fill(job: &Job<'_>, table: &Relation, sheet: &Table) -> Result<u64> {
    const REPORTED_EVERY: u64 = 100_000;
    if job.options().empty {
        return Ok(0);
    }
    let mut done = 0;
    copy::rows(&job.session, table, sheet, || {
        done += 1;
        if done % REPORTED_EVERY == 0 && done < sheet.row_count {
            job.progress("loading rows", Some((done, sheet.row_count)));
        }
    })
}
