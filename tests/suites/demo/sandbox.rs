use std::net::TcpStream;
use std::process::Command;

use nix::sys::signal::Signal;
use tidemark_sandbox::{HOST, Sandbox, Shutdown};
use tidemark_tests::{Postgres, Process, json, wait_until};

#[test]
fn data_survives_a_crash_and_a_stale_pid_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut sandbox = Sandbox::start(folder.path()).unwrap();
    let server = Postgres::of(&sandbox);
    assert!(Postgres { password: "wrong".into(), ..server.clone() }.try_connect("postgres").is_err());
    server.connect("postgres").assert_rows(
        "create table kept as select 7 as n; select current_setting('fsync'), current_setting('listen_addresses')",
        json!([["on", HOST]]),
    );
    sandbox.restart(Shutdown::Crash).unwrap();
    assert_eq!(server.connect("postgres").value("table kept"), 7);

    let second = Sandbox::start(folder.path()).err().unwrap();
    assert!(second.to_string().contains("in use"), "{second}");

    let pid_file = folder.path().join("data/postmaster.pid");
    let stale = fs_err::read(&pid_file).unwrap();
    drop(sandbox);
    fs_err::write(pid_file, stale).unwrap();
    let sandbox = Sandbox::start(folder.path()).unwrap();
    assert_eq!(Postgres::of(&sandbox).connect("postgres").value("table kept"), 7);
}

#[test]
fn the_server_stops_when_its_owner_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_with-postgres"));
    command.args(["sh", "-c", "echo port $PGPORT; while kill -0 $PPID; do sleep 0.1; done"]);
    let mut owner = Process::spawn(command.env("TMPDIR", folder.path()));
    let port: u16 = owner.wait_for_line("port ").trim_start_matches("port ").parse().unwrap();
    assert!(TcpStream::connect((HOST, port)).is_ok());
    owner.signal(Signal::SIGKILL);
    wait_until("the server to stop", || TcpStream::connect((HOST, port)).is_err());
}
