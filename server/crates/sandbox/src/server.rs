//! The running server process.

use std::io;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tidemark_diagnostic::Result;

use crate::cluster::Cluster;
use crate::{HOST, cannot_start};

const SETTINGS: [&str; 4] =
    ["unix_socket_directories=", "fsync=on", "max_connections=200", "shared_buffers=256MB"];
const START_PATIENCE: Duration = Duration::from_mins(2);

#[derive(Debug, Clone, Copy)]
pub enum Shutdown {
    /// Sessions are rolled back and a checkpoint is written.
    Clean,
    /// As in a power cut: the next start recovers from the write-ahead log.
    Crash,
}

pub struct Server {
    postgres: Child,
    /// Waits on a pipe from this process and stops the server when it closes, even after `kill -9`.
    watchdog: Child,
}

impl Server {
    pub fn start_on_free_port(cluster: &Cluster) -> Result<(Self, u16)> {
        let attempt = || {
            let port = TcpListener::bind((HOST, 0))
                .and_then(|socket| socket.local_addr())
                .map_err(cannot_start)?
                .port();
            Ok((Self::start(cluster, port)?, port))
        };
        // Another process may take the port between our look and the server's bind.
        attempt().or_else(|_: tidemark_diagnostic::Diagnostic| attempt())
    }

    pub fn start(cluster: &Cluster, port: u16) -> Result<Self> {
        let mut server = Self::spawn(cluster, port).map_err(cannot_start)?;
        let deadline = Instant::now() + START_PATIENCE;
        while matches!(server.postgres.try_wait(), Ok(None)) && Instant::now() < deadline {
            let status = fs_err::read_to_string(cluster.data.join("postmaster.pid")).unwrap_or_default();
            if status.lines().any(|line| line.trim() == "ready") {
                return Ok(server);
            }
            sleep(Duration::from_millis(10));
        }
        server.stop(Shutdown::Crash);
        Err(cannot_start(fs_err::read_to_string(&cluster.log).map_err(cannot_start)?.trim()))
    }

    fn spawn(cluster: &Cluster, port: u16) -> io::Result<Self> {
        // The lock proves the file stale, which PostgreSQL cannot tell once its pid has been reused.
        let pid_file = cluster.data.join("postmaster.pid");
        if pid_file.exists() {
            fs_err::remove_file(pid_file)?;
        }
        // Each gets a process group of its own, so that Ctrl-C lets the caller finish its work first.
        let postgres = cluster
            .command("postgres")
            .arg("-D")
            .arg(&cluster.data)
            .args(["-h", HOST, "-p", &port.to_string()])
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .stdin(cluster.lock.try_clone()?)
            .stdout(Stdio::null())
            .stderr(fs_err::File::create(&cluster.log)?.into_file())
            .process_group(0)
            .spawn()?;
        let watchdog = Command::new("sh")
            .args(["-c", r#"read -r _; kill -INT "$0""#, &postgres.id().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { postgres, watchdog })
    }

    /// Each step can fail only because its process has already ended.
    pub fn stop(mut self, how: Shutdown) {
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
        let signal = match how {
            Shutdown::Clean => Signal::SIGINT,
            Shutdown::Crash => Signal::SIGQUIT,
        };
        if matches!(self.postgres.try_wait(), Ok(None)) {
            let _ = kill(Pid::from_raw(self.postgres.id().cast_signed()), signal);
            let _ = self.postgres.wait();
        }
    }
}
