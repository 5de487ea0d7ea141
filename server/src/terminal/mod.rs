//! Shows a command's events: a progress bar on a terminal, plain lines otherwise, or JSON.
//!
//! A command's own data goes to standard output and everything else to standard error. JSON logs go to
//! standard output, where the tools that read dbt's expect them.

mod json;
mod table;

use std::fmt::Write as _;
use std::io::Write as _;
use std::time::{Duration, Instant};

use console::{Color, style};
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use parking_lot::Mutex;
pub use table::table;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::run::{Event, Level, NodeResult, Status};

use crate::cli::{GlobalFlags, LogFormat};

pub struct Terminal {
    format: LogFormat,
    /// `None` shows nothing.
    threshold: Option<Level>,
    lists_nodes: bool,
    started: Instant,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    planned: usize,
    done: usize,
    bar: Option<ProgressBar>,
    /// The stage of each running node, by unique id.
    running: IndexMap<String, String>,
    counts: IndexMap<Status, usize>,
    problems: Vec<NodeResult>,
}

impl Terminal {
    pub fn new(flags: &GlobalFlags, lists_nodes: bool) -> Self {
        if !flags.use_colors || flags.log_format == LogFormat::Json {
            console::set_colors_enabled(false);
            console::set_colors_enabled_stderr(false);
        }
        let threshold = match flags.log_level.as_deref().map(str::to_lowercase).as_deref() {
            Some("none") => None,
            _ if flags.quiet => Some(Level::Error),
            _ if flags.debug => Some(Level::Debug),
            Some("debug") => Some(Level::Debug),
            Some("warn") => Some(Level::Warn),
            Some("error") => Some(Level::Error),
            _ => Some(Level::Info),
        };
        Self {
            format: flags.log_format,
            threshold,
            lists_nodes,
            started: Instant::now(),
            progress: Mutex::default(),
        }
    }

    pub fn show(&self, event: &Event) {
        let mut progress = self.progress.lock();
        match event {
            Event::Planned(nodes) => {
                progress.planned += nodes.len();
                progress.bar = self.bar(progress.planned);
            }
            Event::NodeStarted { unique_id, .. } => {
                if progress.bar.is_some() {
                    progress.running.insert(unique_id.clone(), String::new());
                }
                if self.format == LogFormat::Json && self.lists_nodes && self.shows(Level::Info) {
                    progress.print(&json::started(unique_id));
                }
            }
            Event::Progress { unique_id, stage, steps } => {
                if let Some(shown) = progress.running.get_mut(unique_id) {
                    *shown =
                        steps.map_or(format!(" ({stage})"), |(done, all)| format!(" ({stage} {done}/{all})"));
                }
            }
            Event::NodeFinished(result) => self.finish_node(&mut progress, result),
            Event::Log { level, message, .. } => self.log(&progress, *level, message, None),
            Event::Output(text) if self.format == LogFormat::Json && !self.is_quiet() => {
                progress.print(&json::line(Level::Info, "PrintEvent", text, None));
            }
            Event::Output(text) => progress.print(text),
        }
        progress.redraw();
    }

    /// Ends with the problems in full and the totals, so that they are what stays on the screen.
    pub fn close(&self, errors: &[Diagnostic]) {
        let mut progress = std::mem::take(&mut *self.progress.lock());
        if let Some(bar) = progress.bar.take() {
            bar.finish_and_clear();
        }
        for result in &progress.problems {
            let reason = result.error.as_ref().map(ToString::to_string).or_else(|| result.message.clone());
            let message = format!("{} {}: {}", result.kind, result.name, reason.unwrap_or_default());
            self.log(&progress, level_of(result.status), &message, None);
        }
        for error in errors {
            self.log(&progress, Level::Error, &error.to_string(), None);
        }
        if errors.len() > 1 {
            self.log(&progress, Level::Info, &format!("\nStopped by {} errors.", errors.len()), None);
        } else if !progress.counts.is_empty() && self.lists_nodes {
            self.log(&progress, Level::Info, &self.totals(&progress), None);
        }
    }

    fn shows(&self, level: Level) -> bool {
        self.threshold.is_some_and(|threshold| level >= threshold)
    }

    fn is_quiet(&self) -> bool {
        !self.shows(Level::Info)
    }

    fn bar(&self, planned: usize) -> Option<ProgressBar> {
        if self.format == LogFormat::Json || self.is_quiet() || !console::user_attended_stderr() {
            return None;
        }
        let look =
            ProgressStyle::with_template("{bar:24.cyan/dim} {pos}/{len} {elapsed} {wide_msg:.dim}").ok()?;
        let bar = ProgressBar::new(planned as u64).with_style(look.progress_chars("━━─"));
        bar.enable_steady_tick(Duration::from_millis(200));
        Some(bar)
    }

    fn finish_node(&self, progress: &mut Progress, result: &NodeResult) {
        progress.running.shift_remove(&result.unique_id);
        *progress.counts.entry(result.status).or_default() += 1;
        let is_hook = result.kind == "operation";
        progress.done += usize::from(!is_hook);
        if level_of(result.status) > Level::Info {
            progress.problems.push(result.clone());
        }
        if !self.lists_nodes || self.is_quiet() {
            return;
        }
        let width = progress.planned.to_string().len();
        let position =
            if is_hook { String::new() } else { format!("{}/{}", progress.done, progress.planned) };
        let status =
            style(format!("{:<7}", result.status.as_str())).for_stderr().fg(colour_of(result.status));
        let mut line = format!("{position:>0$} {status} {1} {2}", 2 * width + 1, result.kind, result.name);
        if result.status != Status::Skipped {
            let message = result.message.as_ref().map(|message| format!("{message}, ")).unwrap_or_default();
            let _ = write!(
                line,
                " {}",
                style(format!("[{message}{:.2} s]", result.seconds())).for_stderr().dim()
            );
        }
        self.log(progress, Level::Info, &line, Some(result));
    }

    fn log(&self, progress: &Progress, level: Level, message: &str, node: Option<&NodeResult>) {
        if !self.shows(level) {
            return;
        }
        if self.format == LogFormat::Json {
            let name = if node.is_some() { "NodeFinished" } else { "Note" };
            return progress.print(&json::line(level, name, message.trim(), node));
        }
        let label = |word: &str, colour| format!("\n{}: ", style(word).for_stderr().bold().fg(colour));
        let label = match level {
            Level::Error => label("error", Color::Red),
            Level::Warn => label("warning", Color::Yellow),
            Level::Info | Level::Debug => String::new(),
        };
        progress.above_bar(|| std::io::stderr().write_all(format!("{label}{message}\n").as_bytes()));
    }

    /// In dbt's words, which scripts look for.
    fn totals(&self, progress: &Progress) -> String {
        let count = |counted: &dyn Fn(Status) -> bool| -> usize {
            progress.counts.iter().filter(|(status, _)| counted(**status)).map(|(_, count)| count).sum()
        };
        format!(
            "\nFinished in {:.2} s.\nDone. PASS={} WARN={} ERROR={} SKIP={} NO-OP={} TOTAL={}",
            self.started.elapsed().as_secs_f64(),
            count(&|status| matches!(status, Status::Success | Status::Pass)),
            count(&|status| status == Status::Warn),
            count(&Status::is_failure),
            count(&|status| status == Status::Skipped),
            count(&|status| status == Status::NoOp),
            count(&|_| true),
        )
    }
}

impl Progress {
    fn print(&self, text: &str) {
        self.above_bar(|| writeln!(std::io::stdout(), "{text}"));
    }

    /// A reader that has gone away, as `head` does, must not stop the work.
    fn above_bar(&self, write: impl FnOnce() -> std::io::Result<()>) {
        drop(match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        });
    }

    fn redraw(&mut self) {
        if let Some(bar) = self.bar.take_if(|_| self.done >= self.planned) {
            bar.finish_and_clear();
        }
        if let Some(bar) = &self.bar {
            let name = |(id, stage): (&String, &String)| {
                format!("{}{stage}", id.splitn(3, '.').last().unwrap_or(id))
            };
            bar.set_position(self.done as u64);
            bar.set_message(self.running.iter().map(name).join(", "));
        }
    }
}

fn level_of(status: Status) -> Level {
    match status {
        _ if status.is_failure() => Level::Error,
        Status::Warn => Level::Warn,
        _ => Level::Info,
    }
}

fn colour_of(status: Status) -> Color {
    match status {
        _ if status.is_failure() => Color::Red,
        Status::Success | Status::Pass => Color::Green,
        _ => Color::Yellow,
    }
}
