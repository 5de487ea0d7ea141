//! Accounts, sign-in, roles and forgery. A request that names a proxy needs an account even on loopback.

mod pages;
mod sign_in;
mod walk;

use std::io::{Seek, Write};

use tidemark_tests::{Output, Process, Request, Response, Scratch, Server};

const PASSWORD: &str = "correct horse";

/// Runs a `user` command with `password` on its standard input.
fn user_command(project: &Scratch, arguments: &str, password: &str) -> Output {
    let mut input = tempfile::tempfile().unwrap();
    writeln!(input, "{password}").unwrap();
    input.rewind().unwrap();
    Process::spawn(project.command(&format!("user {arguments}")).stdin(input)).wait()
}

fn add_account(project: &Scratch, name: &str, role: &str) {
    user_command(project, &format!("add {name} --role {role}"), PASSWORD).succeeds();
}

fn proxied(server: &Server, method: &str, path: &str) -> Request {
    server.request(method, path).header("x-forwarded-for", "127.0.0.1")
}

fn sign_in(server: &Server, name: &str, password: &str) -> Response {
    proxied(server, "POST", "/signin").form(&[("name", name), ("password", password)]).send()
}

#[track_caller]
fn cookie(server: &Server, name: &str) -> String {
    let answer = sign_in(server, name, PASSWORD).has_status(303);
    answer.header("set-cookie").unwrap().split(';').next().unwrap().to_owned()
}
