//! `fewest merge`.

use std::path::PathBuf;

use fewest::run::{Results, Shards};
use itertools::Itertools;

use super::outcome::{Failure, Verdict};
use super::terminal;
use super::testing::ReportFlags;
use super::wording::counted;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folders that `fewest run --shard I/N -o` wrote, in any order. They are only read
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The new folder for the results of the whole suite
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(Arguments { shards, output, report: flags }: &Arguments) -> Result<Verdict, Failure> {
    let proven = Shards::prove(shards.iter().map(|path| Results::open(path)).try_collect()?)?;
    let mut printer = flags.open()?;
    printer.folders.results = Some(output.clone());
    let (report, name) = (proven.merge(output)?, output.display().to_string());
    terminal::say(&format!("{name} holds each test exactly once, from {}", counted(shards.len() as u64, "shard")));
    printer.print(
        &report,
        &name,
        &format!("`fewest shrink {name} --model MODEL` with the shards' flags finds the causes"),
    )
}
