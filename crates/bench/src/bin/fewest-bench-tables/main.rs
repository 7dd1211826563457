//! Benchmarks of sampling and decision tables. docs/benchmarks.md gives their results.

mod paper;
mod scipy;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Parser;
use fewest_bench::inputs::Table;

#[derive(Parser)]
enum Benchmark {
    /// Compare the sequences with SciPy's, in their points and their speed
    Scipy {
        /// A Python that has SciPy
        #[arg(long, default_value = "python3")]
        python: PathBuf,
    },
    /// Repeat Table 3 of Chi and Jones
    Paper,
    /// Print a seeded table of distinct rules over 6 inputs, with a gap and an overlap for each 800
    Tiling {
        #[arg(default_value = "8000")]
        rules: NonZeroUsize,
    },
}

fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Scipy { python } => scipy::compare(&python),
        Benchmark::Paper => paper::repeat(),
        Benchmark::Tiling { rules } => {
            Ok(std::io::stdout().write_all(Table::tiling(1, rules.get(), 6).csv().as_bytes())?)
        }
    }
}
