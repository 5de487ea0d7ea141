//! One command being carried out, from the terminal or from the queue.

mod select;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Serialize;
use tidemark_diagnostic::{Diagnostic, Result, secrets};
use tidemark_engine::{Engine, Observer, Run, Task, artifacts, exit_of};
use tidemark_project::{Flags, Json, LoadOptions, Map, Project};
use tidemark_report::access::Caller;
use tidemark_report::run::{Event, Exit, Level, NodeResult};
use tidemark_store::runs::{NewRun, Recorder, Recording, Scope};
use tidemark_warehouse::Cancel;

use crate::cli::{Cli, GlobalFlags, History, NodeFlags};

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
    pub cancel: Cancel,
    /// Unique ids that take the place of the command's selection, for a retry.
    pub only: Option<HashSet<String>>,
    /// `None` when the command is not recorded, or its caller records it.
    pub history: Option<History>,
    own_args: Map,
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

    /// The same invocation, with arguments of its command alone that `retry` must find in `run_results.json`.
    pub fn with_args<const N: usize>(&self, args: [(&str, Json); N]) -> Self {
        Self {
            own_args: args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            ..self.clone()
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
        let (flags, options) = (&self.flags, self.flags.load_options()?);
        for (_, value) in options.vars.iter().filter(|(name, _)| name.starts_with("DBT_ENV_SECRET")) {
            secrets::register(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        let mut other: Map =
            fields(flags).into_iter().chain(fields(nodes)).chain(self.own_args.clone()).collect();
        other.insert("vars".into(), options.vars.clone().into());
        other.insert("invocation_command".into(), format!("tidemark {}", self.command_line()).into());
        let flags = Flags {
            which: self.which.into(),
            full_refresh: nodes.write.full_refresh,
            empty: nodes.write.empty,
            store_failures: nodes.write.store_failures,
            fail_fast: flags.fail_fast.unwrap_or_default(),
            warn_error: flags.warn_error.unwrap_or_default(),
            other,
        };
        Ok(LoadOptions { flags, ..options })
    }

    /// Masked word by word, since quoting could disguise a secret.
    fn command_line(&self) -> String {
        let words: Vec<_> = self.words.iter().map(|word| secrets::mask(word)).collect();
        shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
    }

    /// Reads the project, shows its warnings, and starts the history.
    pub fn engine(&self) -> Result<Engine, Failure> {
        self.engine_for(&NodeFlags::default())
    }

    fn engine_for(&self, nodes: &NodeFlags) -> Result<Engine, Failure> {
        let project = Project::load(&self.load_options_for(nodes)?)?;
        self.warn(project.settings(), project.warnings())?;
        let mut engine = Engine::new(project);
        engine.warehouse = engine.warehouse.cancelled_by(&self.cancel);
        if let Some(history) = self.history {
            let (project, target) = (&engine.project, engine.project.target());
            let author = Caller::local().name;
            let root = project.root().to_owned();
            let retention = Box::new(move || crate::settings::retention(&root));
            let run = NewRun::terminal(
                Scope::new(project.name(), &target.name, &target.schema),
                self.command_line(),
                author,
            );
            let start = || {
                Recorder::start(&engine.warehouse, Recording::New(run, retention), history == History::Builds)
            };
            self.recorder.write().get_or_insert_with(start);
        }
        *self.engine.write() = Some(engine.clone());
        Ok(engine)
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

fn fields(flags: &impl Serialize) -> Map {
    let Ok(Json::Object(mut fields)) = serde_json::to_value(flags) else { return Map::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}
