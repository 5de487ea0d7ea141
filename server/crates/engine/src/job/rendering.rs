//! What `ref` and `source` print, given the run's flags.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use tidemark_diagnostic::Result;
use tidemark_project::{Batch, Flags, Node, NodeKind, Overrides, Reference, RelationName, Runtime};
use tidemark_warehouse::{Relation, Session, args};

use super::{Adapter, Job};
use crate::{Run, relation_of};

/// The default renders a node as the run would.
#[derive(Clone, Debug, Default)]
pub struct Rendering {
    /// As on a first build, whatever exists and whatever the node's `full_refresh` says.
    pub full_refresh: bool,
    /// Sets `model.batch`, and cuts every input that has an `event_time` to the batch.
    pub batch: Option<Batch>,
}

pub(crate) fn runtime(run: &Run, session: &Session, node: Option<&Node>, rendering: &Rendering) -> Runtime {
    let mut runtime = run.runtime().clone();
    let adapter = Adapter { run: run.clone(), session: session.clone(), node: node.map(|node| node.id) };
    runtime.database = Some(Arc::new(adapter));
    runtime.batch.clone_from(&rendering.batch);
    if rendering.full_refresh {
        runtime.flags = Arc::new(Flags { full_refresh: true, ..(*runtime.flags).clone() });
        runtime.overrides = Some(as_incremental(false));
    }
    let options = run.options();
    let sample = options
        .sample
        .filter(|_| node.is_some_and(|node| matches!(node.kind, NodeKind::Model | NodeKind::Snapshot)));
    let span = match (rendering.batch.as_ref().map(|batch| (batch.start, batch.end)), sample) {
        (Some(batch), Some(sample)) => Some((batch.0.max(sample.0), batch.1.min(sample.1))),
        (batch, sample) => batch.or(sample),
    };
    if options.empty || options.defer.is_some() || span.is_some() {
        let (run, session) = (run.clone(), session.clone());
        runtime.references = Some(Arc::new(move |input| {
            Ok(Reference {
                relation: deferred(&run, &session, input)?,
                query: None,
                limit: run.options().empty.then_some(0),
                filter: span.and_then(|span| within(input, span)),
            })
        }));
    }
    runtime
}

/// Fixes the answers of the two macros by which a model tells a first build from a later one.
pub(crate) fn as_incremental(is_incremental: bool) -> Arc<Overrides> {
    let answers = [("is_incremental", is_incremental), ("should_full_refresh", !is_incremental)];
    let macros = answers.into_iter().map(|(name, answer)| (name.into(), answer.into())).collect();
    Arc::new(Overrides { macros, ..Overrides::default() })
}

impl Job<'_> {
    /// How templates are to name `table`, which is the job's relation or one staged beside it.
    pub(crate) fn name_of_staged(&self, table: &Relation) -> RelationName {
        let mut name = RelationName { identifier: table.name.as_str().into(), ..self.node.relation.clone() };
        name.quoting.identifier = true;
        name
    }

    /// Makes references to the job's node name `table` instead.
    pub(crate) fn redirect(&self, runtime: &mut Runtime, table: &Relation) {
        let (node, staged, usual) = (self.node.id, self.name_of_staged(table), runtime.references.take());
        runtime.references = Some(Arc::new(move |input| {
            let mut reference =
                usual.as_ref().map_or_else(|| Ok(Reference::default()), |usual| usual(input))?;
            if input.id == node {
                reference.relation = Some(staged.clone());
            }
            Ok(reference)
        }));
    }
}

fn deferred(run: &Run, session: &Session, input: &Node) -> Result<Option<RelationName>> {
    let Some(defer) = &run.options().defer else { return Ok(None) };
    let Some(there) = defer.state.relation(input) else { return Ok(None) };
    let is_deferred =
        if run.is_selected(input.id) { false } else { defer.favor_state || !exists(session, input)? };
    Ok(is_deferred.then_some(there))
}

fn exists(session: &Session, node: &Node) -> Result<bool> {
    let relation = relation_of(node);
    if node.kind != NodeKind::Function {
        return Ok(session.kind_of(&relation)?.is_some());
    }
    let sql =
        "select exists (select from pg_proc where proname = $1::name and pronamespace = to_regnamespace($2))";
    session.fetch_one(sql, args![relation.name.as_str(), relation.schema.to_string()]).map(|(found,)| found)
}

fn within(input: &Node, (start, end): (DateTime<Utc>, DateTime<Utc>)) -> Option<String> {
    let column = input.event_time()?;
    let [start, end] = [start, end].map(|moment| moment.format("%Y-%m-%d %H:%M:%S%.f+00:00"));
    Some(format!("{column} >= '{start}' and {column} < '{end}'"))
}
