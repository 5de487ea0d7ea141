//! After random changes, the counts equal those of a diff done the slow way, a key is pending exactly
//! when a run then puts it right, and a repair gives the table that a full refresh gives.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tidemark_tests::Scratch;

use super::tally;

const ROUNDS: u32 = 4;
const SELECT: &str = "select id, shelf, id / 4 as crate, fee, note, seen_on from public.items";
const RECENT: &str = "seen_on >= (select max(seen_on) from {{ this }}) - 2";

struct Model {
    name: &'static str,
    config: &'static str,
    /// Positions in [`SELECT`]; none for a model without a key.
    key: &'static [usize],
}

const MODELS: [Model; 5] = [
    Model { name: "appended", config: "unique_key='id', incremental_strategy='append'", key: &[0] },
    Model { name: "composite", config: "unique_key=['id', 'shelf']", key: &[0, 1] },
    Model { name: "grouped", config: "unique_key='crate'", key: &[2] },
    Model { name: "keyless", config: "incremental_strategy='append'", key: &[] },
    Model { name: "merged", config: "unique_key='id', incremental_strategy='merge'", key: &[0] },
];

/// Each key's rows, sorted.
type Keyed = BTreeMap<String, Vec<String>>;

fn keyed(project: &Scratch, model: &Model, query: &str) -> Keyed {
    let mut keys = Keyed::new();
    for row in project.rows(query) {
        let key: Vec<Value> = if model.key.is_empty() {
            row.clone()
        } else {
            model.key.iter().map(|at| row[*at].clone()).collect()
        };
        keys.entry(format!("{key:?}")).or_default().push(format!("{row:?}"));
    }
    for rows in keys.values_mut() {
        rows.sort();
    }
    keys
}

fn tables(project: &Scratch) -> [Keyed; 5] {
    MODELS.map(|model| keyed(project, &model, &format!("table dev.{}", model.name)))
}

/// The equal count, then the drift and the pending tallies.
fn slow_diff(model: &Model, stored: &Keyed, expected: &Keyed, after_run: &Keyed) -> (u64, [[u64; 4]; 2]) {
    let (mut equal, mut tallies, none) = (0, [[0; 4]; 2], Vec::new());
    for key in stored.keys().chain(expected.keys()).collect::<BTreeSet<_>>() {
        let [has, wants, later] = [stored, expected, after_run].map(|side| side.get(key).unwrap_or(&none));
        let are_copies = BTreeSet::from_iter(has) == BTreeSet::from_iter(wants);
        let class = match (has.len(), wants.len()) {
            _ if has == wants => None,
            (has, wants) if has == 0 || (model.key.is_empty() && has < wants) => Some(0),
            (_, 0) => Some(2),
            (has, wants) if has > wants && (wants == 1 || are_copies) => Some(3),
            _ => Some(1),
        };
        let (matched, unmatched) = match model.key {
            [] => (has.len().min(wants.len()), has.len().abs_diff(wants.len())),
            _ => (usize::from(class.is_none()), 1),
        };
        equal += matched as u64;
        if let Some(class) = class {
            tallies[usize::from(later == wants)][class] += unmatched as u64;
        }
    }
    (equal, tallies)
}

fn change_the_source(project: &Scratch, random: &mut StdRng, today: u32) {
    for _ in 0..25 {
        let id = random.random_range(0..90);
        let day = if random.random_bool(0.5) { today } else { random.random_range(0..today) };
        let day = format!("date '2025-01-01' + {day}");
        let mut one_of = |values: &[&'static str]| values[random.random_range(0..values.len())];
        let (shelf, note) = (one_of(&["null", "'a'", "''"]), one_of(&["null", "''", "' '", "'x'"]));
        let change =
            one_of(&["fee = -fee", "fee = null", "fee = 7", "shelf = null", "note = shelf, shelf = note"]);
        project.sql(&match random.random_range(0..5) {
            0 => format!("delete from public.items where id = {id}"),
            1 => format!("update public.items set {change} where id = {id}"),
            2 => format!("update public.items set {change}, seen_on = {day} where id = {id}"),
            _ => format!(
                "insert into public.items values ({id}, {shelf}, 1.5, {note}, {day}) on conflict do nothing"
            ),
        });
    }
}

fn play(seed: u64) {
    let project = Scratch::new(&[]);
    for Model { name, config, .. } in MODELS {
        let sql = format!(
            "{{{{ config(materialized='incremental', {config}) }}}} {SELECT} {{% if is_incremental() %}} where {RECENT} {{% endif %}}"
        );
        project.write(&format!("models/{name}.sql"), sql);
    }
    project.sql(
        "create table public.items (id int primary key, shelf text, fee numeric, note text, seen_on date);
         insert into public.items select n, nullif(n % 3, 0), n, 'n', date '2025-01-01' + n / 6 from generate_series(0, 59) n",
    );
    project.run("run");
    let (mut random, mut arisen) = (StdRng::seed_from_u64(seed), [[0; 4]; 2]);
    for round in 1..=ROUNDS {
        change_the_source(&project, &mut random, 10 + 4 * round);
        // With statistics a serial key is bucketed by its runs, and without them by its hash.
        if round == ROUNDS / 2 {
            project.sql("analyze");
        }
        let stored = tables(&project);
        project.try_run("compare").exits(1);
        assert_eq!(tables(&project), stored, "a comparison changes nothing");
        let reports = project.read_json("target/compare.json");
        project.run("run");
        for (at, (model, after_run)) in MODELS.iter().zip(tables(&project)).enumerate() {
            let report = &reports["results"][at];
            let found =
                (report["equal"].as_u64().unwrap(), [tally(report, "drift"), tally(report, "pending")]);
            let expected = keyed(&project, model, SELECT);
            assert_eq!(
                found,
                slow_diff(model, &stored[at], &expected, &after_run),
                "{}, round {round}",
                model.name
            );
            assert_eq!(report["expected_rows"], expected.values().flatten().count(), "{}", model.name);
            arisen
                .as_flattened_mut()
                .iter_mut()
                .zip(found.1.as_flattened())
                .for_each(|(sum, count)| *sum += count);
        }
    }
    assert!(
        arisen[0].iter().chain(&arisen[1][..2]).all(|count| *count > 0),
        "every kind of difference arose: {arisen:?}"
    );

    change_the_source(&project, &mut random, 40);
    let drifted = tables(&project);
    project.run("repair --delete-extra");
    project.run("repair --undo");
    assert_eq!(tables(&project), drifted, "undoing a repair restores every row");
    project.run("repair --delete-extra");
    let repaired = tables(&project);
    project.run("run --full-refresh");
    assert_eq!(repaired, tables(&project));
}

#[test]
fn counts_match_a_slow_diff_and_repair_matches_a_full_refresh() {
    for seed in [1, 2] {
        play(seed);
    }
}
