//! Hands the steps of a plan to threads, longest chain first.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::Utc;
use parking_lot::{Condvar, Mutex};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::NodeId;
use tidemark_report::run::{Event, NodeResult, Status};

use super::Run;
use super::plan::Plan;
use crate::{Job, Outcome, STACK_BYTES, testing};

type Work<'w> = dyn Fn(&Job<'_>) -> Result<Outcome> + Sync + 'w;

pub struct Scheduler<'a> {
    run: &'a Run,
    plan: &'a Plan<'a>,
    board: Mutex<Board>,
    changed: Condvar,
}

#[derive(Default)]
struct Board {
    ready: BTreeSet<(Reverse<usize>, usize)>,
    waiting: Vec<usize>,
    is_doomed: Vec<bool>,
    /// The tests that one scan of a relation may clear, by that relation's node.
    screenable: HashMap<NodeId, Vec<usize>>,
    results: Vec<NodeResult>,
    is_stopped: bool,
}

enum Assignment {
    Run(usize),
    Skip(usize),
    Screen(Vec<usize>),
}

impl<'a> Scheduler<'a> {
    pub fn new(run: &'a Run, plan: &'a Plan<'a>, screens_tests: bool) -> Self {
        let mut board = Board { is_doomed: vec![false; plan.steps.len()], ..Board::default() };
        for (at, step) in plan.steps.iter().enumerate() {
            board.waiting.push(step.waits_for.len());
            if step.waits_for.is_empty() {
                board.ready.insert((Reverse(step.height), at));
            }
            if let Some(tested) = testing::screenable(step.node, run.options()).filter(|_| screens_tests) {
                board.screenable.entry(tested).or_default().push(at);
            }
        }
        Self { run, plan, board: Mutex::new(board), changed: Condvar::new() }
    }

    /// Skips every step that has not started.
    pub fn stop(&self) {
        self.board.lock().is_stopped = true;
    }

    /// The results in the order they came.
    pub fn drive(self, work: &Work<'_>) -> Vec<NodeResult> {
        let threads = self.run.engine().project.target().threads.min(self.plan.steps.len());
        std::thread::scope(|scope| {
            let this = &self;
            let start = |thread: &usize| {
                // Templates see the name as `thread_id`.
                let builder = std::thread::Builder::new().name(format!("Thread-{thread} (worker)"));
                let thread = *thread;
                builder.stack_size(STACK_BYTES).spawn_scoped(scope, move || this.serve(thread, work)).is_ok()
            };
            // With fewer threads than asked for, the run is only slower.
            if (1..=threads).filter(start).count() == 0 {
                this.serve(1, work);
            }
        });
        self.board.into_inner().results
    }

    fn serve(&self, thread: usize, work: &Work<'_>) {
        while let Some(assignment) = self.next() {
            match assignment {
                Assignment::Run(at) => self.perform(at, thread, work),
                Assignment::Skip(at) => {
                    let job = self.job(at);
                    let outcome = self.take_settled(at).unwrap_or_else(Outcome::skipped);
                    self.finish(at, job.conclude(Ok(outcome), Utc::now(), thread));
                }
                Assignment::Screen(tests) => self.screen(tests, thread),
            }
        }
    }

    fn next(&self) -> Option<Assignment> {
        let mut board = self.board.lock();
        let at = loop {
            match board.ready.pop_first() {
                Some((_, at)) => break at,
                None if board.results.len() == self.plan.steps.len() => return None,
                None => self.changed.wait(&mut board),
            }
        };
        if board.is_stopped || board.is_doomed[at] || self.run.engine().warehouse.is_cancelled() {
            return Some(Assignment::Skip(at));
        }
        let tested = testing::screenable(self.plan.steps[at].node, self.run.options());
        let Some(mut tests) = tested.and_then(|tested| board.screenable.remove(&tested)) else {
            return Some(Assignment::Run(at));
        };
        tests
            .retain(|&test| test == at || board.ready.remove(&(Reverse(self.plan.steps[test].height), test)));
        Some(Assignment::Screen(tests))
    }

    fn job(&self, at: usize) -> Job<'a> {
        self.run.job(self.plan.steps[at].node)
    }

    fn take_settled(&self, at: usize) -> Option<Outcome> {
        self.run.0.settled.lock().remove(&self.plan.steps[at].node.id)
    }

    fn perform(&self, at: usize, thread: usize, work: &Work<'_>) {
        let (job, started) = (self.job(at), Utc::now());
        self.run.emit(&Event::NodeStarted { unique_id: job.node.unique_id.clone(), thread, at: started });
        let outcome = self.take_settled(at).map_or_else(|| contained(|| work(&job)), Ok);
        self.finish(at, job.conclude(outcome, started, thread));
    }

    /// Tests that the scan does not clear go back to the queue, to run by themselves.
    fn screen(&self, tests: Vec<usize>, thread: usize) {
        let started = Utc::now();
        let session = self.run.engine().session();
        let job = |at: &usize| Job::new(self.run.clone(), self.plan.steps[*at].node, session.clone());
        let jobs: Vec<Job<'_>> = tests.iter().map(job).collect();
        let is_settled = jobs.iter().any(|job| self.run.0.settled.lock().contains_key(&job.node.id));
        let cleared =
            if is_settled { Vec::new() } else { contained(|| testing::screen(&jobs)).unwrap_or_default() };
        drop(session);
        for (position, (at, job)) in tests.into_iter().zip(jobs).enumerate() {
            if cleared.get(position) == Some(&true) {
                self.run.emit(&Event::NodeStarted {
                    unique_id: job.node.unique_id.clone(),
                    thread,
                    at: started,
                });
                self.finish(at, job.conclude(Ok(testing::passed()), started, thread));
            } else {
                self.board.lock().ready.insert((Reverse(self.plan.steps[at].height), at));
                self.changed.notify_one();
            }
        }
    }

    fn finish(&self, at: usize, result: NodeResult) {
        let step = &self.plan.steps[at];
        let failed = result.status.is_failure();
        let blocks = result.status == Status::Skipped
            || failed && step.node.config.str("on_error") != Some("continue");
        let event = Event::NodeFinished(Box::new(result));
        self.run.emit(&event);
        if failed && self.run.options().fail_fast {
            self.run.engine().warehouse.cancel();
        }
        let mut board = self.board.lock();
        let blocks = blocks || board.is_doomed[at];
        for &next in &step.unblocks {
            board.is_doomed[next] |= blocks;
            board.waiting[next] -= 1;
            if board.waiting[next] == 0 {
                board.ready.insert((Reverse(self.plan.steps[next].height), next));
            }
        }
        if let Event::NodeFinished(result) = event {
            board.results.push(*result);
        }
        drop(board);
        self.changed.notify_all();
    }
}

/// A panic in one node must not leave the other threads waiting for it.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Diagnostic::new("Tidemark failed internally, and the node's changes were undone")
            .hint("please report this, with the node's SQL"))
    })
}
