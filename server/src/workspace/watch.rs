//! Reloads the project when its files change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tidemark_diagnostic::{Context, Result};
use tidemark_project::Settings;

use super::Workspace;

/// An editor's save or a checkout is a burst of events. It counts as over after this much quiet.
const QUIET: Duration = Duration::from_millis(60);
const LONGEST_BURST: Duration = Duration::from_secs(2);
const PROJECT_EXTENSIONS: [&str; 7] = ["sql", "yml", "yaml", "md", "csv", "py", "jinja"];

pub(super) fn follow(workspace: &Arc<Workspace>) -> Result<()> {
    let (sender, events) = mpsc::channel();
    // Reads are not reported: those of a large project's own reload could overflow the system's queue.
    let writes_only = Config::default().with_event_kinds(EventKindMask::CORE);
    let watcher = RecommendedWatcher::new(sender, writes_only).context("cannot watch files")?;
    let mut files = Files { watcher, events, folders: BTreeSet::new(), output: PathBuf::new() };
    files.watch(workspace)?;
    let workspace = Arc::downgrade(workspace);
    std::thread::Builder::new()
        .name("watch".into())
        .stack_size(tidemark_engine::STACK_BYTES)
        .spawn(move || files.reload_on_change(&workspace))?;
    Ok(())
}

struct Files {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// The folders that are watched with all they hold.
    folders: BTreeSet<PathBuf>,
    /// Where runs write, which may lie inside one of them.
    output: PathBuf,
}

impl Files {
    fn reload_on_change(&mut self, workspace: &Weak<Workspace>) {
        while let Ok(event) = self.events.recv() {
            if !event.is_ok_and(|event| self.matters(&event)) {
                continue;
            }
            let started = Instant::now();
            while self.events.recv_timeout(QUIET).is_ok() && started.elapsed() < LONGEST_BURST {}
            let Some(workspace) = workspace.upgrade() else { return };
            if let Err(error) = self.watch(&workspace) {
                tracing::warn!("pages may miss edits to the project: {error}");
            }
            if let Err(error) = workspace.reload() {
                tracing::warn!("the project does not load: {error}");
            }
        }
    }

    /// Only the project's own folders are followed: its root may also hold `.git` and a virtual environment.
    /// They are watched afresh each time, since one may have been made, replaced or newly named.
    fn watch(&mut self, workspace: &Workspace) -> Result<()> {
        let project = workspace.engine().project;
        let fresh = Settings::load(workspace.options());
        let settings = fresh.as_ref().unwrap_or(project.settings());
        let package = &settings.package;
        let named = [
            &package.model_paths,
            &package.seed_paths,
            &package.snapshot_paths,
            &package.test_paths,
            &package.analysis_paths,
            &package.macro_paths,
            &package.function_paths,
            &package.docs_paths,
        ];
        self.output.clone_from(&settings.target_path);
        self.folders = named.into_iter().flatten().map(|path| package.root.join(path)).collect();
        self.folders.insert(settings.packages_install_path.clone());

        let shallow = [Some(workspace.root()), project.target().file.parent()].into_iter().flatten();
        let shallow = shallow.map(|folder| (folder, RecursiveMode::NonRecursive));
        let deep = self.folders.iter().map(|folder| (folder.as_path(), RecursiveMode::Recursive));
        for (folder, mode) in shallow.chain(deep).filter(|(folder, _)| folder.is_dir()) {
            self.watcher.watch(folder, mode).context(format!("cannot watch {}", folder.display()))?;
        }
        Ok(())
    }

    fn matters(&self, event: &Event) -> bool {
        event.need_rescan() || event.paths.iter().any(|path| self.is_input(path))
    }

    fn is_input(&self, path: &Path) -> bool {
        if path.starts_with(&self.output) {
            return false;
        }
        match path.extension() {
            Some(extension) => PROJECT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)),
            // A folder that was moved in or out brings no events for its files.
            None => {
                path.ends_with(".dbtignore")
                    || self.folders.iter().any(|folder| path.starts_with(folder) || folder.starts_with(path))
            }
        }
    }
}
