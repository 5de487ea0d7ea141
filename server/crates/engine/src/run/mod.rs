//! One invocation: which nodes it runs, in what order, and whom it tells.

mod hooks;
mod options;
mod plan;
mod scheduler;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub use options::{Defer, RunOptions};
use parking_lot::Mutex;
use tidemark_diagnostic::{Diagnostic, Result, secrets};
use tidemark_project::{CompiledNodes, Flags, Node, NodeId, NodeKind, RunPhase, Runtime, WarningAction};
use tidemark_report::run::{Event, Exit, Level, NodeResult, Status};

use self::plan::{Order, Plan};
use self::scheduler::Scheduler;
use crate::{Engine, Job, Outcome, freshness, model, relation_of, seed, snapshot, testing};

/// Is called from several threads at once.
pub type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Builds or tests each node, according to its kind.
    Run,
    /// The same, and a node also waits for the tests of what lies above it.
    Build,
    Compile,
    Clone,
    Freshness,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Run(Arc<Shared>);

struct Shared {
    engine: Engine,
    options: RunOptions,
    selected: BTreeSet<NodeId>,
    observer: Observer,
    runtime: Runtime,
    compiled: Mutex<CompiledNodes>,
    settled: Mutex<HashMap<NodeId, Outcome>>,
    memo: model::Memo,
}

impl Run {
    /// Cancelling the engine's warehouse cancels the run.
    pub fn new(engine: Engine, options: RunOptions, selected: BTreeSet<NodeId>, observer: Observer) -> Self {
        let runtime = engine.project.runtime();
        Self::with_runtime(engine, options, selected, observer, runtime)
    }

    pub(crate) fn with_runtime(
        engine: Engine,
        options: RunOptions,
        selected: BTreeSet<NodeId>,
        observer: Observer,
        mut runtime: Runtime,
    ) -> Self {
        let RunOptions { full_refresh, empty, store_failures, fail_fast, .. } = options;
        runtime.flags =
            Arc::new(Flags { full_refresh, empty, store_failures, fail_fast, ..(*runtime.flags).clone() });
        runtime.selected = selected.iter().map(|id| engine.project.node(*id).unique_id.clone()).collect();
        let (compiled, settled, memo) = Default::default();
        Self(Arc::new(Shared { engine, options, selected, observer, runtime, compiled, settled, memo }))
    }

    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub fn options(&self) -> &RunOptions {
        &self.0.options
    }

    /// The invocation's id, start and flags.
    pub fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    pub(crate) fn memo(&self) -> &model::Memo {
        &self.0.memo
    }

    pub fn is_selected(&self, id: NodeId) -> bool {
        self.0.selected.contains(&id)
    }

    pub fn selected(&self) -> impl Iterator<Item = &Node> {
        self.0.selected.iter().map(|id| self.engine().project.node(*id))
    }

    pub fn job<'a>(&self, node: &'a Node) -> Job<'a> {
        Job::new(self.clone(), node, self.engine().session())
    }

    /// Fails only when nothing could be started; a node's failure is in its result.
    pub fn execute(&self, task: Task) -> Result<Vec<NodeResult>> {
        if task == Task::Compile {
            return Ok(self.compile_all());
        }
        let order = if task == Task::Build { Order::TestsFirst } else { Order::Dependencies };
        let plan = Plan::new(self, order, |node| !node.is_ephemeral());
        self.emit(&plan.event());
        if plan.is_empty() {
            return Ok(Vec::new());
        }
        self.create_schemas(&plan)?;
        let mut results =
            if task == Task::Clone { Vec::new() } else { hooks::run(self, RunPhase::Start, &[]) };
        let flags = &self.engine().project.settings().flags;
        let stops_on_hook = flags.get("skip_nodes_if_on_run_start_fails").is_none_or(|flag| flag != false);
        let scheduler = Scheduler::new(self, &plan, task != Task::Clone);
        if stops_on_hook && results.iter().any(|result| result.status.is_failure()) {
            scheduler.stop();
        }
        results.extend(scheduler.drive(&|job| perform(task, job)));
        let failed_fast = self.options().fail_fast && results.iter().any(|result| result.status.is_failure());
        if task != Task::Clone && (failed_fast || !self.engine().warehouse.is_cancelled()) {
            results.extend(hooks::run(self, RunPhase::End, &results));
        }
        Ok(results)
    }

    /// Does `work` for each selected node in parallel, with no hooks and whatever becomes of the others.
    pub fn each(&self, work: &(dyn Fn(&Job<'_>) -> Result<Outcome> + Sync)) -> Vec<NodeResult> {
        let plan = Plan::new(self, Order::Independent, |_| true);
        self.emit(&plan.event());
        Scheduler::new(self, &plan, false).drive(work)
    }

    fn compile_all(&self) -> Vec<NodeResult> {
        let project = &self.engine().project;
        let mut results = self.each(&|job| {
            if job.node.has_code() {
                job.compile()?;
            }
            Ok(Outcome::default())
        });
        // As in dbt, an ephemeral model has a result only when it is faulty.
        results.retain(|result| {
            result.status.is_failure()
                || !project.by_unique_id(&result.unique_id).is_some_and(Node::is_ephemeral)
        });
        results
    }

    /// Also shows at once, and once only, that the database cannot be reached.
    fn create_schemas(&self, plan: &Plan<'_>) -> Result<()> {
        let is_built = |node: &&Node| {
            node.kind.is_refable()
                || node.kind == NodeKind::Function
                || testing::stores_failures(node, self.options())
        };
        let schemas: BTreeSet<_> =
            plan.nodes().filter(is_built).map(|node| relation_of(node).schema).collect();
        self.engine().session().ensure_schemas(&schemas)
    }

    /// Gives a node that has not started its outcome, which then stands even if a parent fails.
    pub fn settle(&self, id: NodeId, outcome: Outcome) {
        self.0.settled.lock().insert(id, outcome);
    }

    /// What has been compiled so far, for the manifest.
    pub fn compiled(&self) -> parking_lot::MutexGuard<'_, CompiledNodes> {
        self.0.compiled.lock()
    }

    pub fn emit(&self, event: &Event) {
        (self.0.observer)(event);
    }

    pub fn log(&self, level: Level, node: Option<&Node>, message: &str) {
        let unique_id = node.map(|node| node.unique_id.clone());
        self.emit(&Event::Log { level, unique_id, message: secrets::mask(message).into_owned() });
    }

    /// Shows a warning, or returns it if `--warn-error` makes an error of its code.
    pub fn warn(&self, node: Option<&Node>, warning: Diagnostic) -> Result<()> {
        match self.options().warnings.action(warning.code.as_deref().unwrap_or_default()) {
            WarningAction::Error => return Err(warning),
            WarningAction::Warn => self.log(Level::Warn, node, &warning.to_string()),
            WarningAction::Silence => {}
        }
        Ok(())
    }
}

fn perform(task: Task, job: &Job<'_>) -> Result<Outcome> {
    match (task, job.node.kind) {
        (Task::Clone, _) => model::clone(job),
        (_, NodeKind::Model) => model::run(job),
        (_, NodeKind::Seed) => seed::run(job),
        (_, NodeKind::Snapshot) => snapshot::run(job),
        (_, NodeKind::Test) => testing::run_data_test(job),
        (_, NodeKind::UnitTest) => testing::run_unit_test(job),
        (_, NodeKind::Source) => freshness::run(job),
        (_, NodeKind::Function) => crate::function::create(job),
        _ => Ok(Outcome { status: Status::NoOp, failures: Some(0), ..Outcome::default() }),
    }
}

pub fn exit_of(results: &[NodeResult]) -> Exit {
    let is_bad = |result: &NodeResult| result.status.is_failure() || result.status == Status::Skipped;
    if results.iter().any(is_bad) { Exit::Failure } else { Exit::Success }
}
