use tidemark_project::{Settings, Target};

use crate::support::{Folder, assert_says, sql};

fn with_output(keys: &str) -> Folder {
    let output = "type: postgres\n      host: h\n      user: u\n      schema: s";
    let profiles = format!("shop:\n  target: dev\n  outputs:\n    dev:\n      {output}\n      {keys}");
    Folder::new(&[("profiles.yml", &profiles), ("models/a.sql", "{{ target | tojson }}")])
}

#[test]
fn takes_the_other_spellings_and_numbers_as_text() {
    let folder =
        with_output("database: d\n      pass: 'x{{y'\n      port: \"{{ env_var('UNSET_PORT', '6432') }}\"");
    let target = Target::load(&folder.options).unwrap();
    assert_eq!((target.database.as_str(), target.password.expose(), target.port), ("d", "x{{y", 6432));
}

#[test]
fn jinja_never_sees_the_password() {
    let shown = sql(&with_output("dbname: d\n      password: quince-2291").load(), "a");
    assert!(shown.contains("\"dbname\": \"d\"") && !shown.contains("quince"), "{shown}");
}

#[test]
fn errors_give_the_line_and_never_quote_the_file() {
    let errors = with_output("password: damson-8814\n      port: {a: damson-8814}").errors();
    assert_says(&errors, &["`port` must be a port number", "profiles.yml:10", "no `dbname`"]);
    assert!(!errors.contains("damson"), "{errors}");
}

#[test]
fn an_unknown_target_gets_the_nearest_one() {
    let mut folder = Folder::new(&[]);
    folder.options.target = Some("prd".into());
    assert_says(&folder.errors(), &["no target named `prd`", "did you mean `prod`?"]);
}

#[test]
fn another_database_type_is_refused() {
    let folder = Folder::new(&[("profiles.yml", "shop: {target: a, outputs: {a: {type: snowflake}}}")]);
    assert_says(&folder.errors(), &["snowflake", "type: postgres"]);
}

#[test]
fn settings_need_no_profile() {
    let folder = Folder::new(&[("profiles.yml", "")]).with_settings("target-path: out");
    assert_eq!(Settings::load(&folder.options).unwrap().clean_targets, ["out"]);
}
