//! Times Tidemark's commands and pages, and prints medians.
//!
//! `bench [--peer PROGRAM] [--scale N] [WORKLOAD…]`. The peer, dbt say, gets the same work in turn.

mod workloads;

use std::process::Command;
use std::time::{Duration, Instant};

use tidemark_tests::Scratch;
use workloads::Workload;

const ROUNDS: usize = 3;
const PAGE_REQUESTS: usize = 100;

fn main() {
    let (mut peer, mut scale, mut names) = (None, 1, Vec::new());
    let mut words = std::env::args().skip(1);
    while let Some(word) = words.next() {
        match word.as_str() {
            "--peer" => peer = words.next(),
            "--scale" => scale = words.next().unwrap().parse().unwrap(),
            _ => names.push(word),
        }
    }
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    for workload in workloads::all(scale).iter().filter(|workload| is_wanted(workload.name)) {
        let ours = time(workload, None).as_secs_f64();
        let theirs = peer.as_deref().map(|peer| time(workload, Some(peer)).as_secs_f64());
        let against = theirs.map(|theirs| format!(" against {theirs:6.2} s, {:5.1}x", theirs / ours));
        println!("{:<20}{ours:6.2} s{}", workload.name, against.unwrap_or_default());
    }
    if is_wanted("pages") {
        time_pages(5000 * scale);
    }
}

fn project(files: &[(String, String)], rows: usize) -> Scratch {
    let scratch = Scratch::new(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    scratch.sql(&workloads::create_payments(rows));
    scratch
}

fn time(workload: &Workload, peer: Option<&str>) -> Duration {
    let scratch = project(&workload.files, workload.rows);
    let run = |arguments: &str, exit: i32| {
        let mut command = peer.map_or_else(|| scratch.command(""), Command::new);
        command.args(arguments.split(' ')).current_dir(scratch.root()).env("DO_NOT_TRACK", "1");
        let started = Instant::now();
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(exit), "{arguments}: {output:?}");
        started.elapsed()
    };
    if !workload.prepare.is_empty() {
        run(workload.prepare, 0);
    }
    let round = |number: usize| {
        if let Some(change) = workload.change {
            scratch.sql(&change(number));
        }
        scratch.sql("vacuum analyze");
        scratch.sql("checkpoint");
        run(peer.and(workload.peer_command).unwrap_or(workload.command), workload.exit)
    };
    percentile((1..=ROUNDS).map(round).collect(), 50)
}

/// `{}` in a path stands for a model's number.
fn time_pages(models: usize) {
    let scratch = project(&workloads::layered(models), 100);
    scratch.run("build --select layer_0 layer_1");
    let server = scratch.serve();
    let paths = [
        "/",
        "/nodes/model.shop.step_{}",
        "/lineage",
        "/lineage?select=%2Bstep_{}",
        "/freshness",
        "/runs",
        "/api/v1/nodes/model.shop.step_{}",
    ];
    for path in paths {
        let request = |number: usize| {
            let (path, started) = (path.replace("{}", &(number * 47 % models).to_string()), Instant::now());
            server.get(&path).has_status(200);
            started.elapsed()
        };
        let slow = percentile((0..PAGE_REQUESTS).map(request).collect(), 95);
        println!("{path:<36}{:6.1} ms at the 95th percentile", slow.as_secs_f64() * 1000.0);
    }
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[times.len() * percent / 100]
}
