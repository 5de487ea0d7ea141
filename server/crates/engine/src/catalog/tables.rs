//! The nodes' tables as PostgreSQL's catalog has them.

use std::collections::HashMap;

use serde::Deserialize;
use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeId};
use tidemark_warehouse::{Isolation, Session, args, literal};

use crate::relation_of;

/// A table with more rows than this is not counted, only estimated.
const MOST_COUNTED: u64 = 100_000;

pub type Tables = HashMap<NodeId, Table>;

#[derive(Deserialize)]
pub struct Table {
    pub schema: String,
    pub name: String,
    /// `pg_class.relkind`.
    kind: char,
    pub owner: String,
    pub comment: Option<String>,
    pub columns: Vec<TableColumn>,
}

#[derive(Deserialize)]
pub struct TableColumn {
    pub name: String,
    pub position: i32,
    pub data_type: String,
    pub comment: Option<String>,
}

impl Table {
    /// The words that dbt's catalog uses.
    pub fn kind(&self) -> &'static str {
        match self.kind {
            'v' => "VIEW",
            'm' => "MATERIALIZED VIEW",
            _ => "BASE TABLE",
        }
    }

    /// Whether its rows are kept here, so that counting them runs nobody's query.
    pub fn is_stored(&self) -> bool {
        matches!(self.kind, 'r' | 'p' | 'm')
    }
}

/// One query that takes no lock, so a rebuild never holds it up. Nodes that are not built are left out.
pub fn read_tables(session: &Session, nodes: &[&Node]) -> Result<Tables> {
    const TABLES: &str = "
        select wanted.position, json_build_object(
            'schema', n.nspname, 'name', c.relname, 'kind', c.relkind, 'owner', pg_get_userbyid(c.relowner),
            'comment', comment.description,
            'columns', array(
                select json_build_object('name', a.attname, 'position', a.attnum,
                                         'data_type', format_type(a.atttypid, a.atttypmod), 'comment', d.description)
                from pg_attribute a
                left join pg_description d on (d.objoid, d.classoid, d.objsubid) = (c.oid, c.tableoid, a.attnum)
                where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
                order by a.attnum))
        from unnest($1::text[], $2::text[]) with ordinality wanted (schema, name, position)
        join pg_namespace n on n.nspname = wanted.schema::name
        join pg_class c on c.relnamespace = n.oid and c.relname = wanted.name::name
        left join pg_description comment
            on (comment.objoid, comment.classoid, comment.objsubid) = (c.oid, c.tableoid, 0)
        where c.relkind in ('r', 'p', 'v', 'm', 'f')";
    let (schemas, names): (Vec<String>, Vec<String>) = nodes
        .iter()
        .map(|node| (node.relation.catalog_schema().into(), node.relation.catalog_name().into()))
        .unzip();
    let found = session.fetch::<(i64, Json<Table>)>(TABLES, args![schemas, names])?;
    let of_node =
        |(position, Json(table))| Some((nodes.get(usize::try_from(position - 1_i64).ok()?)?.id, table));
    Ok(found.into_iter().filter_map(of_node).collect())
}

pub struct Size {
    pub rows: u64,
    pub rows_are_exact: bool,
    /// With indexes and partitions.
    pub bytes: u64,
}

/// Costs little on a table of any size, and fails rather than wait behind a writer's lock.
pub fn measure(session: &Session, node: &Node) -> Result<Size> {
    let relation = relation_of(node);
    let id = format!("{}::regclass", literal(&relation.to_string()));
    let sql = format!(
        "set local lock_timeout = '50ms'; set local statement_timeout = '1s';
         select (select count(*) from (select from {relation} limit {MOST_COUNTED} + 1) first_rows),
                coalesce(sum(case when reltuples > 0 then reltuples::bigint else pg_stat_get_live_tuples(oid) end), 0),
                coalesce(sum(pg_total_relation_size(oid)), 0)
         from pg_class
         where relkind <> 'p' and oid = any (array(select relid::oid from pg_partition_tree({id})) || {id}::oid)"
    );
    let found = session.rehearse(Isolation::ReadOnly, || session.query(&sql))?;
    let (counted, estimated): (u64, u64) = (found.parse(0, 0)?, found.parse(0, 1)?);
    let rows_are_exact = counted <= MOST_COUNTED;
    Ok(Size {
        rows: if rows_are_exact { counted } else { estimated.max(MOST_COUNTED) },
        rows_are_exact,
        bytes: found.parse(0, 2)?,
    })
}
