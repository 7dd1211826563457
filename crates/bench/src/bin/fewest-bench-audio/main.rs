//! The studies behind the figures in docs/benchmarks.md. Each exits with 1 if it misses its goal.

mod mutants;
mod overhead;
mod strategies;
mod study;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use fewest_audio::Launcher;

#[derive(Parser)]
struct Arguments {
    /// The `fewest` program, whose workers host the plugins
    #[arg(long)]
    fewest: PathBuf,
    #[command(subcommand)]
    study: Study,
}

#[derive(Subcommand)]
enum Study {
    /// How many mutants of three DSP programs each way of choosing tests kills
    Mutants(study::Arguments),
    /// What a test costs beyond the plugin's own time, beside pedalboard
    Overhead(overhead::Arguments),
}

fn main() -> anyhow::Result<ExitCode> {
    let Arguments { fewest, study } = Arguments::parse();
    let arguments = vec!["audio-worker".to_owned()];
    let launcher = Launcher { program: fewest, arguments, limits: Default::default(), may_fork: true };
    let is_met = match study {
        Study::Mutants(arguments) => study::run(&arguments, launcher)?,
        Study::Overhead(arguments) => overhead::run(&arguments, &launcher)?,
    };
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
