//! The two output streams, and the progress bar that stays below what they show.

use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::run::NodeResult;

#[derive(Default)]
pub struct Screen {
    pub lost_output: Option<Diagnostic>,
    planned: usize,
    done: usize,
    bar: Option<ProgressBar>,
    /// The stage of each running node, by unique id.
    running: IndexMap<String, String>,
}

impl Screen {
    pub fn plan(&mut self, nodes: usize, has_bar: bool) {
        self.planned += nodes;
        let look = ProgressStyle::with_template("{bar:24.cyan/dim} {pos}/{len} {elapsed} {wide_msg:.dim}");
        self.bar = look.ok().filter(|_| has_bar).map(|look| {
            let bar = ProgressBar::new(self.planned as u64).with_style(look.progress_chars("━━─"));
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
    }

    pub fn start(&mut self, unique_id: &str) {
        if self.bar.is_some() {
            self.running.insert(unique_id.to_owned(), String::new());
        }
    }

    pub fn set_stage(&mut self, unique_id: &str, stage: &str, steps: Option<(u64, u64)>) {
        if let Some(shown) = self.running.get_mut(unique_id) {
            *shown = steps.map_or(format!(" ({stage})"), |(done, all)| format!(" ({stage} {done}/{all})"));
        }
    }

    /// Returns the node's place among those planned, such as ` 7/12`. A hook has none, and gets blanks.
    pub fn finish(&mut self, result: &NodeResult) -> String {
        self.running.shift_remove(&result.unique_id);
        let is_hook = result.kind == "operation";
        self.done += usize::from(!is_hook);
        let position = if is_hook { String::new() } else { format!("{}/{}", self.done, self.planned) };
        format!("{position:>0$}", 2 * self.planned.to_string().len() + 1)
    }

    /// To standard output. A reader that has gone away, as `head` does, is no fault; a full disk is.
    pub fn print(&mut self, text: &str) {
        if let Err(error) = self.above_bar(|| writeln!(io::stdout(), "{text}"))
            && error.kind() != ErrorKind::BrokenPipe
        {
            self.lost_output = Some(Diagnostic::from(error).context("cannot write to standard output"));
        }
    }

    /// To standard error.
    pub fn remark(&self, text: &str) {
        drop(self.above_bar(|| io::stderr().write_all(text.as_bytes())));
    }

    fn above_bar(&self, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn redraw(&mut self) {
        if self.done >= self.planned {
            self.clear_bar();
        }
        if let Some(bar) = &self.bar {
            let name = |(id, stage): (&String, &String)| {
                format!("{}{stage}", id.splitn(3, '.').last().unwrap_or(id))
            };
            bar.set_position(self.done as u64);
            bar.set_message(self.running.iter().map(name).join(", "));
        }
    }

    pub fn clear_bar(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}
