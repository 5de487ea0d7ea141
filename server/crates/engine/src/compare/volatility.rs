//! Finds the columns that the clock, chance or the invocation go into.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use chrono::TimeDelta;
use tidemark_diagnostic::Result;
use tidemark_lineage::{Derivation, Input, Shape, Source};
use tidemark_project::{Node, NodeId, NodeKind};
use tidemark_warehouse::Field;

use crate::columns::input_named;
use crate::{Job, Rendering, relation_of};

const VARYING_FUNCTIONS: [&str; 22] = [
    "age",
    "clock_timestamp",
    "current_date",
    "current_time",
    "current_timestamp",
    "gen_random_uuid",
    "localtime",
    "localtimestamp",
    "nextval",
    "now",
    "pg_backend_pid",
    "pg_current_xact_id",
    "random",
    "random_normal",
    "statement_timestamp",
    "timeofday",
    "transaction_timestamp",
    "txid_current",
    "uuid_generate_v1",
    "uuid_generate_v4",
    "uuidv4",
    "uuidv7",
];

/// How many models upstream a column is followed.
const DEEPEST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variation {
    /// No data goes into it, as in `now()`.
    EveryRun,
    /// Data goes into it too, as in `coalesce(closed_at, now())`, so it may well stay the same.
    WithData,
}

/// The columns of the job's model that vary, whether in its own SQL or in the views and tables above it,
/// and whether every invocation compiles the model to the same SQL.
pub(super) fn variations(
    job: &Job,
    rendering: &Rendering,
    columns: &[Field],
) -> Result<(HashMap<String, Variation>, bool)> {
    let mut tracer = Tracer { job, traced: HashMap::new(), known: BTreeMap::new() };
    let own = tracer.trace(job.node, rendering)?;
    let found = columns
        .iter()
        .filter_map(|column| Some((column.name.clone(), tracer.variation(&own, &column.name, 0)?)));
    Ok((found.collect(), own.other.is_none()))
}

/// A model as this invocation compiles it and, if that makes a difference, as another would.
struct Traced {
    shape: Shape,
    other: Option<Shape>,
}

struct Tracer<'a> {
    job: &'a Job<'a>,
    traced: HashMap<NodeId, Option<Rc<Traced>>>,
    known: BTreeMap<Source, Option<Variation>>,
}

impl Tracer<'_> {
    fn trace(&self, node: &Node, rendering: &Rendering) -> Result<Traced> {
        let (job, project) = (self.job, self.job.project());
        let mut runtime = crate::job::runtime(&job.run, &job.session, Some(node), rendering);
        let sql = project.compile(node, &runtime)?.sql;
        runtime.invocation_id = uuid::Uuid::new_v4().to_string().into();
        // Far enough to change every field of a formatted time.
        runtime.started_at += TimeDelta::days(400) + TimeDelta::seconds(3661);
        let other = project.compile(node, &runtime)?.sql;
        let inputs = |parts: &[String]| {
            let Some(input) = input_named(project, node, parts) else {
                return Input { relation: parts.join("."), columns: Vec::new(), complete: false };
            };
            let columns = job.session.columns(&relation_of(input)).unwrap_or_default();
            let columns: Vec<_> = columns.iter().map(|column| column.name.as_str().to_owned()).collect();
            Input { relation: input.unique_id.clone(), complete: !columns.is_empty(), columns }
        };
        let trace = |sql: &str| tidemark_lineage::trace(sql, &inputs);
        Ok(Traced { shape: trace(&sql), other: (other != sql).then(|| trace(&other)) })
    }

    /// A model that is built anew by every run. The stamps that any other keeps are data.
    fn upstream(&mut self, unique_id: &str) -> Option<Rc<Traced>> {
        let job = self.job;
        let node = job.project().by_unique_id(unique_id)?;
        if node.kind != NodeKind::Model || node.config.materialized() == "incremental" {
            return None;
        }
        if !self.traced.contains_key(&node.id) {
            let traced = job.session.attempt(|| self.trace(node, &Rendering::default()));
            self.traced.insert(node.id, traced.ok().map(Rc::new));
        }
        self.traced.get(&node.id)?.clone()
    }

    fn inherited(&mut self, source: Source, depth: usize) -> Option<Variation> {
        if let Some(known) = self.known.get(&source) {
            return *known;
        }
        let upstream = self.upstream(&source.relation).filter(|_| depth < DEEPEST)?;
        let found = self.variation(&upstream, &source.column, depth);
        self.known.insert(source, found);
        found
    }

    fn variation(&mut self, model: &Traced, column: &str, depth: usize) -> Option<Variation> {
        let Derivation { sources, functions, literals, unknown, .. } = model.shape.derive(column)?;
        let is_stamped = model
            .other
            .as_ref()
            .and_then(|other| other.derive(column))
            .is_some_and(|other| other.literals != literals);
        let varies_here = is_stamped || VARYING_FUNCTIONS.iter().any(|name| functions.contains(*name));
        let inherited: Vec<_> = sources.into_iter().map(|source| self.inherited(source, depth + 1)).collect();
        if !varies_here && inherited.iter().all(Option::is_none) {
            return None;
        }
        let reads_data =
            unknown.is_some() || inherited.iter().any(|found| *found != Some(Variation::EveryRun));
        Some(if reads_data { Variation::WithData } else { Variation::EveryRun })
    }
}
