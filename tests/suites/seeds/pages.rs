use tidemark_tests::{Browser, json};

use super::{FEES, project};

const FILE: &str = "input[type=file]";

#[test]
fn a_file_is_previewed_loaded_built_on_and_restored() {
    let project = project();
    let server = project.serve();
    let browser = Browser::open(&server, "/seeds/fees");
    browser.sees("outer").click_on("Upload new rows");

    project.write("bad.csv", "zone,fee\ninner,three\nouter\nrural,<b>6</b>\n");
    browser
        .upload(FILE, &project.path("bad.csv"))
        .sees("3 problems to fix")
        .sees("<b>6</b>")
        .sees("Not ready");
    browser.assert_accessible().click_on("Choose another file");
    project.write("twice.csv", "zone,fee\ninner,1\ninner,2\n");
    browser
        .upload(FILE, &project.path("twice.csv"))
        .sees("a test fails on the new rows")
        .sees("appears twice");
    browser.find(".upload-action button:disabled");

    project.write("good.csv", "Fee;Zone\n5;inner\n6;rural\n");
    browser.click_on("Choose another file").upload(FILE, &project.path("good.csv"));
    browser
        .sees("Rows are matched by zone")
        .sees_in(".diff", "rural")
        .sees("1 of 1 pass")
        .assert_accessible();
    project.sql("insert into dev.fees values ('island', 20)");
    browser.fill("[aria-label=Note]", "Spring prices").click_on("Replace fees with 2 rows");
    browser.sees("Someone changed this seed").sees_in(".diff", "island");
    assert_eq!(project.read("seeds/fees.csv"), FEES);

    browser.settle().click_on("Replace fees with 2 rows").sees("Loaded 2 rows into dev.fees");
    project.assert_rows("table dev.fees", json!([["inner", 5], ["rural", 6]]));
    browser.click_on("Build dependents");
    browser.wait("the model to be rebuilt", || (project.value("table dev.total") == json!(11)).then_some(()));

    browser.click_on("Versions").sees("Spring prices").assert_accessible();
    browser.click_on("View version 1").sees("rows of version 1").sees("outer");
    browser
        .click_on("Versions")
        .click_on("Restore version 1")
        .sees("Restoring version 1")
        .sees_in(".diff", "outer");
    browser.click_on("Restore version 1").sees("This is version 3");
    project.assert_rows("table dev.fees", json!([["inner", 3], ["outer", 4]]));
    assert_eq!(project.read("seeds/fees.csv"), FEES);
}

#[test]
fn pasted_cells_become_a_new_seed_once_a_question_is_answered() {
    let project = project();
    let server = project.serve();
    let browser = Browser::open(&server, "/seeds");
    browser
        .click_on("Or paste cells")
        .fill("textarea", "day,seats\n03/04/2025,7")
        .click_on("Preview these cells");
    browser.fill(".upload-head input", "total").sees("already the name of a model");
    browser
        .fill(".upload-head input", "holidays")
        .sees("Which date is meant?")
        .settle()
        .click_on("3 April 2025");
    browser.sees("2025-04-03").settle().choose("[aria-label='Type of seats']", "text").settle();
    browser.click_on("Create holidays with 1 row").sees("Loaded 1 row");
    project.assert_rows("table dev.holidays", json!([["2025-04-03", "7"]]));
    assert_eq!(project.read("seeds/holidays.csv"), "day,seats\n2025-04-03,7\n");
    assert!(project.read("seeds/holidays.yml").contains("seats: text"));
    server.get("/nodes/seed.shop.holidays").has_status(200);
}
