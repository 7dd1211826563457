//! Measures `fewest run`: the causes that it finds, the trials that they cost, and its own overhead.

mod overhead;
mod planted;
mod sort;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use fewest_bench::measure;

/// Measures `fewest run`, and exits with 1 if it misses a goal
#[derive(Parser)]
struct Arguments {
    /// The binary to measure
    #[arg(long, global = true, default_value = "target/release/fewest")]
    fewest: PathBuf,
    #[command(subcommand)]
    study: Study,
}

#[derive(Subcommand)]
enum Study {
    /// The causes of other sort programs' differences from GNU sort
    Sort(sort::Arguments),
    /// Planted causes in random models, beside picire
    Planted(planted::Arguments),
    /// Time and memory for each test, beside xargs
    Overhead(overhead::Arguments),
}

fn main() -> Result<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|first| first == measure::LAUNCH) {
        return measure::launch(&words[1..]).map(|()| ExitCode::SUCCESS);
    }
    let Arguments { fewest, study } = Arguments::parse();
    let has_met_goals = match study {
        Study::Sort(arguments) => sort::run(&fewest, &arguments)?,
        Study::Planted(arguments) => planted::run(&arguments)?,
        Study::Overhead(arguments) => overhead::run(&fewest, &arguments)?,
    };
    Ok(ExitCode::from(u8::from(!has_met_goals)))
}
