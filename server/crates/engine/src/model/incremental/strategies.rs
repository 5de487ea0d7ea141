//! The statements that write a staged batch to its table.

use itertools::Itertools;
use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::dialect::Batch;
use tidemark_warehouse::{Column, Ident, Relation};

use super::locate::Located;
use super::matching::{INCOMING, Matching, STORED};
use super::{Loader, Strategy, key_index};
use crate::model::{column_named, overrides};

const CARDINALITY_VIOLATION: &str = "21000";

impl Loader<'_> {
    pub(super) fn write(&self, batch: &Batch, columns: &[Column]) -> Result<u64> {
        let Self { job, settings, table, layout, .. } = self;
        let (session, source) = (&job.session, &batch.relation);
        let names = columns.iter().map(|column| column.name.clone()).collect_vec();
        if settings.merges() {
            settings.check_merge_columns(&names)?;
        }
        let insert = self.insert(source, &names);
        if settings.key.is_empty() || settings.strategy == Strategy::Append {
            return self.execute(&insert);
        }
        let mut matching = Matching::survey(session, settings, layout, source, columns)?;
        if batch.rows == 0 {
            return job.record_statement(&insert).map(|()| 0);
        }
        let analysed =
            settings.key.iter().filter_map(|part| column_named(part)).filter(|name| names.contains(name));
        session.allow_large_queries();
        session.glance_at(source, &analysed.collect_vec())?;
        let matches = matching.matches(source, settings.merges());
        matching.guard_null_key(session, table, &matches)?;
        // For a table whose matching rows can be read without a scan.
        let replace_sparingly = |matching: &Matching<'_>| {
            let written = self.write_in_place(batch, columns, &names, matching)?;
            written.map_or_else(|| self.replace(source, &names, matching), Ok)
        };
        if matching.can_use_index() && key_index::ensure(job, settings, table, source, layout)? {
            return session.by_probing(|| replace_sparingly(&matching));
        }
        let Some(located) =
            Located::find(session, table, batch, &matching.filled_columns(columns), &matches)?
        else {
            return self.replace(source, &names, &matching);
        };
        matching.limit(located.condition());
        located.writing(session, || replace_sparingly(&matching))
    }

    /// Writes the batch over the stored rows that it matches.
    fn replace(&self, source: &Relation, names: &[Ident], matching: &Matching<'_>) -> Result<u64> {
        if !self.settings.merges() {
            let (table, matches, insert) = (&self.table, matching.is_in(source), self.insert(source, names));
            return self.execute(&format!("delete from {table} as {STORED}\nwhere {matches};\n{insert}"));
        }
        let merged = if self.layout.dialect().merges_freely() {
            self.merge(source, names, &matching.joins(), None)
        } else {
            self.update_and_insert(source, names, &matching.joins())
        };
        merged.map_err(|error| {
            if error.has_code(CARDINALITY_VIOLATION) { self.explain_duplicates(source, error) } else { error }
        })
    }

    fn execute(&self, statement: &str) -> Result<u64> {
        self.job.record_statement(statement)?;
        self.job.session.execute(statement)
    }

    fn insert(&self, source: &Relation, names: &[Ident]) -> String {
        let names = names.iter().join(", ");
        format!("insert into {} ({names})\nselect {names} from {source}", self.table)
    }

    /// `None` when a match changes no column.
    fn assignments(&self, names: &[Ident]) -> Option<String> {
        let fixed = self.layout.dialect().join_column();
        let updated = names.iter().filter(|name| self.settings.updates(name) && Some(*name) != fixed);
        Some(updated.map(|name| format!("{name} = {INCOMING}.{name}")).join(", "))
            .filter(|list| !list.is_empty())
    }

    /// Updates the stored rows that `joins` matches, or only those of them that are `stale`.
    pub(super) fn merge(
        &self,
        source: &Relation,
        names: &[Ident],
        joins: &str,
        stale: Option<&str>,
    ) -> Result<u64> {
        let only = stale.map_or_default(|stale| format!(" and {stale}"));
        let on_match =
            self.assignments(names).map_or("do nothing".into(), |list| format!("update set {list}"));
        let values = names.iter().map(|name| format!("{INCOMING}.{name}")).join(", ");
        // The savepoint leaves the batch there to be asked for its duplicates.
        self.job.session.transaction(|| {
            self.execute(&format!(
                "merge into {} as {STORED}\nusing {source} as {INCOMING}\non {joins}\n\
                 when matched{only} then {on_match}\nwhen not matched then insert ({}) values ({values})",
                self.table,
                names.iter().join(", "),
            ))
        })
    }

    /// A merge in separate statements. The new rows are set aside first, since the update may change
    /// what the predicates match.
    fn update_and_insert(&self, source: &Relation, names: &[Ident], joins: &str) -> Result<u64> {
        let (session, table) = (&self.job.session, &self.table);
        let is_stored = format!("exists (select from {table} as {STORED} where {joins})");
        let key = self.settings.key.join(", ");
        let repeated = format!(
            "select 1 from {source} as {INCOMING} where {is_stored} group by {key} having count(*) > 1 limit 1"
        );
        if session.execute(&repeated)? > 0 {
            return Err(Diagnostic::new("a merge cannot change a row twice").code(CARDINALITY_VIOLATION));
        }
        let new = format!("select * from {source} as {INCOMING} where not {is_stored}");
        let new = self.layout.stage(session, table, &new, &[])?;
        let updated = self.assignments(names).map_or(Ok(0), |list| {
            self.execute(&format!(
                "update {table} as {STORED} set {list}\nfrom {source} as {INCOMING}\nwhere {joins}"
            ))
        })?;
        let inserted = session.execute(&self.insert(&new.relation, names))?;
        new.discard(session);
        Ok(updated + inserted)
    }

    fn explain_duplicates(&self, source: &Relation, error: Diagnostic) -> Diagnostic {
        let key = self.settings.key.join(", ");
        let sql =
            format!("select {key} from {source} group by {key} having count(*) > 1 order by {key} limit 3");
        let Some(found) = self.job.session.query(&sql).ok().filter(|found| !found.rows.is_empty()) else {
            return error;
        };
        let shown = |row: &Vec<Option<String>>| {
            format!("({})", row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).join(", "))
        };
        Diagnostic::new(format!(
            "several new rows have the same unique_key ({key}), so a merge cannot choose one"
        ))
        .code(CARDINALITY_VIOLATION)
        .note(format!("for example {}", found.rows.iter().map(shown).join(", ")))
        .hint("keep one row for each key in the model, or use `delete+insert`, which keeps them all")
    }

    pub(super) fn write_by_macro(&self, name: &str, batch: &Relation, columns: &[Column]) -> Result<u64> {
        let config = &self.job.node.config;
        let call = format!(
            "{name}({{'target_relation': relation, 'unique_key': key, 'incremental_predicates': predicates, \
             'temp_relation': api.Relation.create(schema=batch_schema, identifier=batch_name, type='table'), \
             'dest_columns': adapter.get_columns_in_relation(relation) | selectattr('name', 'in', written) | list}})"
        );
        let predicates = Some(&self.settings.predicates).filter(|list| !list.is_empty());
        let is_temporary = self.layout.dialect().stages_in_temporary_tables();
        let names = [
            ("key", json!(config.get("unique_key"))),
            ("predicates", json!(predicates)),
            ("batch_schema", json!((!is_temporary).then_some(batch.schema.as_str()))),
            ("batch_name", json!(batch.name.as_str())),
            ("written", columns.iter().map(|column| column.name.as_str()).collect()),
        ];
        self.job.session.batch(&format!("analyze {batch}"))?;
        self.execute(&overrides::call(self.job, &call, &self.table, names)?)
    }
}
