//! Enforced contracts: the declared columns, types and constraints.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Column, Constraint, ConstraintKind};
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::swap::scratch_name;
use tidemark_warehouse::{Field, Ident, Relation, args};

use crate::{Job, column_name, relation_named};

/// Oids of the types that a contract does not tell apart, as in dbt: integers up to four bytes, floats,
/// strings, and arrays of each.
const ALIKE: [&[u32]; 6] = [
    &[21, 23],
    &[700, 701],
    &[18, 19, 25, 1042, 1043],
    &[1005, 1007],
    &[1021, 1022],
    &[1002, 1003, 1009, 1014, 1015],
];

pub(super) struct Contract<'a> {
    job: &'a Job<'a>,
    columns: Vec<(Ident, &'a str)>,
    /// An index's name must be unique in its schema, so a constraint that has one bears a stand-in until
    /// the old table is gone.
    stand_in: Ident,
}

/// Does nothing unless the contract is enforced.
pub(super) fn check(job: &Job<'_>, sql: &str) -> Result<()> {
    Contract::of(job)?.map_or(Ok(()), |contract| contract.check(sql))
}

impl<'a> Contract<'a> {
    pub fn of(job: &'a Job<'a>) -> Result<Option<Self>> {
        let settings = job.node.config.contract();
        if !settings.enforced {
            return Ok(None);
        }
        let declared = |column: &'a Column| match column.data_type.as_deref() {
            Some(kind) if settings.alias_types && kind.eq_ignore_ascii_case("string") => {
                Ok((column_name(column), "text"))
            }
            Some(kind) => Ok((column_name(column), kind)),
            None => {
                Err(Diagnostic::new(format!("the contract gives no type for the column `{}`", column.name))
                    .hint("add its `data_type`"))
            }
        };
        let columns: Vec<_> = job.node.columns.iter().map(declared).try_collect()?;
        if columns.is_empty() {
            return Err(Diagnostic::new("the contract is enforced, but declares no columns")
                .hint("list every column, with its `data_type`, under `columns`"));
        }
        Ok(Some(Self { job, columns, stand_in: scratch_name(&job.relation(), "key").name }))
    }

    /// A query with the declared columns and no rows.
    pub fn shape(&self) -> String {
        let columns = self.columns.iter().map(|(name, kind)| format!("cast(null as {kind}) as {name}"));
        format!("select {} where false", columns.format(", "))
    }

    pub fn check(&self, sql: &str) -> Result<()> {
        let session = &self.job.session;
        let declared =
            session.fields(&self.shape()).map_err(|error| error.note("in the contract's `data_type`s"))?;
        let selected = session.fields(&format!("select * from (\n{sql}\n) as model"))?;
        let mut breaches = Vec::new();
        for Field { name, type_oid } in &selected {
            match declared.iter().find(|field| field.name == *name) {
                None => breaches.push(format!("`{name}` is in the SQL but not in the contract")),
                Some(field) if !are_alike(field.type_oid, *type_oid) => {
                    let sql = "select format_type($1::oid, null), format_type($2::oid, null)";
                    let (is, should_be): (String, String) =
                        session.fetch_one(sql, args![i64::from(*type_oid), i64::from(field.type_oid)])?;
                    breaches.push(format!("`{name}` is {is} in the SQL but {should_be} in the contract"));
                }
                Some(_) => {}
            }
        }
        let missing = declared.iter().filter(|field| selected.iter().all(|has| has.name != field.name));
        breaches
            .extend(missing.map(|field| format!("`{}` is in the contract but not in the SQL", field.name)));
        if breaches.is_empty() {
            return Ok(());
        }
        let error = Diagnostic::new("the model's SQL breaks its enforced contract")
            .hint("make the names and data types in the SQL and in the contract agree");
        Err(breaches.into_iter().fold(error, Diagnostic::note))
    }

    /// Creates `table` as declared, with the rows of `sql`, and returns their number.
    pub fn create(&self, layout: &Layout, table: &Relation, sql: &str) -> Result<u64> {
        self.check(sql)?;
        let (node, session) = (self.job.node, &self.job.session);
        let (mut elements, mut foreign_keys) = (Vec::new(), Vec::new());
        for ((name, kind), column) in self.columns.iter().zip(&node.columns) {
            let (foreign, inline): (Vec<_>, Vec<_>) = column.constraints.iter().partition(|c| is_foreign(c));
            let inline = inline.into_iter().filter_map(on_column).join(" ");
            elements.push(format!("{name} {kind} {inline}"));
            let references = foreign.into_iter().filter_map(|key| self.references(key, table));
            foreign_keys
                .extend(references.map(|references| format!("add foreign key ({name}) {references}")));
        }
        for (at, constraint) in node.constraints().iter().enumerate() {
            let Some(body) = self.on_model(constraint, table) else { continue };
            let name = match &constraint.name {
                Some(_) if has_index(constraint) => format!("constraint {} ", self.stand_in_for(at)),
                Some(name) => format!("constraint {} ", Ident::from_sql(name)),
                None => String::new(),
            };
            if is_foreign(constraint) {
                foreign_keys.push(format!("add {name}{body}"));
            } else {
                elements.push(name + &body);
            }
        }
        layout.create(session, table, &elements.join(",\n"))?;
        let names = self.columns.iter().map(|(name, _)| name).join(", ");
        let rows = layout.fill(session, table, &format!("select {names} from (\n{sql}\n) as model"))?;
        // Checking the rows together is faster than one by one, and Citus needs the table placed first.
        for key in foreign_keys {
            session.batch(&format!("alter table {table} {key}"))?;
        }
        Ok(rows)
    }

    /// Gives constraints their own names, once the table is in its place.
    pub fn name_constraints(&self) -> Result<()> {
        let (target, session) = (self.job.relation(), &self.job.session);
        for (at, constraint) in self.job.node.constraints().iter().enumerate() {
            let Some(name) = constraint.name.as_deref().filter(|_| has_index(constraint)) else { continue };
            let stand_in = self.stand_in_for(at);
            let sql = "select from pg_constraint where conrelid = to_regclass($1) and conname = $2::name";
            // It is missing where the old table had to be kept, and only its rows were replaced.
            if session.execute_with(sql, args![target.to_string(), stand_in.as_str()])? > 0 {
                let name = Ident::from_sql(name);
                session.batch(&format!("alter table {target} rename constraint {stand_in} to {name}"))?;
            }
        }
        Ok(())
    }

    fn stand_in_for(&self, position: usize) -> Ident {
        self.stand_in.suffixed(&format!("_{position}"))
    }

    fn on_model(&self, constraint: &Constraint, table: &Relation) -> Option<String> {
        let (columns, expression) = (constraint.columns.join(", "), constraint.expression.as_deref());
        let options = expression.unwrap_or_default();
        Some(match constraint.kind {
            ConstraintKind::Check => format!("check ({})", expression?),
            ConstraintKind::Unique => format!("unique {options} ({columns})"),
            ConstraintKind::PrimaryKey => format!("primary key {options} ({columns})"),
            ConstraintKind::ForeignKey => {
                format!("foreign key ({columns}) {}", self.references(constraint, table)?)
            }
            ConstraintKind::Custom => expression?.to_owned(),
            ConstraintKind::NotNull => return None,
        })
    }

    /// A key to the model itself refers to the table being built.
    fn references(&self, key: &Constraint, table: &Relation) -> Option<String> {
        let Some(to) = key.to_relation.as_ref().map(relation_named) else {
            return Some(format!("references {}", key.expression.as_deref()?));
        };
        let to = if to == self.job.relation() { table } else { &to };
        Some(match key.to_columns.as_slice() {
            [] => format!("references {to}"),
            columns => format!("references {to} ({})", columns.join(", ")),
        })
    }
}

fn on_column(constraint: &Constraint) -> Option<String> {
    let expression = constraint.expression.as_deref();
    let options = expression.unwrap_or_default();
    Some(match constraint.kind {
        ConstraintKind::Check => format!("check ({})", expression?),
        ConstraintKind::NotNull => format!("not null {options}"),
        ConstraintKind::Unique => format!("unique {options}"),
        ConstraintKind::PrimaryKey => format!("primary key {options}"),
        ConstraintKind::Custom => expression?.to_owned(),
        ConstraintKind::ForeignKey => return None,
    })
}

fn is_foreign(constraint: &Constraint) -> bool {
    constraint.kind == ConstraintKind::ForeignKey
}

fn has_index(constraint: &Constraint) -> bool {
    !matches!(constraint.kind, ConstraintKind::Check | ConstraintKind::ForeignKey)
}

fn are_alike(a: u32, b: u32) -> bool {
    a == b || ALIKE.iter().any(|family| family.contains(&a) && family.contains(&b))
}
