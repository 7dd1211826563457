//! `collect`, on a project that is already built. Its CPU time includes that of Cargo, nextest, the tests and LLVM.

use std::fs;
use std::process::Command;

use anyhow::Result;
use fewest_bench::inputs::library;

use crate::group::Bench;

pub fn run(bench: &mut Bench) -> Result<()> {
    // The profile of each test has counters for all functions.
    bench.job("collect", "functions in profiles", |group| {
        if !Command::new("cargo").args(["nextest", "--version"]).output().is_ok_and(|ran| ran.status.success()) {
            group.bench.note("The rows of `collect` need nextest.");
            return Ok(());
        }
        group.waive_deadline("Cargo, nextest and LLVM take longer to start");
        fs::create_dir("src")?;
        fs::write("Cargo.toml", "[package]\nname = \"measured\"\nedition = \"2024\"\n[workspace]\n")?;
        for (case, [tests, functions]) in group.sizes([("tests", 2, 10), ("functions", 2, 500)]) {
            fs::write("src/lib.rs", library(group.seed, functions, tests))?;
            group.prepare("collect -- -E none() --no-tests pass")?;
            group.case(&case, "collect -o new", tests * functions)?;
        }
        Ok(())
    })
}
