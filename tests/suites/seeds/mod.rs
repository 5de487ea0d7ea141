//! Uploading seeds. How the project's own files load is in the cases.

mod pages;
mod uploads;

use tidemark_tests::Scratch;

const FEES: &str = "zone,fee\ninner,3\nouter,4\n";
const PROPERTIES: &str = "\
# Kept by finance.
seeds:
  - name: fees   # per parcel
    columns:
      - {name: zone, data_tests: [unique]}
";

/// A built project with one tested seed and one table made from it.
fn project() -> Scratch {
    let total = "{{ config(materialized='table') }} select sum(fee)::int as total from {{ ref('fees') }}";
    let project = Scratch::new(&[
        ("seeds/fees.csv", FEES),
        ("seeds/properties.yml", PROPERTIES),
        ("models/total.sql", total),
    ]);
    project.run("build");
    project
}
