//! The jobs, with their sizes and their units of work.

mod audio;
mod collect;
mod formulas;
mod machines;
mod parameters;
mod python;
mod ranking;
mod results;
mod runs;
mod tables;

use anyhow::Result;

use crate::group::Bench;
use crate::library;

pub fn run(bench: &mut Bench) -> Result<()> {
    if bench.arguments.python.is_none() {
        bench.note("Python's rows need --python.");
    }
    [
        parameters::run,
        tables::run,
        machines::run,
        formulas::run,
        ranking::run,
        collect::run,
        runs::run,
        results::run,
        audio::run,
        explore,
    ]
    .into_iter()
    .try_for_each(|jobs| jobs(bench))
}

fn explore(bench: &mut Bench) -> Result<()> {
    for (name, function, runs) in
        [("all cases", "explore", 50_000), ("random", "explore-random", 20_000), ("symbolic", "explore-symbolic", 1000)]
    {
        bench.job(&format!("Rust explore, {name}"), "choices", |group| {
            for (case, sizes) in group.sizes([("runs", 10, runs), ("choices", 2, 10)]) {
                group.call(&case, &library::command(function, group.seed, &sizes)?)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
