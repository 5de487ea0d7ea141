use nix::sys::signal::Signal;
use tidemark_tests::json;

use super::{BY_TIME, assert_sound, change_members, configure, dump, members};

/// Holds a run after it has written its versions and before it commits, while the test holds lock 1.
const PAUSE: &str = "post_hook: 'select pg_advisory_xact_lock(1)'";

#[test]
fn simultaneous_runs_take_turns() {
    let project = members(&format!(
        "unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record, {PAUSE}"
    ));
    for (is_first, versions) in [(true, 3), (false, 6)] {
        if !is_first {
            change_members(&project);
        }
        project.sql("select pg_advisory_lock(1)");
        let mut runs = ["a", "b", "c"].map(|name| project.spawn(&format!("snapshot --target-path {name}")));
        project.wait_for_blocked(3);
        project.sql("select pg_advisory_unlock(1)");
        let outputs = runs.each_mut().map(|run| run.wait().succeeds());
        assert_eq!(outputs.iter().filter(|output| output.mentions("0 new, 0 changed, 0 deleted")).count(), 2);
        assert_eq!(project.value("select count(*) from dev.history"), versions);
        assert_sound(&project, "history");
    }
}

#[test]
fn a_killed_run_leaves_the_table_as_it_was() {
    let project = members(BY_TIME);
    project.run("snapshot");
    let before = dump(&project);
    change_members(&project);
    configure(&project, &format!("{BY_TIME}, {PAUSE}"));
    project.sql("select pg_advisory_lock(1)");
    let mut run = project.spawn("snapshot");
    project.wait_for_blocked(1);
    run.signal(Signal::SIGKILL);
    run.wait();
    project.sql("select pg_advisory_unlock(1)");
    assert_eq!(dump(&project), before);

    project.run("snapshot").says("1 new, 1 changed, 1 deleted");
    assert_sound(&project, "history");
    project.assert_rows("select tablename from pg_tables where schemaname = 'dev'", json!([["history"]]));
}
