//! What other programs read in `run_results.json`.

use tidemark_tests::{Process, Scratch, Value, json};

#[test]
fn a_result_has_the_response_and_the_flags_that_dbts_has() {
    let project = Scratch::new(&[
        ("models/a.sql", "select 1 as n"),
        ("models/broken.sql", "select nothing"),
        ("models/later.sql", "select * from {{ ref('broken') }}"),
    ]);
    project.try_run("run").exits(1);
    let results = project.read_json("target/run_results.json")["results"].take();
    let of = |name: &str| -> &Value {
        let id = format!("model.shop.{name}");
        results.as_array().unwrap().iter().find(|result| result["unique_id"] == id).unwrap()
    };
    let created = json!({"_message": "CREATE VIEW", "code": "CREATE VIEW", "rows_affected": -1});
    assert_eq!(of("a")["adapter_response"], created);
    assert_eq!([&of("a")["compiled"], &of("later")["compiled"]], [true, false]);
}

#[test]
fn a_secret_is_masked_though_json_escapes_it_and_never_breaks_the_file() {
    let project = Scratch::new(&[("models/a.sql", "select 1 as n")]);
    let mut command = project.command(r#"run --vars "{key: 'tu\"li\\p'}""#);
    command.env("DBT_ENV_SECRET_KEY", r#"tu"li\p"#).env("DBT_ENV_SECRET_FLAG", "false");
    Process::spawn(&mut command).wait().succeeds();
    let arguments = project.read_json("target/run_results.json")["args"].take();
    assert_eq!((&arguments["vars"]["key"], &arguments["empty"]), (&json!("*****"), &json!(false)));
}
