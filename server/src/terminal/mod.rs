//! Shows a command's events: a progress bar on a terminal, plain lines otherwise, or JSON.
//!
//! A command's own data goes to standard output and everything else to standard error. JSON logs go to
//! standard output, where the tools that read dbt's expect them.

mod json;
mod screen;
mod table;

use std::fmt::Write as _;
use std::time::Instant;

use console::{Color, style};
use indexmap::IndexMap;
use parking_lot::Mutex;
pub use table::{listing, table};
use tidemark_diagnostic::Diagnostic;
use tidemark_report::run::{Event, Level, NodeResult, Status};

use self::screen::Screen;
use crate::cli::{GlobalFlags, LogFormat};

pub struct Terminal {
    format: LogFormat,
    /// `None` shows nothing.
    threshold: Option<Level>,
    lists_nodes: bool,
    started: Instant,
    screen: Mutex<Screen>,
    tally: Mutex<Tally>,
}

/// What the closing lines tell.
#[derive(Default)]
struct Tally {
    counts: IndexMap<Status, usize>,
    problems: Vec<NodeResult>,
}

impl Terminal {
    pub fn new(flags: &GlobalFlags, lists_nodes: bool) -> Self {
        if !flags.use_colors || flags.log_format == LogFormat::Json {
            console::set_colors_enabled(false);
            console::set_colors_enabled_stderr(false);
        }
        Self {
            format: flags.log_format,
            threshold: flags.threshold(),
            lists_nodes,
            started: Instant::now(),
            screen: Mutex::default(),
            tally: Mutex::default(),
        }
    }

    pub fn show(&self, event: &Event) {
        let mut screen = self.screen.lock();
        match event {
            Event::Planned(nodes) => {
                let has_bar =
                    self.format == LogFormat::Text && !self.is_quiet() && console::user_attended_stderr();
                screen.plan(nodes.len(), has_bar);
            }
            Event::NodeStarted { unique_id, .. } => {
                screen.start(unique_id);
                if self.format == LogFormat::Json && self.lists_nodes && self.shows(Level::Info) {
                    screen.print(&json::started(unique_id));
                }
            }
            Event::Progress { unique_id, stage, steps } => screen.set_stage(unique_id, stage, *steps),
            Event::NodeFinished(result) => self.finish_node(&mut screen, result),
            Event::Log { level, message, .. } => self.log(&mut screen, *level, message, None),
            Event::Output(text) if self.format == LogFormat::Json && !self.is_quiet() => {
                screen.print(&json::line(Level::Info, "PrintEvent", text, None));
            }
            Event::Output(text) => screen.print(text),
        }
        screen.redraw();
    }

    /// Why the command's own data did not all reach standard output.
    pub fn lost_output(&self) -> Option<Diagnostic> {
        self.screen.lock().lost_output.take()
    }

    /// Ends with the problems in full and the totals, so that they are what stays on the screen.
    pub fn close(&self, errors: &[Diagnostic]) {
        let mut screen = self.screen.lock();
        screen.clear_bar();
        let Tally { counts, problems } = std::mem::take(&mut *self.tally.lock());
        for result in &problems {
            let reason = result.error.as_ref().map(ToString::to_string).or_else(|| result.message.clone());
            let message = format!("{} {}: {}", result.kind, result.name, reason.unwrap_or_default());
            self.log(&mut screen, level_of(result.status), &message, None);
        }
        for error in errors {
            self.log(&mut screen, Level::Error, &error.to_string(), None);
        }
        if errors.len() > 1 {
            self.log(&mut screen, Level::Info, &format!("\nStopped by {} errors.", errors.len()), None);
        } else if !counts.is_empty() && self.lists_nodes {
            self.log(&mut screen, Level::Info, &self.totals(&counts), None);
        }
    }

    fn shows(&self, level: Level) -> bool {
        self.threshold.is_some_and(|threshold| level >= threshold)
    }

    fn is_quiet(&self) -> bool {
        !self.shows(Level::Info)
    }

    fn finish_node(&self, screen: &mut Screen, result: &NodeResult) {
        let position = screen.finish(result);
        let mut tally = self.tally.lock();
        *tally.counts.entry(result.status).or_default() += 1;
        if level_of(result.status) > Level::Info {
            tally.problems.push(result.clone());
        }
        if !self.lists_nodes || self.is_quiet() {
            return;
        }
        let status =
            style(format!("{:<7}", result.status.as_str())).for_stderr().fg(colour_of(result.status));
        let mut line = format!("{position} {status} {} {}", result.kind, result.name);
        if result.status != Status::Skipped {
            let message = result.message.as_ref().map_or_default(|message| format!("{message}, "));
            let _ = write!(
                line,
                " {}",
                style(format!("[{message}{:.2} s]", result.seconds())).for_stderr().dim()
            );
        }
        self.log(screen, Level::Info, &line, Some(result));
    }

    fn log(&self, screen: &mut Screen, level: Level, message: &str, node: Option<&NodeResult>) {
        if !self.shows(level) {
            return;
        }
        if self.format == LogFormat::Json {
            let name = if node.is_some() { "NodeFinished" } else { "Note" };
            return screen.print(&json::line(level, name, message.trim(), node));
        }
        let label = |word: &str, colour| format!("\n{}: ", style(word).for_stderr().bold().fg(colour));
        let label = match level {
            Level::Error => label("error", Color::Red),
            Level::Warn => label("warning", Color::Yellow),
            Level::Info | Level::Debug => String::new(),
        };
        screen.remark(&format!("{label}{message}\n"));
    }

    /// In dbt's words, which scripts look for.
    fn totals(&self, counts: &IndexMap<Status, usize>) -> String {
        let count = |counted: &dyn Fn(Status) -> bool| -> usize {
            counts.iter().filter(|(status, _)| counted(**status)).map(|(_, count)| count).sum()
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
