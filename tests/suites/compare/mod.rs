//! `compare` and `repair`.

mod causes;
mod columns;
mod large;
mod pages;
mod property;
mod repair;
mod windows;

use serde_json::Value;
use tidemark_tests::Scratch;

const LOOKBACK: &str = "{% if is_incremental() %}
    where seen_at >= (select max(seen_at) from {{ this }}) - interval '2 days' {% endif %}";

/// A built model `loans`: loans 1 to 3 are old, and loan 4 has set the watermark to 20 March.
fn loans(config: &str, list: &str) -> Scratch {
    let project = Scratch::new(&[("models/loans.sql", &model(config, list))]);
    project.sql(
        "create table public.loans (id int, fee numeric(6,2), state text, seen_at timestamp);
         insert into public.loans values
           (1, 1.50, 'out', '2025-03-01'), (2, 2.50, 'out', '2025-03-02'),
           (3, 3.50, 'out', '2025-03-03'), (4, 4.50, 'out', '2025-03-20')",
    );
    project.run("run");
    project
}

fn model(config: &str, list: &str) -> String {
    format!(
        "{{{{ config(materialized='incremental', {config}) }}}} select {list} from public.loans {LOOKBACK}"
    )
}

/// The first model's part of `compare.json`, after a command that must exit with `code`.
#[track_caller]
fn report(project: &Scratch, command: &str, code: i32) -> Value {
    project.try_run(command).exits(code);
    project.read_json("target/compare.json")["results"][0].take()
}

/// Missing, changed, extra and duplicated.
fn tally(report: &Value, state: &str) -> [u64; 4] {
    ["missing", "changed", "extra", "duplicated"].map(|class| report[state][class].as_u64().unwrap())
}

/// One field of each item of a list, in order of its text.
fn fields(list: &Value, field: &str) -> Vec<String> {
    let mut values: Vec<_> =
        list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect();
    values.sort();
    values
}
