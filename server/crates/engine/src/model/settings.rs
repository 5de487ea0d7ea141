//! The settings under `meta.tidemark` that say how a node's table is laid out and replaced.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Node, Project};
use tidemark_report::run::Level;
use tidemark_warehouse::dialect::{Citus, Layout, Partitioning, Period};
use tidemark_warehouse::swap::Swap;
use tidemark_warehouse::{Ident, Relation};

use crate::{Job, relation_of};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PartitionBy {
    column: String,
    period: String,
}

impl Job<'_> {
    /// Replaces and alters relations on this job's session. The project's own views never stop it.
    pub fn swap(&self) -> Result<Swap<'_>> {
        let swap = Swap::new(&self.session)
            .owning(|relation| self.project_builds(relation))
            .warning(|message| self.log(Level::Warn, message));
        let form = "a number of seconds, such as `lock_timeout: 300`";
        let Some(seconds) = setting::<f64>(self.node, "lock_timeout", form)? else { return Ok(swap) };
        let deadline = Duration::try_from_secs_f64(seconds).map_err(|e| invalid("lock_timeout", e, form))?;
        Ok(swap.deadline(deadline))
    }

    /// A table that stays on Citus's coordinator is left out: once readied, a transaction cannot join a
    /// reference table with a local one that it has just made.
    pub(crate) fn ready_to_change(&self) -> Result<()> {
        let (session, relation) = (&self.session, self.relation());
        let is_placed = session.has_citus()?
            && (self.node.config.materialized() == "view"
                || self.layout()?.citus.is_some()
                || Layout::of(session, &relation)?.citus.is_some());
        if is_placed { session.ready_to_change(&relation) } else { Ok(()) }
    }

    /// How the node's table is to be created. For one that exists, see [`Layout::of`].
    pub fn layout(&self) -> Result<Layout> {
        Ok(Layout {
            unlogged: self.node.config.bool("unlogged").unwrap_or(false),
            partitioning: partitioning(self.node)?,
            citus: citus(self.project(), self.node)?,
        })
    }
}

/// A plain view ignores these settings instead, since a folder may pass them down to it.
pub(super) fn refuse_layout(job: &Job<'_>) -> Result<()> {
    if job.layout()?.is_plain() {
        return Ok(());
    }
    Err(Diagnostic::new("a materialized view can be neither partitioned nor distributed")
        .hint("make the model a table, or remove those settings from `meta.tidemark`"))
}

/// `form` finishes the sentence "write …".
pub(super) fn setting<T: DeserializeOwned>(node: &Node, key: &str, form: &str) -> Result<Option<T>> {
    node.config
        .tidemark(key)
        .map(|value| T::deserialize(value).map_err(|e| invalid(key, e, form)))
        .transpose()
}

fn invalid(key: &str, cause: impl std::fmt::Display, form: &str) -> Diagnostic {
    Diagnostic::new(format!("invalid `meta.tidemark.{key}`: {cause}")).hint(format!("write {form}"))
}

fn partitioning(node: &Node) -> Result<Option<Partitioning>> {
    let form = "`partition_by: {column: sold_at, period: month}`; the period is day, month or year";
    let Some(by) = setting::<PartitionBy>(node, "partition_by", form)? else { return Ok(None) };
    let is_named = |period: &Period| period.to_string().eq_ignore_ascii_case(&by.period);
    let period = [Period::Day, Period::Month, Period::Year].into_iter().find(is_named);
    let period =
        period.ok_or_else(|| invalid("partition_by", format!("`{}` is not a period", by.period), form))?;
    Ok(Some(Partitioning { column: Ident::from_sql(&by.column), period }))
}

fn citus(project: &Project, node: &Node) -> Result<Option<Citus>> {
    let column = setting::<String>(node, "distributed_by", "the name of one column")?;
    let partner = setting::<String>(node, "colocate_with", "the name of a model, or `schema.table`")?;
    let is_reference = setting(node, "reference_table", "true or false")?.unwrap_or(false);
    let refusal = |message: &str, hint: &str| Err(Diagnostic::new(message).hint(hint));
    match (column, partner, is_reference) {
        (None, None, false) => Ok(None),
        (None, None, true) => Ok(Some(Citus::Reference)),
        (_, _, true) => refusal(
            "a reference table is copied whole to every node, so it cannot also be distributed or colocated",
            "keep either `reference_table` or `distributed_by` under `meta.tidemark`",
        ),
        (None, Some(_), false) => refusal(
            "only a distributed table can be colocated",
            "add `distributed_by: <column>` beside `colocate_with`",
        ),
        (Some(column), partner, false) => Ok(Some(Citus::Distributed {
            column: Ident::from_sql(&column),
            colocate_with: partner.map(|name| partner_named(project, &name)).transpose()?,
        })),
    }
}

fn partner_named(project: &Project, name: &str) -> Result<Relation> {
    let tables = || project.nodes().iter().filter(|node| node.has_relation());
    if let Some(node) = tables().find(|node| node.label() == name) {
        return Ok(relation_of(node));
    }
    match name.split_once('.') {
        Some((schema, table)) => {
            Ok(Relation { schema: Ident::from_sql(schema), name: Ident::from_sql(table) })
        }
        None => Err(invalid(
            "colocate_with",
            format!("there is no model `{name}`"),
            "a model's name, or `schema.table`",
        )
        .suggest(name, tables().map(|node| node.name.as_str()))),
    }
}
