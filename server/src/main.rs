//! The command line and the server.

#![recursion_limit = "512"]

mod backend;
mod cli;
mod commands;
mod invocation;
mod service;
mod settings;
mod terminal;
mod web;
mod workspace;

use std::sync::Arc;

use tidemark_diagnostic::Diagnostic;
use tidemark_engine::STACK_BYTES;
use tidemark_report::run::Exit;
use tidemark_warehouse::Cancel;
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::Cli;
use crate::invocation::Invocation;
use crate::terminal::Terminal;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // Huge pages would inflate each thread's heap, and are slow to fault in on virtual machines.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_thp_disable(true);
    hide_caught_panics();
    if let Err(error) = cli::load_dot_env() {
        clap::Error::raw(clap::error::ErrorKind::Io, format!("{error}\n")).exit();
    }
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // Parsing renders templates on rayon's threads, and a command renders them on its own.
    drop(rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global());
    let command = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(words));
    drop(command.map(std::thread::JoinHandle::join));
    std::process::exit(Exit::Aborted as i32);
}

/// The YAML parser panics on a few malformed tags, which its caller catches and reports as a mistake.
fn hide_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("libyaml-safer")) {
            report(panic);
        }
    }));
}

/// Ends the process itself, since freeing a large project would only take time.
fn run(words: Vec<String>) {
    let cli = Cli::of_terminal(&words).unwrap_or_else(|error| error.exit());
    let terminal = Arc::new(Terminal::new(&cli.flags, cli.command.lists_nodes()));
    let observer = terminal.clone();
    let invocation = Invocation::new(&cli, words, Arc::new(move |event| observer.show(event)));
    if cli.command.history().is_some() {
        cancel_on_signal(invocation.cancel.clone());
    }
    let ended = commands::execute(&cli.command, &invocation);
    let exit = invocation.finish(&ended);
    let mut errors = ended.err().map_or_default(|failure| failure.0);
    errors.extend(terminal.lost_output());
    terminal.close(&errors);
    let exit = if errors.is_empty() { exit } else { Exit::Aborted };
    std::process::exit(exit as i32);
}

/// The first Ctrl-C or SIGTERM cancels the running queries; a second Ctrl-C ends the process at once.
fn cancel_on_signal(cancel: Cancel) {
    std::thread::spawn(move || -> Result<(), Diagnostic> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let (mut interrupt, mut terminate) =
                (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            cancel.cancel();
            interrupt.recv().await;
            std::process::exit(Exit::Aborted as i32)
        })
    });
}
