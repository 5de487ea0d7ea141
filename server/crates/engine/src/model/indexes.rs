//! The `indexes` config, and the indexes that Tidemark adds to it.

use itertools::Itertools;
use md5::{Digest, Md5};
use tidemark_diagnostic::Result;
use tidemark_project::Index;
use tidemark_warehouse::{Ident, Relation, Session, args};

use super::incremental::key_parts;
use super::{column_named, overrides};
use crate::Job;

const EXISTING: &str = "
    select c.relname::text, i.indisunique, a.amname::text,
           array(select pg_get_indexdef(c.oid, n, true) from generate_series(1, i.indnkeyatts) n order by n)
    from pg_index i join pg_class c on c.oid = i.indexrelid join pg_am a on a.oid = c.relam
    where i.indrelid = to_regclass($1) and i.indisvalid and i.indpred is null";

/// A valid index over all of a relation's rows.
pub(crate) struct Existing {
    pub name: Ident,
    pub index: Index,
}

impl Existing {
    pub fn on(session: &Session, relation: &Relation) -> Result<Vec<Self>> {
        let found: Vec<(String, bool, String, Vec<String>)> =
            session.fetch(EXISTING, args![relation.to_string()])?;
        let existing = |(name, unique, method, columns): (String, _, _, _)| Self {
            name: Ident::new(name),
            index: Index { columns, unique, method: Some(method) },
        };
        Ok(found.into_iter().map(existing).collect())
    }

    /// PostgreSQL respells expressions, so an index made here is also known by its name.
    pub(super) fn is(&self, wanted: &Index) -> bool {
        let ending = name_ending(wanted);
        ending == name_ending(&self.index) || self.name.as_str().ends_with(&ending)
    }

    pub fn starts_with(&self, column: &Ident) -> bool {
        self.index.columns.first().is_some_and(|first| Ident::from_sql(first) == *column)
    }
}

/// The configured indexes. A partitioned table that is merged into also gets one on its key, without
/// which finding a row that moved would read every partition.
pub(super) fn wanted(job: &Job<'_>) -> Result<Vec<Index>> {
    let (node, layout) = (job.node, job.layout()?);
    let mut indexes = node.config.indexes()?;
    let key = key_parts(node);
    let is_merged_into = node.config.materialized() == "incremental"
        && node.config.str("incremental_strategy") != Some("append");
    if let Some(by) = &layout.partitioning
        && let Some(names) = key.iter().map(|part| column_named(part)).collect::<Option<Vec<_>>>()
        && is_merged_into
        && !names.is_empty()
        && !names.contains(&by.column)
        && !indexes
            .iter()
            .filter_map(|index| column_named(index.columns.first()?))
            .any(|first| names.contains(&first))
    {
        indexes.push(Index { columns: key, unique: false, method: None });
    }
    Ok(indexes.into_iter().unique_by(name_ending).collect())
}

/// Gives a newly built relation the node's indexes.
pub(crate) fn create(job: &Job<'_>, relation: &Relation) -> Result<()> {
    add(job, relation, &wanted(job)?)
}

pub(super) fn add(job: &Job<'_>, relation: &Relation, indexes: &[Index]) -> Result<()> {
    if overrides::is_overridden(job, &["create_indexes", "get_create_index_sql"]) {
        return overrides::call(job, "create_indexes(relation)", relation, []).map(drop);
    }
    for index in indexes {
        let (name, columns) = (relation.name.suffixed(&name_ending(index)), index.columns.join(", "));
        let unique = if index.unique { "unique " } else { "" };
        let sql = format!("create {unique}index {name} on {relation} using {} ({columns})", method(index));
        job.session.batch(&sql).map_err(|error| error.note(format!("in the index on ({columns})")))?;
    }
    Ok(())
}

/// Gives `relation` an index on its key, and returns whether it could. It only saves time, so a role
/// that may not add it, a key that cannot be indexed or a table that others are writing goes without.
pub(crate) fn add_for_key(session: &Session, relation: &Relation, columns: &str) -> bool {
    let name = key_name(relation);
    let sql = format!(
        "lock {relation} in share mode nowait; create index {name} on {relation} ({columns}); analyze {relation}"
    );
    session.attempt(|| session.batch(&sql)).is_ok()
}

pub(crate) fn key_name(relation: &Relation) -> Ident {
    relation.name.suffixed("__key")
}

fn method(index: &Index) -> Ident {
    Ident::from_sql(index.method.as_deref().unwrap_or("btree"))
}

fn name_ending(index: &Index) -> String {
    let columns = index.columns.iter().map(|column| Ident::from_sql(column)).join(",");
    let digest = Md5::digest(format!("{} {} {columns}", index.unique, method(index)));
    format!("_{}_idx", hex::encode(digest.iter().take(3).copied().collect_vec()))
}
