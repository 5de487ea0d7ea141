//! From flags to a run: the nodes that they select, and the options that they set.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::{Defer, Run, RunOptions};
use tidemark_project::{Node, NodeId, NodeKind, Project, Selection, Settings, State, WarningPolicy};
use tidemark_report::run::Level;

use super::{Failure, Invocation, fields};
use crate::cli::{NodeFlags, SelectionFlags};

impl Invocation {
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
            self.warn(project.settings(), &[warning])?;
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
        if selector.is_some() && !(select.is_empty() && exclude.is_empty()) {
            let warning = Diagnostic::new("--select and --exclude are ignored beside --selector")
                .hint("write `--select selector:NAME` to combine them");
            self.warn(project.settings(), &[warning.code("SelectExcludeIgnoredWithSelectorWarning")])?;
        }
        let selected = project.select(&Selection {
            select,
            exclude,
            selector,
            indirect: indirect.unwrap_or_default(),
            kinds,
            state,
        })?;
        self.warn(project.settings(), &selected.warnings)?;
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
            store_failures: write.store_failures || project.settings().has_flag("store_failures"),
            fail_fast: flags.fail_fast.unwrap_or_else(|| project.settings().has_flag("fail_fast")),
            audit_first: write.audit_first,
            allow_mass_delete: write.allow_mass_delete,
            event_time,
            sample: write.sample_span()?,
            state,
            defer,
            warnings: self.warning_policy(project.settings())?,
            writes_files: true,
            prints: flags.print,
            logs_sql: flags.threshold() == Some(Level::Debug),
        })
    }

    fn warning_policy(&self, settings: &Settings) -> Result<WarningPolicy> {
        let options = match &self.flags.warn_error_options {
            Some(text) => tidemark_project::parse_vars(text, "--warn-error-options")?,
            None => settings.flags.get("warn_error_options").map_or_default(fields),
        };
        WarningPolicy::new(self.flags.warn_error.unwrap_or_else(|| settings.has_flag("warn_error")), &options)
    }

    /// Shows the warnings, or fails with those that `--warn-error` makes errors.
    pub fn warn(&self, settings: &Settings, warnings: &[Diagnostic]) -> Result<(), Failure> {
        for warning in self.warning_policy(settings)?.sift(warnings)? {
            self.log(Level::Warn, warning.to_string());
        }
        Ok(())
    }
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
