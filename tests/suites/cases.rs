//! Each YAML file under `cases/` is one test.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use tidemark_tests::{Case, Scratch, case_files, repository};

fn main() -> ExitCode {
    let folder = repository().join("tests/cases");
    let trials = case_files(&folder).into_iter().map(|path| {
        let name = path.trim_prefix(&folder).with_extension("");
        Trial::test(name.to_string_lossy(), move || Ok(Case::read(&path)?.play(&Scratch::new(&[]))?))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
