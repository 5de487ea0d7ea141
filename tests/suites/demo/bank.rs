use std::net::TcpStream;
use std::path::Path;

use nix::sys::signal::Signal;
use tidemark_tests::{Browser, Postgres, Process, Server, Value, tidemark};

fn start(folder: &Path) -> (Server, Postgres) {
    let server = Server::start(tidemark("demo --port 0").current_dir(folder));
    let profiles = fs_err::read_to_string(folder.join(".tidemark-demo/bank/profiles.yml")).unwrap();
    let output = &serde_yaml::from_str::<Value>(&profiles).unwrap()["harbour_bank"]["outputs"]["dev"];
    let text = |key: &str| output[key].as_str().unwrap().to_owned();
    let port = output["port"].to_string().parse().unwrap();
    (server, Postgres { host: text("host"), port, user: text("user"), password: text("password") })
}

#[test]
fn the_demo_opens_with_something_to_see_and_keeps_its_data() {
    let folder = tempfile::tempdir().unwrap();
    let (mut server, postgres) = start(folder.path());
    let bank = postgres.connect("bank");
    let days =
        "select count(distinct dbt_valid_from::date) > 5 from bank_history.customers_history where id = 1";
    assert_eq!(bank.value(days), true);
    server.get("/freshness").has_status(200).says("credit_scores");
    server.get("/compare").has_status(200).says("fct_transactions");

    let customers = "select max(id) from raw.customers";
    let before = bank.value(customers).as_i64().unwrap();
    let browser = Browser::open(&server, "/");
    browser.click_on("Simulate a day").click_on("Preview the snapshot").sees("What a run would record");
    browser.click_on("Run snapshot").sees("Recorded rows");
    let recorded = "select max(id) from bank_history.customers_history";
    assert_eq!(bank.value(recorded), before + 4);
    drop(browser);

    server.process.signal(Signal::SIGINT);
    server.process.wait().succeeds();
    assert!(TcpStream::connect((postgres.host.as_str(), postgres.port)).is_err());

    let (mut server, postgres) = start(folder.path());
    assert_eq!(postgres.connect("bank").value(recorded), before + 4);
    server.process.signal(Signal::SIGTERM);
    server.process.wait().succeeds();
}

#[test]
fn the_demo_leaves_a_folder_with_other_files_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs_err::write(folder.path().join("notes.txt"), "mine").unwrap();
    Process::spawn(tidemark("demo --dir .").current_dir(folder.path())).wait().exits(2).says("other files");
    assert_eq!(fs_err::read_dir(folder.path()).unwrap().count(), 1);
}
