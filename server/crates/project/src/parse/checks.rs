//! Rules that hold between a node's settings, or between nodes.

use std::collections::HashMap;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use rayon::prelude::*;
use tidemark_diagnostic::{Diagnostic, Place, Result};

use super::Parser;
use super::columns::is_primary_key;
use crate::{Group, Json, Node, NodeKind};

impl Parser {
    pub(super) fn check(&self, nodes: &[Node], groups: &[Group]) {
        let each = || {
            nodes.par_iter().for_each(|node| {
                self.problems.keep(check_node(node, groups).map_err(|error| error.or_at(|| node.place())));
                self.warn_of_deprecations(node, nodes);
                if node.kind == NodeKind::Model && node.config.materialized().is_empty() {
                    let warning =
                        Diagnostic::new(format!("`materialized` has no value in `{}`", node.label()));
                    self.problems.warn(
                        "Note",
                        warning.at(node.place()).hint("put it in quotes: materialized='table'"),
                    );
                }
                if let Err(refusal) = node.require_sql() {
                    self.problems.warn("Note", refusal);
                }
            });
        };
        rayon::join(|| self.check_uniqueness(nodes), each);
    }

    fn check_uniqueness(&self, nodes: &[Node]) {
        let mut ids = HashMap::with_capacity(nodes.len());
        let mut names = HashMap::new();
        let mut relations = HashMap::new();
        for node in nodes {
            let clash = |other: &Node, message: String, hint: &str| {
                let error = Diagnostic::new(message)
                    .at(node.place())
                    .note(format!("the other is at {}", other.place()));
                self.problems.error(error.hint(hint));
            };
            if let Some(other) = ids.insert(&node.unique_id, node) {
                let hint = if node.generic_test().is_some() {
                    "remove one, or give it a `name`"
                } else {
                    "rename one, or disable it"
                };
                clash(other, format!("there are two {}s named `{}`", node.kind, node.label()), hint);
                continue;
            }
            if !node.kind.is_refable() {
                continue;
            }
            let namesake = names.insert((&node.package, &node.name), node);
            if let Some(other) =
                namesake.filter(|other| other.version().is_some() != node.version().is_some())
            {
                let message = format!("`{}` is defined both with versions and without", node.name);
                clash(other, message, "list the file under `versions`, with `defined_in`");
            }
            let place =
                (&node.relation.database, node.relation.catalog_schema(), node.relation.catalog_name());
            if let Some(other) = node.has_relation().then(|| relations.insert(place, node)).flatten() {
                let message = format!(
                    "`{}` and `{}` would both be built as {}",
                    other.label(),
                    node.label(),
                    node.relation
                );
                clash(other, message, "give one of them another `alias` or `schema`");
            }
        }
    }

    fn warn_of_deprecations(&self, node: &Node, nodes: &[Node]) {
        let date = |node: &Node| parse_moment(node.model()?.deprecation_date.as_deref()?);
        if let Some(date) = date(node).filter(|date| *date < Utc::now()) {
            let warning = Diagnostic::new(format!(
                "`{}` has been deprecated since {}",
                node.label(),
                date.date_naive()
            ));
            self.problems
                .warn("DeprecatedModel", warning.at(properties_place(node)).hint("disable it or remove it"));
        }
        let parents = node.depends_on.iter().map(|id| &nodes[id.0]).filter(|_| node.kind == NodeKind::Model);
        for (parent, date) in parents.filter_map(|parent| Some((parent, date(parent)?))) {
            let event =
                if date < Utc::now() { "DeprecatedReference" } else { "UpcomingReferenceDeprecation" };
            let message = format!(
                "`{}` reads `{}`, which is deprecated from {}",
                node.label(),
                parent.label(),
                date.date_naive()
            );
            self.problems.warn(event, Diagnostic::new(message).at(node.place()));
        }
    }
}

/// A date or a time in ISO form, in UTC unless it has an offset.
pub(super) fn parse_moment(text: &str) -> Option<DateTime<FixedOffset>> {
    let text = text.trim().replacen(' ', "T", 1);
    let with_minutes = || NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M").ok();
    let midnight = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
    let naive = || text.parse().ok().or_else(with_minutes).or_else(midnight);
    text.parse().ok().or_else(|| Some(naive()?.and_utc().fixed_offset()))
}

fn properties_place(node: &Node) -> Place {
    node.patch.as_ref().map_or_else(|| node.place(), |(file, line)| file.place(*line))
}

fn refuse(node: &Node, problem: &str, hint: &str) -> Result<()> {
    Err(Diagnostic::new(format!("the {} `{}` {problem}", node.kind, node.label())).hint(hint))
}

fn check_node(node: &Node, groups: &[Group]) -> Result<()> {
    if node.kind.is_refable() && node.name.contains(' ') {
        return refuse(node, "has a space in its name", "rename the file, with underscores");
    }
    if let Some(group) = node
        .config
        .str("group")
        .filter(|name| !name.is_empty() && groups.iter().all(|group| group.name != *name))
    {
        return refuse(
            node,
            &format!("is in the group `{group}`, which does not exist"),
            "declare it under `groups:`",
        )
        .map_err(|error| error.suggest(group, groups.iter().map(|group| group.name.as_str())));
    }
    match node.kind {
        NodeKind::Model => check_model(node).and_then(|()| check_microbatch(node)),
        NodeKind::Snapshot => check_snapshot(node),
        NodeKind::Seed if node.mentions.wanted().next().is_some() => refuse(
            node,
            "has a hook that calls `ref` or `source`",
            "a seed cannot have parents: move the hook to a model",
        ),
        NodeKind::Seed if node.config.materialized() != "seed" => {
            refuse(node, "sets `materialized`", "remove it: a seed is always a table")
        }
        _ => Ok(()),
    }
}

fn check_model(node: &Node) -> Result<()> {
    let config = &node.config;
    if node.is_ephemeral() && config.access() == "public" {
        return refuse(
            node,
            "is ephemeral, so it cannot be public",
            "materialize it, or set `access: protected`",
        );
    }
    let keyed_columns =
        node.columns.iter().filter(|column| column.constraints.iter().any(is_primary_key)).count();
    if keyed_columns > 1 || (keyed_columns == 1 && node.constraints().iter().any(is_primary_key)) {
        return refuse(
            node,
            "has more than one primary key",
            "list its columns in one `primary_key` under the model's `constraints`",
        )
        .map_err(|error| error.at(properties_place(node)));
    }
    if !config.contract().enforced {
        return Ok(());
    }
    if config.materialized() == "incremental"
        && !matches!(config.str("on_schema_change"), Some("append_new_columns" | "fail"))
    {
        return refuse(
            node,
            "is incremental and has an enforced contract",
            "set `on_schema_change` to append_new_columns or fail",
        );
    }
    if node.columns.is_empty() && node.patch.is_some() {
        return refuse(
            node,
            "has an enforced contract and no columns",
            "list each column with its `data_type`",
        );
    }
    Ok(())
}

fn check_microbatch(node: &Node) -> Result<()> {
    let config = &node.config;
    if config.materialized() != "incremental" || config.str("incremental_strategy") != Some("microbatch") {
        return Ok(());
    }
    if config.str("event_time").is_none() {
        return refuse(
            node,
            "is a microbatch model without an `event_time`",
            "name the column that dates each row",
        );
    }
    if config.str("begin").and_then(parse_moment).is_none() {
        return refuse(
            node,
            "is a microbatch model without a valid `begin`",
            "give its first day, as begin='2024-01-01'",
        );
    }
    if config.get("lookback").is_some_and(|batches| !batches.is_u64()) {
        return refuse(node, "is a microbatch model without a valid `lookback`", "give a number of batches");
    }
    if !matches!(config.str("batch_size"), Some("hour" | "day" | "month" | "year")) {
        return refuse(
            node,
            "is a microbatch model without a valid `batch_size`",
            "use hour, day, month or year",
        );
    }
    Ok(())
}

fn check_snapshot(node: &Node) -> Result<()> {
    let config = &node.config;
    if config.materialized() != "snapshot" {
        return refuse(node, "sets `materialized`", "remove it, or move the file to the models");
    }
    if config.unique_key().is_empty() {
        return refuse(node, "has no `unique_key`", "name the column or columns that identify a row");
    }
    let checked = config.strings("check_cols");
    match config.str("strategy") {
        None => {
            refuse(node, "has no `strategy`", "use timestamp with `updated_at`, or check with `check_cols`")
        }
        Some("timestamp") if config.str("updated_at").is_none() => {
            refuse(node, "has no `updated_at`", "name the column that says when a row last changed")
        }
        Some("timestamp") if !checked.is_empty() => refuse(
            node,
            "has `check_cols` and the timestamp strategy",
            "remove `check_cols`, or use the check strategy",
        ),
        Some("check")
            if checked.is_empty()
                || matches!(config.get("check_cols"), Some(Json::String(one)) if one != "all") =>
        {
            refuse(node, "needs `check_cols`", "give a list of columns, or 'all'")
        }
        Some(_) => Ok(()),
    }
}
