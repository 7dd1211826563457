//! Times every command, and the Rust and Python interfaces, on inputs of growing size. docs/development.md explains its table.

extern crate fewest_explore as fewest;

mod group;
mod jobs;
mod library;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use fewest_bench::measure;

use crate::group::Bench;

/// Prints one table of all jobs, and exits with 1 if a row misses its goal. Needs Linux
#[derive(Parser)]
struct Arguments {
    /// The binary to measure
    #[arg(long, default_value = "target/release/fewest")]
    fewest: PathBuf,
    /// A Python that can import fewest
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// A CLAP plugin [default: the library of fewest-audio-fixture, if it stands beside the binary]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Chooses the inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Only the jobs whose name has one of these parts
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    only: Vec<String>,
    /// The CPU seconds after which a case is stopped
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: u64,
    /// Run every case once at the tiny size, and judge no times
    #[arg(long)]
    smoke: bool,
    /// Keep each job's files in this folder, with its commands in `commands.txt`
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    match words.split_first() {
        Some((first, rest)) if first == measure::LAUNCH => return measure::launch(rest).map(|()| ExitCode::SUCCESS),
        Some((first, rest)) if first == library::CALL => return library::call(rest).map(|()| ExitCode::SUCCESS),
        _ => {}
    }
    let (mut arguments, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    arguments.fewest =
        arguments.fewest.canonicalize().with_context(|| format!("cannot find {}", arguments.fewest.display()))?;
    let fixture = Some(arguments.fewest.with_file_name("libfewest_audio_fixture.so")).filter(|path| path.exists());
    arguments.plugin = arguments.plugin.or(fixture);
    for path in [&mut arguments.python, &mut arguments.plugin, &mut arguments.keep].into_iter().flatten() {
        *path = std::path::absolute(&path)?;
    }

    let mut bench = Bench::new(&arguments, scratch.path());
    jobs::run(&mut bench)?;
    Ok(ExitCode::from(u8::from(!bench.finish())))
}
