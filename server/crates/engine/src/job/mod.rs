//! One node's work, on one session.

mod database;
mod outcome;
mod rendering;
mod write;

use std::sync::Arc;

pub(crate) use database::Adapter;
pub use outcome::Outcome;
use parking_lot::Mutex;
pub use rendering::Rendering;
pub(crate) use rendering::{as_incremental, runtime};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Node, Project, QueryComment, Runtime};
use tidemark_report::run::{Event, Level};
use tidemark_template::value;
use tidemark_warehouse::{Relation, Session};
pub use write::Stages;

use crate::{Engine, Run, RunOptions, artifacts};

pub struct Job<'a> {
    pub node: &'a Node,
    pub session: Session,
    pub run: Run,
    compiled: Mutex<Option<Arc<str>>>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(run: Run, node: &'a Node, session: Session) -> Self {
        if run.options().logs_sql {
            let (run, id) = (run.clone(), node.id);
            session.listen(move |sql| run.log(Level::Debug, Some(run.engine().project.node(id)), sql));
        }
        Self { node, session, run, compiled: Mutex::default() }
    }

    /// Another node's job on the same session, and so in the same transaction.
    pub fn for_node<'b>(&self, node: &'b Node) -> Job<'b> {
        Job::new(self.run.clone(), node, self.session.clone())
    }

    pub fn engine(&self) -> &Engine {
        self.run.engine()
    }

    pub fn project(&self) -> &Project {
        &self.engine().project
    }

    pub fn options(&self) -> &RunOptions {
        self.run.options()
    }

    pub fn relation(&self) -> Relation {
        crate::relation_of(self.node)
    }

    /// The node's own `full_refresh`, or else the flag.
    pub fn full_refresh(&self) -> bool {
        self.node.config.full_refresh(self.options().full_refresh)
    }

    /// The node's SQL, rendered once. It may end in a comment, so start a new line after it.
    pub fn compile(&self) -> Result<Arc<str>> {
        let known = self.compiled.lock().clone();
        known.map_or_else(|| self.compile_with(&Rendering::default()), Ok)
    }

    /// Renders again. The result is what [`Self::compile`], artifacts and errors refer to from now on.
    pub fn compile_with(&self, rendering: &Rendering) -> Result<Arc<str>> {
        self.compile_in(&self.runtime(rendering)?)
    }

    /// As [`Self::compile_with`], for a [`Self::runtime`] that the caller has adjusted.
    pub fn compile_in(&self, runtime: &Runtime) -> Result<Arc<str>> {
        let compiled = self.project().compile(self.node, runtime)?;
        self.save("compiled", &compiled.sql)?;
        let sql: Arc<str> = without_terminator(&compiled.sql).into();
        *self.compiled.lock() = Some(sql.clone());
        self.run.compiled().insert(self.node.id, compiled);
        Ok(sql)
    }

    /// Renders other text, such as a hook, in the node's context.
    pub fn render(&self, text: &str) -> Result<String> {
        self.project().render(Some(self.node), text, &self.runtime(&Rendering::default())?)
    }

    /// What the node's templates see: this session, and references as the run's flags make them.
    pub fn runtime(&self, rendering: &Rendering) -> Result<Runtime> {
        self.label_queries()?;
        Ok(runtime(&self.run, &self.session, Some(self.node), rendering))
    }

    fn label_queries(&self) -> Result<()> {
        let project = self.project();
        let (template, append) = match &project.settings().query_comment {
            QueryComment::Off => return Ok(()),
            QueryComment::Default => (None, false),
            QueryComment::Custom { comment, append } => (comment.as_deref(), *append),
        };
        let comment = if let Some(template) = template {
            let mut runtime = self.run.runtime().clone();
            runtime.names.insert("node".into(), value::from_json(&project.node_json(self.node, None)));
            runtime.names.insert("connection_name".into(), self.node.unique_id.as_str().into());
            project.render(None, template, &runtime).map_err(|error| error.note("in `query-comment`"))?
        } else {
            let target = project.target();
            let fields = [("profile_name", &target.profile_name), ("target_name", &target.name)];
            let fields = fields.map(|(key, value)| format!("\"{key}\": {value:?}")).join(", ");
            format!("{{\"app\": \"tidemark\", {fields}, \"node_id\": {:?}}}", self.node.unique_id)
        };
        if !comment.trim().is_empty() {
            self.session.set_comment(comment.trim(), append);
        }
        Ok(())
    }

    /// Keeps the node's main statement under `target/run`.
    pub fn record_statement(&self, sql: &str) -> Result<()> {
        self.save("run", sql)
    }

    fn save(&self, folder: &str, sql: &str) -> Result<()> {
        if !self.options().writes_files {
            return Ok(());
        }
        artifacts::write_sql(
            &self.project().settings().target_path.join(folder).join(self.node.artifact_path()),
            sql,
        )
    }

    pub fn log(&self, level: Level, message: &str) {
        self.run.log(level, Some(self.node), message);
    }

    /// Shows a warning, or returns it under `--warn-error`.
    pub fn warn(&self, warning: Diagnostic) -> Result<()> {
        self.run.warn(Some(self.node), warning)
    }

    /// `steps` is (done, in all), where they can be counted.
    pub fn progress(&self, stage: &str, steps: Option<(u64, u64)>) {
        self.run.emit(&Event::Progress {
            unique_id: self.node.unique_id.clone(),
            stage: stage.into(),
            steps,
        });
    }
}

/// A query as it can stand inside another.
pub(crate) fn without_terminator(query: &str) -> &str {
    query.trim_end_matches(|c: char| c == ';' || c.is_whitespace())
}
