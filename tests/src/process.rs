//! Runs the real binary and checks what it printed.

use std::env;
use std::fmt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::{repository, wait_for};

/// The binary under test with `arguments`, split as a shell would.
pub fn tidemark(arguments: &str) -> Command {
    let binary =
        env::var_os("TIDEMARK_BIN").map_or_else(|| repository().join("target/debug/tidemark"), PathBuf::from);
    assert!(binary.is_file(), "{} is missing: run `cargo build`", binary.display());
    let mut command = Command::new(binary);
    command.args(shlex::split(arguments).unwrap()).env("NO_COLOR", "1").stdin(Stdio::null());
    command
}

/// A running command, killed when dropped.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child =
            command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id().cast_signed()), signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// What it has printed so far.
    pub fn output(&self) -> Output {
        let read = |file: &NamedTempFile| String::from_utf8_lossy_owned(fs_err::read(file.path()).unwrap());
        Output { code: None, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }

    /// Waits for a whole line that contains `text`, and returns that line.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) -> String {
        wait_for(text, || {
            let running = self.is_running();
            let output = self.output();
            let mut lines = output.stdout.split_inclusive('\n').chain(output.stderr.split_inclusive('\n'));
            let found = lines.find(|line| line.ends_with('\n') && line.contains(text));
            assert!(running || found.is_some(), "the command ended without printing {text:?}\n{output}");
            found.map(|line| line.trim_end().to_owned())
        })
    }

    #[track_caller]
    pub fn wait(&mut self) -> Output {
        let status = wait_for("the command to end", || self.child.try_wait().unwrap());
        Output { code: status.code(), ..self.output() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What a command did. The assertions chain, and ignore letter case.
#[derive(Debug, Clone)]
pub struct Output {
    /// `None` while it runs, or if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn mentions(&self, text: &str) -> bool {
        self.to_string().to_lowercase().contains(&text.to_lowercase())
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "exit {:?}, expected {code}\n{self}", self.code);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.mentions(text), "the output lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.mentions(text), "the output has {text:?}\n{self}");
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.stdout, self.stderr)
    }
}
