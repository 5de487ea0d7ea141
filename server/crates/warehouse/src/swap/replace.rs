//! Puts a newly built relation in the place of an old one.

use std::collections::HashSet;

use itertools::Itertools;
use sqlx::postgres::types::Oid;
use tidemark_diagnostic::{Diagnostic, Result};

use super::dependents::{Stack, Survey, View, survey};
use super::locks::is_interruption;
use super::{Swap, explain_dependents, retired};
use crate::{Ident, Relation, RelationKind, args, sqlstate};

/// What `create or replace view` answers when a column would change its name or type.
const INVALID_TABLE_DEFINITION: &str = "42P16";

const FOREIGN_KEYS: &str = "
    select n.nspname::text, c.relname::text, k.conname::text, pg_get_constraintdef(k.oid)
    from pg_constraint k join pg_class c on c.oid = k.conrelid join pg_namespace n on n.oid = c.relnamespace
    where k.confrelid = to_regclass($1) and k.conrelid <> k.confrelid and k.conparentid = 0";

/// The indexes, partitions and constraints named after the staged relation $2, which is now $1.
const NAMESAKES: &str = "
    select format('alter table %s rename', oid::regclass), relname::text from pg_class
    where relname > ($2 || '_')::name and relname < ($2 || '`')::name
    union all
    select format('alter table %s rename constraint %I', conrelid::regclass, conname), conname::text
    from pg_constraint
    where conrelid = to_regclass($1) and contype in ('c', 'f', 'n') and starts_with(conname::text, $2)";

struct Exchange<'a> {
    target: &'a Relation,
    staged: &'a Relation,
    retired: Relation,
    survey: &'a Survey,
}

impl Exchange<'_> {
    /// The views' owners may go on reading; other grants start afresh with the new relation.
    fn renames(&self, views: &[View]) -> String {
        let Self { target, staged, retired, .. } = self;
        let owners = views.iter().filter(|view| view.is_direct() && view.owner_reads).map(|view| &view.owner);
        let grants = owners.unique().map(|owner| format!("grant select on {target} to {owner};")).join("");
        format!(
            "alter table {target} rename to {}; alter table {staged} rename to {}; {grants}",
            retired.name, target.name
        )
    }

    fn drop_old(&self) -> String {
        if !retired::is_retired(&self.retired) {
            return String::new();
        }
        format!("drop {} {}", self.survey.kind.keyword(), self.retired)
    }
}

impl Swap<'_> {
    /// The old relation becomes `retired`. It is kept unless that is a retired relation's name.
    pub(super) fn exchange(&self, target: &Relation, staged: &Relation, retired: Relation) -> Result<()> {
        let Some(survey) = survey(self.session, target)? else {
            self.session.batch(&format!("alter table {staged} rename to {}", target.name))?;
            return self.rename_namesakes(target, staged);
        };
        let exchange = Exchange { target, staged, retired, survey: &survey };
        match self.patiently(target, &survey.peers, || self.exchange_locked(&exchange)) {
            Ok(()) => self.sweep(&survey),
            Err(error) if is_immovable(&error) && self.overwrite(&exchange)? => self.sweep(&survey),
            Err(error) if error.has_code(sqlstate::INSUFFICIENT_PRIVILEGE) => Err(error
                .context(format!("{} cannot change its columns under another role's view", target.label()))
                .hint("make the profile's role a member of the role that owns the view, or drop the view")),
            Err(error) => Err(explain_dependents(error, target)),
        }
    }

    fn exchange_locked(&self, exchange: &Exchange) -> Result<()> {
        let Exchange { target, staged, survey, .. } = exchange;
        self.session.batch(&survey.lock)?;
        let keys = if survey.has_referrers { self.drop_foreign_keys(target)? } else { Vec::new() };
        if !self.exchange_and_repoint(exchange)? {
            self.exchange_and_restack(exchange)?;
        }
        self.rename_namesakes(target, staged)?;
        keys.iter().try_for_each(|key| self.restore_foreign_key(target, key))
    }

    /// The usual case, in one round trip: every view on the relation keeps its columns.
    fn exchange_and_repoint(&self, exchange: &Exchange) -> Result<bool> {
        let views = View::on(self.session, exchange.target, 1, None)?;
        if views.iter().any(|view| view.is_materialized) {
            return Ok(false);
        }
        let repoints = views.iter().map(|view| view.repoint() + ";\n").join("");
        let sql = format!("{}\n{repoints}{}", exchange.renames(&views), exchange.drop_old());
        match self.session.transaction(|| self.session.batch(&sql)) {
            Err(error) if is_interruption(&error) => Err(error),
            outcome => Ok(outcome.is_ok()),
        }
    }

    fn exchange_and_restack(&self, exchange: &Exchange) -> Result<()> {
        let Exchange { target, retired, .. } = exchange;
        let stack = Stack::save(self.session, target, retired, None)?;
        self.session.batch(&exchange.renames(&stack.views))?;
        let (mut remade, mut behind) = (HashSet::new(), HashSet::new());
        for view in stack.views.iter().filter(|view| view.is_direct()) {
            if view.is_materialized {
                remade.insert(view.oid);
                continue;
            }
            match self.session.transaction(|| self.session.batch(&view.repoint())) {
                Ok(_) => false,
                Err(error) if is_interruption(&error) => return Err(error),
                Err(error) if !error.has_code(INVALID_TABLE_DEFINITION) && self.owns(&view.relation()) => {
                    behind.insert(view.oid)
                }
                Err(_) => remade.insert(view.oid),
            };
        }
        let is_taken_down = |view: &View, behind: &HashSet<Oid>| {
            view.roots.iter().any(|root| remade.contains(root) && !behind.contains(root))
        };
        self.restack(target, &stack, &mut behind, is_taken_down, |_| Ok(()))?;
        if behind.is_empty() {
            return self.session.batch(&exchange.drop_old()).map(drop);
        }
        self.report_behind(target, &stack, &behind);
        self.rename_parts_away(retired)
    }

    /// Keeps the old relation and gives it the new one's rows or query, for dependents that cannot be
    /// moved, such as another role's view or a function. False when the columns do not allow it.
    fn overwrite(&self, exchange: &Exchange) -> Result<bool> {
        let Exchange { target, staged, survey, .. } = exchange;
        let shape = |relation| -> Result<Vec<_>> {
            Ok(self
                .session
                .columns(relation)?
                .into_iter()
                .map(|column| (column.name, column.data_type))
                .collect())
        };
        let (old, new) = (shape(target)?, shape(staged)?);
        let Some(added) = new.strip_prefix(old.as_slice()) else { return Ok(false) };
        match (survey.kind, self.session.kind_of(staged)?) {
            // Deleting rows that a foreign key refers to could cascade into another table.
            (RelationKind::Table, Some(RelationKind::Table)) if !survey.has_referrers => {
                self.check_sees_all_rows(target)?;
                if !added.is_empty() {
                    let mut additions = added.iter().map(|(name, kind)| format!("add column {name} {kind}"));
                    self.alter(target, &[], &additions.join(", "))?;
                }
                self.session.batch(&format!(
                    "delete from only {target}; insert into {target} table {staged}; drop table {staged}"
                ))?;
            }
            (RelationKind::View, Some(RelationKind::View)) => {
                let sql = "select rtrim(pg_get_viewdef(to_regclass($1)), ';')";
                let (query,): (String,) = self.session.fetch_one(sql, args![staged.to_string()])?;
                let sql = format!("create or replace view {target} as {query}; drop view {staged}");
                self.patiently(target, &survey.peers, || self.session.batch(&sql))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Rows that a policy hides would outlive a `delete`, and then be there twice.
    fn check_sees_all_rows(&self, target: &Relation) -> Result<()> {
        let sql = "select row_security_active($1::text)";
        if !self.session.fetch_one::<(bool,)>(sql, args![target.to_string()])?.0 {
            return Ok(());
        }
        Err(Diagnostic::new(format!("row security may hide old rows of {} from this role", target.label()))
            .note("other objects depend on the table, so it must be emptied and filled where it stands")
            .hint(
                "give the role `bypassrls`, or run `alter table … no force row level security` in a pre-hook",
            ))
    }

    fn rename_namesakes(&self, target: &Relation, staged: &Relation) -> Result<()> {
        let start = staged.name.as_str();
        let found: Vec<(String, String)> = self.session.fetch(NAMESAKES, args![target.to_string(), start])?;
        for (rename, name) in found {
            let renamed = target.name.suffixed(name.strip_prefix(start).unwrap_or_default());
            // When something else has the name, the staged one serves as well.
            match self.session.transaction(|| self.session.batch(&format!("{rename} to {renamed}"))) {
                Err(error) if is_interruption(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn drop_foreign_keys(&self, target: &Relation) -> Result<Vec<ForeignKey>> {
        let found: Vec<(String, String, String, String)> =
            self.session.fetch(FOREIGN_KEYS, args![target.to_string()])?;
        let drop_key = |(schema, table, name, definition): (String, String, String, String)| {
            let key = ForeignKey { table: Relation::new(schema, table), name: Ident::new(name), definition };
            self.session
                .batch(&format!("alter table {} drop constraint {}", key.table, key.name))
                .map(|_| key)
        };
        found.into_iter().map(drop_key).collect()
    }

    fn restore_foreign_key(&self, target: &Relation, key: &ForeignKey) -> Result<()> {
        let ForeignKey { table, name, definition } = key;
        let sql = format!("alter table {table} add constraint {name} {definition}");
        let Err(error) = self.session.transaction(|| self.session.batch(&sql)) else { return Ok(()) };
        let problem =
            format!("the foreign key {name} of {} does not fit the new {}", table.label(), target.label());
        if is_interruption(&error) {
            Err(error)
        } else if self.owns(table) {
            (self.warn)(&format!("{problem}, and is gone until {} is rebuilt", table.label()));
            Ok(())
        } else {
            Err(error
                .context(problem)
                .hint("nothing was changed: drop the key, or keep the rows it refers to"))
        }
    }
}

struct ForeignKey {
    table: Relation,
    name: Ident,
    definition: String,
}

fn is_immovable(error: &Diagnostic) -> bool {
    [sqlstate::INSUFFICIENT_PRIVILEGE, sqlstate::DEPENDENT_OBJECTS_EXIST, sqlstate::FEATURE_NOT_SUPPORTED]
        .iter()
        .any(|code| error.has_code(code))
}
