//! Tables large enough for the suspects to be narrowed by a further pass.

use tidemark_tests::Scratch;

use super::{report, tally};

#[test]
fn scattered_differences_are_counted_and_repaired_under_any_kind_of_key() {
    for key in ["id", "code"] {
        let model = format!(
            "{{{{ config(materialized='incremental', unique_key='{key}') }}}}
             select * from public.parcels {{% if is_incremental() %}} where false {{% endif %}}"
        );
        let project = Scratch::new(&[("models/parcels.sql", &model)]);
        project.sql(
            "create table public.parcels as
             select n * 3 as id, md5(n::text) as code, n as grams from generate_series(-9999, 40000) as n;
             insert into public.parcels values (null, null, 1)",
        );
        project.run("run");
        project.sql(
            "update public.parcels set grams = grams + 1 where grams % 5 = 0 or id is null;
             delete from public.parcels where id in (3, 6);
             insert into public.parcels values (1, 'new', 1);
             insert into dev.parcels select * from dev.parcels where id = 9;
             analyze",
        );
        let found = report(&project, "compare", 1);
        assert_eq!(tally(&found, "drift"), [1, 10_001, 2, 1], "{key}");
        assert_eq!(found["equal"], 39_997, "{key}");
        assert_eq!(report(&project, "repair --delete-extra", 0)["equal"], 50_000, "{key}");
    }
}
