//! One command being carried out, from the terminal or from the queue.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Serialize;
use tidemark_diagnostic::{Diagnostic, Result, secrets};
use tidemark_engine::{Defer, Engine, Observer, Run, RunOptions, Task, artifacts, exit_of};
use tidemark_project::{
    Flags, Json, LoadOptions, Map, Node, NodeId, NodeKind, Project, Selection, State, WarningPolicy,
};
use tidemark_report::run::{Event, Exit, Level, NodeResult};
use tidemark_store::runs::{NewRun, Recorder, Recording, Scope};
use tidemark_warehouse::Cancel;

use crate::cli::{Cli, GlobalFlags, History, NodeFlags, SelectionFlags};

/// Why a command could not run: one reason or, from parsing, several.
#[derive(Debug)]
pub struct Failure(pub Vec<Diagnostic>);

pub type Ending = Result<Exit, Failure>;

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(errors: Vec<Diagnostic>) -> Self {
        Self(errors)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

/// Clones report to the same observer and the same history.
#[derive(Clone)]
pub struct Invocation {
    pub flags: GlobalFlags,
    /// The command line, without the program's name.
    pub words: Vec<String>,
    pub which: &'static str,
    /// Arguments of this command alone that `retry` must find in `run_results.json`.
    pub own_args: Map,
    pub cancel: Cancel,
    /// Unique ids that take the place of the command's selection, for a retry.
    pub only: Option<HashSet<String>>,
    /// `None` when the command is not recorded, or its caller records it.
    pub history: Option<History>,
    observer: Observer,
    recorder: Arc<RwLock<Option<Recorder>>>,
    /// Keeps the project alive, so that freeing it is no part of the command's time.
    engine: Arc<RwLock<Option<Engine>>>,
}

impl Invocation {
    pub fn new(cli: &Cli, words: Vec<String>, observer: Observer) -> Self {
        let recorder: Arc<RwLock<Option<Recorder>>> = Arc::default();
        let recording = recorder.clone();
        let observer = Arc::new(move |event: &Event| {
            observer(event);
            if let Some(recorder) = &*recording.read() {
                recorder.record(event);
            }
        });
        let (flags, which, history) = (cli.flags.clone(), cli.command.which(), cli.command.history());
        Self {
            flags,
            words,
            which,
            own_args: Map::new(),
            cancel: Cancel::default(),
            only: None,
            history,
            observer,
            recorder,
            engine: Arc::default(),
        }
    }

    /// The command's own data, which goes to standard output.
    pub fn print(&self, text: impl AsRef<str>) {
        (self.observer)(&Event::Output(secrets::mask(text.as_ref()).into_owned()));
    }

    pub fn log(&self, level: Level, message: impl AsRef<str>) {
        let message = secrets::mask(message.as_ref()).into_owned();
        (self.observer)(&Event::Log { level, unique_id: None, message });
    }

    pub fn load_options(&self) -> Result<LoadOptions> {
        self.load_options_for(&NodeFlags::default())
    }

    fn load_options_for(&self, nodes: &NodeFlags) -> Result<LoadOptions> {
        let flags = self.flags.clone();
        let vars =
            flags.vars.as_deref().map(|vars| tidemark_project::parse_vars(vars, "--vars")).transpose()?;
        let vars = vars.unwrap_or_default();
        let mut other: Map =
            fields(&flags).into_iter().chain(fields(nodes)).chain(self.own_args.clone()).collect();
        other.insert("vars".into(), vars.clone().into());
        other.insert("invocation_command".into(), format!("tidemark {}", self.command_line()).into());
        Ok(LoadOptions {
            project_dir: flags.project_dir,
            profiles_dir: flags.profiles_dir,
            profile: flags.profile,
            target: flags.target,
            threads: flags.threads,
            target_path: flags.target_path,
            vars,
            no_version_check: !flags.version_check,
            drafts: std::collections::BTreeMap::new(),
            flags: Flags {
                which: self.which.into(),
                full_refresh: nodes.write.full_refresh,
                empty: nodes.write.empty,
                store_failures: nodes.write.store_failures,
                fail_fast: flags.fail_fast,
                warn_error: flags.warn_error,
                other,
            },
        })
    }

    fn command_line(&self) -> String {
        let line = shlex::try_join(self.words.iter().map(String::as_str)).unwrap_or_default();
        secrets::mask(&line).into_owned()
    }

    /// Reads the project, shows its warnings, and starts the history.
    pub fn engine(&self) -> Result<Engine, Failure> {
        self.engine_for(&NodeFlags::default())
    }

    fn engine_for(&self, nodes: &NodeFlags) -> Result<Engine, Failure> {
        let project = Project::load(&self.load_options_for(nodes)?)?;
        self.warn(&project, project.warnings())?;
        let mut engine = Engine::new(project);
        engine.warehouse = engine.warehouse.cancelled_by(&self.cancel);
        if let Some(history) = self.history {
            let (project, target) = (&engine.project, engine.project.target());
            let author = std::env::var("USER").unwrap_or_else(|_| target.user.clone());
            let run = NewRun::terminal(
                Scope::new(project.name(), &target.name, &target.schema),
                self.command_line(),
                author,
            );
            let start =
                || Recorder::start(&engine.warehouse, Recording::New(run), history == History::Builds);
            self.recorder.write().get_or_insert_with(start);
        }
        *self.engine.write() = Some(engine.clone());
        Ok(engine)
    }

    /// Reads the project and selects its nodes of the given kinds.
    pub fn select(&self, nodes: &NodeFlags, kinds: &[NodeKind]) -> Result<Run, Failure> {
        self.select_where(nodes, kinds, |_| true)
    }

    pub fn select_where(
        &self,
        nodes: &NodeFlags,
        kinds: &[NodeKind],
        keep: impl Fn(&Node) -> bool,
    ) -> Result<Run, Failure> {
        let engine = self.engine_for(nodes)?;
        let project = &engine.project;
        let options = self.run_options(project, nodes)?;
        let mut selected: BTreeSet<NodeId> = match &self.only {
            Some(only) => only.iter().filter_map(|id| project.by_unique_id(id)).map(|node| node.id).collect(),
            None => self.selection(project, &nodes.selection, kinds, options.state.clone())?,
        };
        selected.retain(|id| keep(project.node(*id)));
        if selected.is_empty() && !kinds.is_empty() {
            let warning = Diagnostic::new("nothing to do: no node is selected").code("NothingToDo");
            self.warn(project, &[warning])?;
        }
        Ok(Run::new(engine, options, selected, self.observer.clone()))
    }

    fn selection(
        &self,
        project: &Project,
        flags: &SelectionFlags,
        kinds: &[NodeKind],
        state: Option<Arc<State>>,
    ) -> Result<BTreeSet<NodeId>, Failure> {
        let (wanted, unwanted) =
            (kinds_named(&flags.resource_types, kinds)?, kinds_named(&flags.exclude_resource_types, kinds)?);
        let is_kept =
            |kind: &NodeKind| (wanted.is_empty() || wanted.contains(kind)) && !unwanted.contains(kind);
        let kinds: Vec<NodeKind> = kinds.iter().copied().filter(is_kept).collect();
        if kinds.is_empty() {
            return Ok(BTreeSet::new());
        }
        let in_project = || project.settings().flags.get("indirect_selection")?.as_str();
        let indirect =
            self.flags.indirect_selection.as_deref().or_else(in_project).map(str::parse).transpose()?;
        let SelectionFlags { select, exclude, selector, .. } = flags.clone();
        let selected = project.select(&Selection {
            select,
            exclude,
            selector,
            indirect: indirect.unwrap_or_default(),
            kinds,
            state,
        })?;
        self.warn(project, &selected.warnings)?;
        Ok(selected.nodes)
    }

    fn run_options(&self, project: &Project, nodes: &NodeFlags) -> Result<RunOptions> {
        let (flags, write) = (&self.flags, &nodes.write);
        let load = |folder: Option<&Path>| {
            folder.map(|at| State::load(project.root(), at).map(Arc::new)).transpose()
        };
        let state = load(flags.state.as_deref())?;
        let defer = if flags.defer {
            let state = load(flags.defer_state.as_deref())?.or_else(|| state.clone()).ok_or_else(|| {
                Diagnostic::new("--defer has nothing to defer to")
                    .hint("name an earlier target folder with --state")
            })?;
            state.require_manifest()?;
            Some(Defer { state, favor_state: flags.favor_state })
        } else {
            None
        };
        let event_time = write.event_time_start.zip(write.event_time_end);
        if event_time.is_some_and(|(start, end)| start >= end) {
            return Err(Diagnostic::new("--event-time-start must be before --event-time-end"));
        }
        Ok(RunOptions {
            full_refresh: write.full_refresh,
            empty: write.empty,
            store_failures: write.store_failures || is_on(project, "store_failures"),
            fail_fast: flags.fail_fast || is_on(project, "fail_fast"),
            audit_first: write.audit_first,
            allow_mass_delete: write.allow_mass_delete,
            event_time,
            sample: write.sample_span()?,
            state,
            defer,
            warnings: self.warning_policy(project)?,
            writes_files: true,
            prints: flags.print,
        })
    }

    fn warning_policy(&self, project: &Project) -> Result<WarningPolicy> {
        let options = match &self.flags.warn_error_options {
            Some(text) => tidemark_project::parse_vars(text, "--warn-error-options")?,
            None => project.settings().flags.get("warn_error_options").map(fields).unwrap_or_default(),
        };
        WarningPolicy::new(self.flags.warn_error || is_on(project, "warn_error"), &options)
    }

    fn warn(&self, project: &Project, warnings: &[Diagnostic]) -> Result<(), Failure> {
        for warning in self.warning_policy(project)?.sift(warnings)? {
            self.log(Level::Warn, warning.to_string());
        }
        Ok(())
    }

    /// Runs the task, and writes `manifest.json` and `run_results.json`.
    pub fn execute(&self, run: &Run, task: Task) -> Ending {
        let results = run.execute(task)?;
        self.write_artifacts(run, &results)?;
        self.exit_of(run, &results)
    }

    pub fn write_artifacts(&self, run: &Run, results: &[NodeResult]) -> Result<()> {
        if self.flags.write_json { artifacts::write_all(run, results) } else { Ok(()) }
    }

    /// A run that was cancelled from outside did not come to a verdict.
    pub fn exit_of(&self, run: &Run, results: &[NodeResult]) -> Ending {
        let failed_fast = run.options().fail_fast && results.iter().any(|result| result.status.is_failure());
        if self.cancel.is_cancelled() && !failed_fast {
            return Err(Diagnostic::new("cancelled; the nodes that had not finished were undone").into());
        }
        Ok(exit_of(results))
    }

    /// Closes the history.
    pub fn finish(&self, ended: &Ending) -> Exit {
        let (exit, error) = match ended {
            Ok(exit) => (*exit, None),
            Err(failure) => (Exit::Aborted, failure.0.first()),
        };
        let recorder = self.recorder.write().take();
        // When the command itself could not run, that is the news.
        if let (Some(Err(reason)), None) = (recorder.map(|recorder| recorder.finish(exit, error)), error) {
            self.log(Level::Info, format!("No history is kept: {}", reason.message));
        }
        exit
    }
}

fn is_on(project: &Project, flag: &str) -> bool {
    project.settings().flags.get(flag).is_some_and(|value| value == true)
}

fn fields(flags: &impl Serialize) -> Map {
    let Ok(Json::Object(mut fields)) = serde_json::to_value(flags) else { return Map::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}

fn kinds_named(names: &[String], all: &[NodeKind]) -> Result<Vec<NodeKind>> {
    let mut kinds = Vec::new();
    for name in names.iter().map(|name| name.to_lowercase()) {
        match (name.as_str(), NodeKind::from_name(&name)) {
            (_, Some(kind)) => kinds.push(kind),
            ("all", _) => kinds.extend(all),
            ("default", _) => kinds.extend(all.iter().filter(|kind| **kind != NodeKind::Analysis)),
            _ => {
                let error = Diagnostic::new(format!("`{name}` is not a resource type"));
                return Err(error.suggest(&name, NodeKind::ALL.map(NodeKind::as_str)));
            }
        }
    }
    Ok(kinds)
}
