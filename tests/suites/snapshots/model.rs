//! Plays random changes against every strategy and `hard_deletes` mode, and against a model in memory.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tidemark_tests::{Scratch, Value, json};

use super::{SOURCES, assert_sound};

const ROUNDS: usize = 14;
const KEYS: i64 = 30;
/// Times are days after 2020-01-01, and this one is in the next century.
const FUTURE: i64 = 30_000;

type Key = Option<i64>;

#[derive(Clone, Copy, PartialEq)]
struct Row {
    plan: Option<i64>,
    updated: Option<i64>,
}

impl Row {
    fn usable_time(self) -> Option<i64> {
        self.updated.filter(|day| *day < FUTURE)
    }
}

struct Version {
    row: Row,
    /// `None` for the run time, which is later than any usable day.
    start: Option<i64>,
    is_open: bool,
    is_deletion: bool,
}

struct Snapshot {
    strategy: &'static str,
    deletes: &'static str,
    keys: BTreeMap<Key, Vec<Version>>,
}

impl Snapshot {
    fn name(&self) -> String {
        format!("{}_{}", self.strategy, self.deletes)
    }

    fn definition(&self) -> Value {
        let mut config = json!({"unique_key": "id", "hard_deletes": self.deletes, "strategy": "timestamp"});
        if self.strategy != "timestamp" {
            (config["strategy"], config["check_cols"]) = (json!("check"), json!(["plan"]));
        }
        if self.strategy != "check" {
            config["updated_at"] = json!("updated_at");
        }
        json!({"name": self.name(), "relation": "source('raw', 'members')", "config": config})
    }

    fn is_changed(&self, old: Row, new: Row) -> bool {
        match (self.strategy, old.usable_time(), new.usable_time()) {
            ("timestamp", Some(was), Some(is)) => is > was,
            ("timestamp", _, Some(_)) if old.updated.is_none() => old.plan != new.plan,
            ("timestamp", ..) => old != new,
            _ => old.plan != new.plan,
        }
    }

    fn record(&mut self, key: Key, rows: &[Row]) {
        let mut versions = self.keys.remove(&key).unwrap_or_default();
        let live = versions.last().filter(|last| last.is_open && !last.is_deletion);
        let next = match (rows.first().copied(), live) {
            (Some(row), _) if rows.iter().any(|other| *other != row) => None,
            (Some(row), Some(live)) if !self.is_changed(live.row, row) => None,
            (Some(row), _) => {
                let follows = |day: &i64| {
                    versions.is_empty() || live.and_then(|live| live.start).is_some_and(|start| start < *day)
                };
                let start = row.usable_time().filter(|day| self.strategy != "check" && follows(day));
                Some(Some(Version { row, start, is_open: true, is_deletion: false }))
            }
            (None, Some(live)) if self.deletes == "new_record" => {
                Some(Some(Version { row: live.row, start: None, is_open: true, is_deletion: true }))
            }
            (None, Some(_)) if self.deletes == "invalidate" => Some(None),
            (None, _) => None,
        };
        if let Some(next) = next {
            if let Some(last) = versions.last_mut() {
                last.is_open = false;
            }
            versions.extend(next);
        }
        self.keys.insert(key, versions);
    }

    fn assert_matches(&self, project: &Scratch) {
        let is_deletion = if self.deletes == "new_record" { "dbt_is_deleted = 'True'" } else { "false" };
        let sql = format!(
            "select id, plan, updated_at::date - '2020-01-01',
                 case when dbt_valid_from not between now() - interval '1 hour' and now()
                      then dbt_valid_from::date - '2020-01-01' end,
                 dbt_valid_to is null, {is_deletion}
             from dev.{} order by id nulls first, dbt_valid_from",
            self.name()
        );
        let expected = self.keys.iter().flat_map(|(key, versions)| {
            versions
                .iter()
                .map(move |v| json!([key, v.row.plan, v.row.updated, v.start, v.is_open, v.is_deletion]))
        });
        project.assert_rows(&sql, expected.collect::<Value>());
        assert_sound(project, &self.name());
    }
}

/// `last` is the row that the key had most recently, so that it can return unchanged.
fn mutate(random: &mut StdRng, rows: &mut Vec<Row>, last: &mut Row, today: i64) {
    rows.truncate(1);
    let plan = Some(random.random_range(0..4)).filter(|plan| *plan > 0);
    match random.random_range(0..14) {
        0..=2 => *rows = vec![Row { plan, updated: Some(today) }],
        3 => *rows = vec![Row { plan, ..*last }],
        4 => *rows = vec![Row { plan, updated: Some(random.random_range(0..today)) }],
        5 => *rows = vec![Row { plan, updated: None }],
        6 => *rows = vec![Row { plan, updated: Some(FUTURE + random.random_range(0..2)) }],
        7 | 8 => rows.clear(),
        9 => *rows = vec![*last],
        10 => *rows = vec![Row { plan, updated: Some(today) }; 3],
        11 => rows.push(Row { plan, updated: Some(random.random_range(0..=today)) }),
        _ => {}
    }
    *last = rows.first().copied().unwrap_or(*last);
}

fn play(seed: u64) {
    let modes = ["ignore", "invalidate", "new_record"];
    let snapshots = ["timestamp", "check", "dated_check"]
        .map(|strategy| modes.map(|deletes| Snapshot { strategy, deletes, keys: BTreeMap::new() }));
    let mut snapshots: Vec<Snapshot> = snapshots.into_iter().flatten().collect();
    let definitions = json!({"snapshots": snapshots.iter().map(Snapshot::definition).collect::<Value>()});
    let project =
        Scratch::new(&[("models/sources.yml", SOURCES), ("snapshots/all.yml", &definitions.to_string())]);
    project.sql("create table members (id int, plan int, updated_at timestamp)");

    let mut random = StdRng::seed_from_u64(seed);
    let first = Row { plan: None, updated: Some(0) };
    let mut source: Vec<(Key, Vec<Row>, Row)> =
        (0..KEYS).map(|id| ((id > 0).then_some(id), Vec::new(), first)).collect();
    for today in (1..).step_by(3).take(ROUNDS) {
        let mut all = Vec::new();
        for (key, rows, last) in &mut source {
            mutate(&mut random, rows, last, today);
            all.extend(rows.iter().map(|row| json!({"id": key, "plan": row.plan, "day": row.updated})));
            for snapshot in &mut snapshots {
                snapshot.record(*key, rows);
            }
        }
        project.sql(&format!(
            "delete from members; insert into members select id, plan, date '2020-01-01' + day
             from json_to_recordset('{}') as given (id int, plan int, day int)",
            Value::from(all)
        ));
        let has_conflict = source.iter().any(|(_, rows, _)| rows.iter().any(|row| *row != rows[0]));
        project.try_run("snapshot").exits(has_conflict.into());
        for snapshot in &snapshots {
            snapshot.assert_matches(&project);
        }
    }
    project.run("snapshot --check");
}

#[test]
fn random_changes_give_the_history_that_the_model_gives() {
    for seed in 1..=2 {
        println!("seed {seed}");
        play(seed);
    }
}
