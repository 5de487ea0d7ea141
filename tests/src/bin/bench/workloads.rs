//! The jobs that are timed. `scale` multiplies the number of models or rows.

use std::fmt::Write as _;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const LAYERS: usize = 8;
const SOURCE: (&str, &str) =
    ("models/sources.yml", "sources:\n  - {name: raw, tables: [{name: payments}]}\n");
const PAYMENTS: &str = "select * from {{ source('raw', 'payments') }}";

#[derive(Default)]
pub struct Workload {
    pub name: &'static str,
    pub files: Vec<(String, String)>,
    /// The rows of `raw.payments`.
    pub rows: usize,
    /// Run once, before anything is timed.
    pub prepare: &'static str,
    /// SQL that changes the source before a round, given its number.
    pub change: Option<fn(usize) -> String>,
    pub command: &'static str,
    /// What a peer that lacks `command` runs instead.
    pub peer_command: Option<&'static str>,
    pub exit: i32,
}

pub fn all(scale: usize) -> Vec<Workload> {
    let project = |name, models: usize, prepare, command| Workload {
        name,
        files: layered(models * scale),
        rows: 100,
        prepare,
        command,
        ..Workload::default()
    };
    let table = |name, files: &[(&str, &str)], prepare, command| Workload {
        name,
        files: files
            .iter()
            .chain([&SOURCE])
            .map(|(path, text)| ((*path).to_owned(), (*text).to_owned()))
            .collect(),
        rows: 2_000_000 * scale,
        prepare,
        change: Some(churn),
        command,
        ..Workload::default()
    };
    let snapshot = |name, strategy: &str| {
        let config = format!("{{{{ config(unique_key='id', hard_deletes='invalidate', {strategy}) }}}}");
        let block = format!("{{% snapshot history %}}{config}{PAYMENTS}{{% endsnapshot %}}");
        table(name, &[("snapshots/history.sql", &block)], "snapshot", "snapshot")
    };
    let (replacing, merging) = (incremental("delete+insert"), incremental("merge"));
    let facts = "select * from {{ ref('facts') }}";
    let parity = format!("({PAYMENTS} except {facts}) union all ({facts} except {PAYMENTS})");
    let tested = [("models/facts.sql", &*merging), ("models/facts.yml", FACT_TESTS)];
    let comparison = |name, change: fn(usize) -> String| Workload {
        peer_command: Some("test --select parity"),
        exit: 1,
        change: Some(change),
        ..table(name, &[("models/facts.sql", &merging), ("tests/parity.sql", &parity)], "run", "compare")
    };
    vec![
        project("parse", 2000, "", "parse --no-partial-parse"),
        project("compile_all", 2000, "parse", "compile"),
        project("one_model", 2000, "parse", "build --select step_0"),
        project("build", 400, "run", "build"),
        project("docs", 400, "run", "docs generate"),
        Workload {
            rows: 0,
            change: None,
            ..table("seed", &[("seeds/shops.csv", &shops(100_000 * scale))], "seed", "seed")
        },
        snapshot("snapshot_timestamp", "strategy='timestamp', updated_at='changed_at'"),
        snapshot("snapshot_check", "strategy='check', check_cols='all'"),
        table("delete_insert", &[("models/facts.sql", &replacing)], "run", "run"),
        table("merge", &[("models/facts.sql", &merging)], "run", "run"),
        Workload { change: None, ..table("data_tests", &tested, "run", "test") },
        comparison("compare", drift),
        comparison("compare_scattered", churn),
    ]
}

pub fn create_payments(rows: usize) -> String {
    format!(
        "create schema raw;
         create table raw.payments as
         select n::bigint as id, (n % 40009)::int as customer, (array['open', 'settled', 'refused'])[1 + n % 3] as state,
                (n % 70001 / 100.0)::numeric(12, 2) as amount, md5(n::text) as reference,
                'payer' || n || '@example.test' as payer, timestamp '2021-01-01' + n * interval '10 seconds' as changed_at
         from generate_series(1, {rows}) n;
         alter table raw.payments add primary key (id);
         create index on raw.payments (changed_at)"
    )
}

/// Changes one row in a hundred, and deletes one in a thousand.
fn churn(round: usize) -> String {
    format!(
        "update raw.payments set amount = amount + 1, changed_at = timestamp '2026-01-01' + {round} * interval '9 days'
         where id % 100 = {round};
         delete from raw.payments where id % 1000 = 700 + {round}"
    )
}

/// Changes one row in ten thousand, and not its time.
fn drift(round: usize) -> String {
    format!("update raw.payments set amount = amount + 1 where id % 10000 = {round}")
}

/// Views and tables in layers, each model described and tested.
pub fn layered(models: usize) -> Vec<(String, String)> {
    let rounding =
        "{% macro rounded(amount, places=2) %}round(({{ amount }})::numeric, {{ places }}){% endmacro %}";
    let mut files = vec![(SOURCE.0.into(), SOURCE.1.into()), ("macros/rounded.sql".into(), rounding.into())];
    let (mut random, width) = (StdRng::seed_from_u64(1), models.div_ceil(LAYERS));
    for number in 0..models {
        let layer = number / width;
        let sql = if layer == 0 {
            "select id, state, {{ rounded('amount') }} as amount from {{ source('raw', 'payments') }}"
                .to_owned()
        } else {
            let [left, right] = [(); 2].map(|()| random.random_range((layer - 1) * width..layer * width));
            let kind = if layer % 2 == 1 { "table" } else { "view" };
            format!(
                "{{{{ config(materialized='{kind}') }}}}
                 select l.id, l.state, {{{{ rounded('l.amount + r.amount') }}}} as amount
                 {{% for state in ['open', 'settled', 'refused'] %}}, l.state = '{{{{ state }}}}' as is_{{{{ state }}}}{{% endfor %}}
                 from {{{{ ref('step_{left}') }}}} l join {{{{ ref('step_{right}') }}}} r using (id)"
            )
        };
        let properties = format!(
            "models:\n  - name: step_{number}\n    description: Step {number} of layer {layer}.\n    columns:\n      \
             - {{name: id, description: The payment., data_tests: [unique, not_null]}}\n      \
             - {{name: amount, description: In francs.}}\n"
        );
        files.push((format!("models/layer_{layer}/step_{number}.sql"), sql));
        files.push((format!("models/layer_{layer}/step_{number}.yml"), properties));
    }
    files
}

fn incremental(strategy: &str) -> String {
    format!(
        "{{{{ config(materialized='incremental', unique_key='id', incremental_strategy='{strategy}') }}}} {PAYMENTS}
         {{% if is_incremental() %}}
         where changed_at >= (select max(changed_at) from {{{{ this }}}}) - interval '2 days'
         {{% endif %}}"
    )
}

fn shops(rows: usize) -> String {
    (1..=rows).fold("id,name,street,area,opened_on,is_open\n".to_owned(), |mut csv, n| {
        let (area, month, day) = (n * 7919 % 100_000, 1 + n % 12, 1 + n % 28);
        let _ = writeln!(
            csv,
            "{n},Shop {n},\"{}, Mill Lane\",{area}.25,2024-{month:02}-{day:02},{}",
            n % 90,
            n % 4 > 0
        );
        csv
    })
}

const FACT_TESTS: &str = "
models:
  - name: facts
    columns:
      - {name: id, data_tests: [not_null, unique]}
      - {name: customer, data_tests: [not_null]}
      - {name: state, data_tests: [not_null, {accepted_values: {arguments: {values: [open, settled, refused]}}}]}
      - {name: amount, data_tests: [not_null]}
      - {name: reference, data_tests: [not_null]}
      - {name: payer, data_tests: [not_null]}
      - {name: changed_at, data_tests: [not_null]}
";
