//! The relations that Tidemark has built.

use sqlx::FromRow;
use sqlx::types::chrono::{DateTime, Utc};
use tidemark_diagnostic::Result;
use tidemark_warehouse::{Relation, Session, args, literal};

use crate::Store;

/// One project on one target. Developers often share a target's name, but not its schema.
#[derive(Clone, Copy, Debug)]
pub struct Deployment<'a> {
    pub project: &'a str,
    pub target_name: &'a str,
    pub target_schema: &'a str,
}

/// What is known of a relation that is still the one Tidemark built.
#[derive(Clone, Debug, FromRow)]
pub struct Built {
    schema_name: String,
    name: String,
    pub project: String,
    pub unique_id: String,
    pub is_snapshot: bool,
    /// The node's checksum at an incremental model's last full build.
    pub full_build_checksum: Option<String>,
    /// The MD5 of the compiled SQL of that build.
    pub full_build_sql_hash: Option<String>,
    pub batches_complete_until: Option<DateTime<Utc>>,
}

impl Built {
    pub fn relation(&self) -> Relation {
        Relation::new(&self.schema_name, &self.name)
    }
}

const STILL_THERE: &str = "
    select r.* from tidemark.relations r
    join pg_class c on c.oid = r.relation_oid and c.relname = r.name::name
    join pg_namespace n on n.oid = c.relnamespace and n.nspname = r.schema_name::name";

impl Store {
    /// For a caller that has already seen [`Self::open`] succeed on this database. Costs no query.
    pub fn opened_before(session: &Session) -> Self {
        Self { session: session.clone() }
    }

    /// Notes that `relation`, if it exists, is the node's. What was known of an earlier relation of
    /// that name is forgotten. Like the other notes here, it travels with the transaction's next statement.
    pub fn note_built(&self, by: Deployment, relation: &Relation, unique_id: &str, is_snapshot: bool) {
        let texts = [
            relation.schema.as_str(),
            relation.name.as_str(),
            by.project,
            by.target_name,
            by.target_schema,
            unique_id,
        ];
        let (texts, name) = (texts.map(literal).join(", "), literal(&relation.to_string()));
        let kept = |column| {
            format!("{column} = case when r.relation_oid = excluded.relation_oid then r.{column} end")
        };
        let kept =
            ["full_build_checksum", "full_build_sql_hash", "batches_complete_until"].map(kept).join(", ");
        self.session().defer(format!(
            "insert into tidemark.relations as r
                 (schema_name, name, project, target_name, target_schema, unique_id, is_snapshot, relation_oid)
             select {texts}, {is_snapshot}, found from to_regclass({name}) as found where found is not null
             on conflict (schema_name, name) do update
             set project = excluded.project, target_name = excluded.target_name,
                 target_schema = excluded.target_schema, unique_id = excluded.unique_id,
                 is_snapshot = excluded.is_snapshot, relation_oid = excluded.relation_oid, {kept}"
        ));
    }

    /// Follows [`Self::note_built`].
    pub fn note_full_build(&self, relation: &Relation, checksum: &str, sql_hash: &str) {
        let (checksum, sql_hash) = (literal(checksum), literal(sql_hash));
        self.amend(relation, &format!("full_build_checksum = {checksum}, full_build_sql_hash = {sql_hash}"));
    }

    /// Follows [`Self::note_built`].
    pub fn note_batches_complete(&self, relation: &Relation, until: DateTime<Utc>) {
        self.amend(relation, &format!("batches_complete_until = {}", literal(&until.to_rfc3339())));
    }

    fn amend(&self, relation: &Relation, assignments: &str) {
        let (schema, name) = (literal(relation.schema.as_str()), literal(relation.name.as_str()));
        self.session().defer(format!(
            "update tidemark.relations set {assignments} where schema_name = {schema} and name = {name}"
        ));
    }

    /// `None` when Tidemark did not build `relation`, or something else has replaced it since.
    pub fn built(&self, relation: &Relation) -> Result<Option<Built>> {
        let sql = format!("{STILL_THERE} where r.schema_name = $1 and r.name = $2");
        self.session().fetch_optional(&sql, args![relation.schema.as_str(), relation.name.as_str()])
    }

    /// By schema and name.
    pub fn built_by(&self, by: Deployment) -> Result<Vec<Built>> {
        let sql = format!(
            "{STILL_THERE} where (r.project, r.target_name, r.target_schema) = ($1, $2, $3)
             order by r.schema_name, r.name"
        );
        self.session().fetch(&sql, args![by.project, by.target_name, by.target_schema])
    }

    /// Of every project and target.
    pub fn snapshot_tables(&self) -> Result<Vec<Relation>> {
        let sql = format!("{STILL_THERE} where r.is_snapshot and c.relkind in ('r', 'p')");
        Ok(self.session().fetch(&sql, args![])?.iter().map(Built::relation).collect())
    }

    pub fn forget_built(&self, relation: &Relation) -> Result<()> {
        let sql = "delete from tidemark.relations where schema_name = $1 and name = $2";
        self.session().execute_with(sql, args![relation.schema.as_str(), relation.name.as_str()]).map(drop)
    }
}
