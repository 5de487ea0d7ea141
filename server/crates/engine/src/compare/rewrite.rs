//! Replaces the rows of some keys and touches no others. A repair and its undoing both come here.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Column, Ident, Relation, args, widen};

use super::examine::temporary;
use crate::Job;

/// How the rows that a repair concerns are told apart, kept so that it can be undone.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    /// The parts of the key, as SQL on the table's columns.
    pub key: Vec<String>,
    /// The part of the table that was compared.
    pub condition: String,
}

/// The select list of a table of keys. Inside an array NULL equals NULL, and a join can still be hashed.
pub(super) fn key_list(parts: &[String]) -> String {
    parts.iter().enumerate().map(|(at, part)| format!("array[{part}] as tidemark_k{at}")).join(", ")
}

fn key_names(parts: &[String]) -> String {
    (0..parts.len()).map(|at| format!("tidemark_k{at}")).join(", ")
}

/// The condition that a row's key is among those that `keys`, a `from` clause, holds.
pub(super) fn is_among(parts: &[String], keys: &str) -> String {
    let key = parts.iter().map(|part| format!("array[{part}]")).join(", ");
    format!("({key}) in (select {} from {keys})", key_names(parts))
}

pub(super) struct Rewrite<'a> {
    pub job: &'a Job<'a>,
    pub identity: &'a Identity,
    /// The keys whose rows are replaced, made with [`key_list`].
    pub keys: &'a Relation,
}

impl Rewrite<'_> {
    /// A copy of the rows that the table has for the keys.
    pub fn current(&self) -> Result<Relation> {
        let (table, is_concerned) = (self.job.relation(), self.is_concerned(&self.keys.to_string()));
        temporary(&self.job.session, &format!("select * from {table} where {is_concerned}"))
    }

    fn is_concerned(&self, keys: &str) -> String {
        format!("{} and {}", self.identity.condition, is_among(&self.identity.key, keys))
    }

    /// Widens the table for `incoming`, and returns those rows with the table's columns and types.
    pub fn fitted(&self, incoming: &Relation) -> Result<Relation> {
        let (session, table) = (&self.job.session, self.job.relation());
        let (stored, offered) = (session.columns(&table)?, session.columns(incoming)?);
        let (mut list, mut widened) = (Vec::new(), Vec::new());
        for old in &stored {
            let Some(new) = offered.iter().find(|new| new.name == old.name) else { continue };
            let mut wanted = old.data_type.clone();
            let common = widen::common_type(&old.data_type, &new.data_type);
            if common.as_ref() != Some(&wanted) && !session.values_fit(incoming, new, &wanted)? {
                wanted = common.ok_or_else(|| {
                    Diagnostic::new(format!(
                        "{} is {} in the table, which cannot hold the model's {}",
                        old.name, old.data_type, new.data_type
                    ))
                    .hint("rebuild the table with `--full-refresh`")
                })?;
                widened.push((old, wanted.clone()));
            }
            list.push(format!(
                "{} as {}",
                widen::cast(&old.name.to_string(), &new.data_type, &wanted),
                old.name
            ));
        }
        if !widened.is_empty() {
            self.job.swap()?.retype(&table, &widened)?;
        }
        temporary(session, &format!("select {} from {incoming}", list.join(", ")))
    }

    /// Puts `incoming` in the place of `replaced`. A key that was stored keeps its values in the columns
    /// that `incoming` lacks or that `is_kept` names.
    pub fn apply(
        &self,
        replaced: &Relation,
        incoming: &Relation,
        is_kept: &dyn Fn(&Ident) -> bool,
    ) -> Result<()> {
        let (session, table, key) = (&self.job.session, self.job.relation(), &self.identity.key);
        let layout = Layout::of(session, &table)?;
        layout.add_partitions(session, &table, incoming)?;
        let (list, names) = (key_list(key), key_names(key));
        let plan = temporary(
            session,
            &format!(
                "select {names}, sum(is_old) as stored, sum(is_old) = 1 and count(*) = 2 and {} as is_update
                 from (select {list}, 1 as is_old from {replaced} union all select {list}, 0 from {incoming}) as both_sides
                 group by {names}",
                // An update spares foreign keys and triggers a delete, but cannot move a row between shards.
                layout.dialect().join_column().is_none()
            ),
        )?;
        let offered = session.columns(incoming)?;
        let is_offered = |name: &Ident| offered.iter().any(|column: &Column| column.name == *name);
        let sql = "select attname::text, attidentity = 'a' from pg_attribute
                   where attrelid = to_regclass($1) and attnum > 0 and not attisdropped and attgenerated = '' order by attnum";
        let writable: Vec<(String, bool)> = session.fetch(sql, args![table.to_string()])?;
        let writable =
            writable.into_iter().map(|(name, is_fixed)| (Ident::new(name), is_fixed)).collect_vec();
        let all = writable.iter().map(|(name, _)| name).collect_vec();
        let is_written = |name: &Ident| is_offered(name) && !is_kept(name);
        let of_plan = |condition: &str| format!("{plan} where {condition}");

        let updated = writable
            .iter()
            .filter(|(name, is_fixed)| is_written(name) && !is_fixed)
            .map(|(name, _)| name)
            .collect_vec();
        let mut statements = vec!["set local enable_nestloop = off".to_owned()];
        if !updated.is_empty() && layout.dialect().join_column().is_none() {
            let numbered = || updated.iter().enumerate();
            statements.push(format!(
                "update {table} set {} from (select {list}, {} from {incoming} where {}) as incoming where {} and {}",
                numbered().map(|(at, name)| format!("{name} = tidemark_v{at}")).join(", "),
                numbered().map(|(at, name)| format!("{name} as tidemark_v{at}")).join(", "),
                is_among(key, &of_plan("is_update")),
                self.identity.condition,
                key.iter().enumerate().map(|(at, part)| format!("array[{part}] = tidemark_k{at}")).join(" and "),
            ));
        }
        let is_any = |condition| -> Result<bool> {
            Ok(session.query(&format!("select exists (select from {})", of_plan(condition)))?.is_true(0, 0))
        };
        if is_any("stored > 0 and not is_update")? {
            statements
                .push(format!("delete from {table} where {}", self.is_concerned(&of_plan("not is_update"))));
            let keyed = |rows: &Relation| format!("select {list}, * from {rows}");
            statements.push(format!(
                "insert into {table} ({}) overriding system value select {}
                 from ({} where {}) as new
                 join (select distinct on ({names}) * from ({}) as keyed) as old using ({names})",
                all.iter().join(", "),
                all.iter()
                    .map(|name| format!("{}.{name}", if is_written(name) { "new" } else { "old" }))
                    .join(", "),
                keyed(incoming),
                is_among(key, &of_plan("stored > 0 and not is_update")),
                keyed(replaced),
            ));
        }
        let inserted = all.iter().filter(|name| is_offered(name)).join(", ");
        statements.push(format!(
            "insert into {table} ({inserted}) overriding system value select {inserted} from {incoming} where {}",
            is_among(key, &of_plan("stored = 0"))
        ));
        session.batch(&statements.join(";\n")).map(drop)
    }
}
