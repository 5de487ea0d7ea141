use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use nix::sys::signal::Signal;
use tidemark_tests::{Scratch, json, wait_until};

use super::{FEES, PROPERTIES, project};

#[track_caller]
fn assert_untouched(project: &Scratch) {
    project.assert_rows("table dev.fees", json!([["inner", 3], ["outer", 4]]));
    assert_eq!([project.read("seeds/fees.csv"), project.read("seeds/properties.yml")], [FEES, PROPERTIES]);
    assert_eq!(fs_err::read_dir(project.path("seeds")).unwrap().count(), 2);
}

#[test]
fn an_upload_changes_table_file_and_types_and_can_be_undone() {
    let project = project();
    project.write("new.csv", "Fees for 2025\nZIP;FEE;Zone\n00420;3,5;inner \n01000;6;rural\n");
    project.run("seed upload new.csv --name fees --dry-run").says("1 added, 1 removed, 1 changed");
    assert_untouched(&project);

    project.run("seed upload new.csv --name fees --note Spring").says("version 2");
    let rows = json!([["inner", "3.5", "00420"], ["rural", "6.0", "01000"]]);
    project.assert_rows("table dev.fees", rows.clone());
    assert_eq!(project.read("seeds/fees.csv"), "zone,fee,ZIP\ninner,3.5,00420\nrural,6,01000\n");
    let types = "# per parcel\n    config:\n      column_types:\n        ZIP: text\n";
    assert_eq!(project.read("seeds/properties.yml"), PROPERTIES.replace("# per parcel\n", types));
    project.run("seed --full-refresh");
    project.assert_rows("table dev.fees", rows);

    project.run("seed restore fees 1");
    project.assert_rows("table dev.fees", json!([["inner", 3], ["outer", 4]]));
    assert_eq!(project.read("seeds/fees.csv"), FEES);
    project.run("seed versions fees").says("Spring").says("Restores version 1");
    project.run("seed").never_says("ZIP");
}

#[test]
fn a_bad_cell_a_failing_test_or_a_question_blocks_it() {
    let project = project();
    let uploads = [
        ("zone,fee\ninner,3\nouter,four\n", "`four` in column `fee` on line 3"),
        ("zone,fee\ninner,3\ninner,4\n", "unique_fees_zone"),
        ("zone,fee\ninner,\"1,500\"\n", "--set decimal_mark=comma"),
        ("zone,fee\ninner\n", "line 2"),
    ];
    for (text, cause) in uploads {
        project.write("new.csv", text);
        project.try_run("seed upload new.csv --name fees").exits(1).says(cause);
    }
    project.write("new.csv", FEES);
    project
        .try_run("seed upload new.csv --name fees --type 'fee=int); select (1'")
        .exits(1)
        .says("not a PostgreSQL type");
    assert_untouched(&project);
}

#[test]
fn a_new_seed_takes_nobodys_name() {
    let project = project();
    project.sql("create table dev.ledger as select 7 as n");
    project.write("new.csv", "n\n1\n");
    let names =
        [("../up", "cannot be the name"), ("total", "model"), ("Fees", "`fees`"), ("ledger", "not a seed")];
    for (name, cause) in names {
        project.try_run(&format!("seed upload new.csv --name {name}")).exits(1).says(cause);
    }
    project.assert_rows("table dev.ledger", json!([[7]]));
    assert_untouched(&project);
}

#[test]
fn the_clean_file_is_not_misread_under_the_seeds_old_settings() {
    let settings =
        "seeds: [{name: rates, config: {delimiter: ';', meta: {tidemark: {decimal_mark: comma}}}}]\n";
    let project = Scratch::new(&[("seeds/rates.csv", "id;rate\n1;1,500\n"), ("seeds/rates.yml", settings)]);
    project.write("rates.csv", "id,rate\n1,1.234\n");
    project.run("seed upload rates.csv");
    project.run("seed");
    project.assert_rows("table dev.rates", json!([[1, "1.234"]]));
    project.run("seed restore rates 1");
    project.run("seed");
    project.assert_rows("table dev.rates", json!([[1, "1.5"]]));
}

#[test]
fn files_follow_the_transaction_even_after_a_crash() {
    let project = project();
    project.write("new.csv", "zone,fee\nrural,9\n");
    let hooked = |hook: &str| format!("name: shop\nprofile: shop\nseeds: {{+post-hook: {hook}}}\n");
    project.write("dbt_project.yml", hooked("select 1 / 0"));
    project.try_run("seed upload new.csv --name fees").exits(2).says("division by zero");
    assert_untouched(&project);

    // This hook runs after the commit and before the files are moved.
    project.write("dbt_project.yml", hooked("{sql: select pg_advisory_xact_lock(6), transaction: false}"));
    project.sql("select pg_advisory_lock(6)");
    let mut upload = project.spawn("seed upload new.csv --name fees");
    project.wait_for_blocked(1);
    upload.signal(Signal::SIGKILL);
    wait_until("the upload to die", || !upload.is_running());
    project.sql("select pg_advisory_unlock(6)");
    project.run("seed");
    assert_eq!(project.read("seeds/fees.csv"), "zone,fee\nrural,9\n");
    project.assert_rows("table dev.fees", json!([["rural", 9]]));
    assert_eq!(fs_err::read_dir(project.path("seeds")).unwrap().count(), 2);
}

#[test]
fn a_download_holds_no_formula() {
    let project = Scratch::new(&[("seeds/notes.csv", "n,note\n-1,=1+1\n")]);
    let expected = "\u{feff}n,note\r\n-1,'=1+1\r\n";
    project.run("seed download notes out.csv");
    assert_eq!(project.read("out.csv"), expected);
    let server = project.serve();
    assert_eq!(server.get("/downloads/seeds/notes").has_status(200).text(), expected);
    server.get("/downloads/seeds/absent").has_status(404);
}

#[test]
fn an_oversized_upload_is_refused_before_it_is_sent() {
    let project = Scratch::new(&[]);
    let server = project.serve();
    let host = server.url("").replace("http://", "");
    let mut socket = TcpStream::connect(&host).unwrap();
    write!(
        socket,
        "POST /uploads/seeds?file=a HTTP/1.1\r\nHost: {host}\r\nContent-Length: 260000000\r\n\r\n"
    )
    .unwrap();
    let status = BufReader::new(socket).lines().next().unwrap().unwrap();
    assert!(status.contains("413"), "{status}");
}

#[test]
fn changes_are_counted_with_or_without_a_key() {
    let project = Scratch::new(&[("seeds/stock.csv", "id,item,kg\n1,nail,1\n1,nail,1\n2,,3\n")]);
    project.run("seed");
    let preview = |text: &str| {
        project.write("stock.csv", text);
        project.run("seed upload stock.csv --dry-run")
    };
    preview("id,item,kg,bin\n1,nail,1,a\n2,,3,b\n2,,3,c\n3,,0.5,d\n").says("2 added, 1 removed, 0 changed");
    preview("other\nx\n").says("0 added, 2 removed");

    project.write("seeds/stock.csv", "id,item,kg\n1,nail,1\n2,,3\n3,pin,\n");
    project.run("seed");
    preview("id,item,kg\n1,nail,1.5\n2,,3\n3,,\n4,,\n").says("1 added, 0 removed, 2 changed");
}

#[test]
fn a_type_for_no_column_and_a_folder_are_pointed_out() {
    let project = project();
    project.write("new.csv", FEES);
    project.run("seed upload new.csv --name fees --dry-run --type fe=numeric").says("Did you mean `fee`?");
    project.try_run("seed upload seeds --name fees").exits(1).says("not a file");
}
