//! Benchmarks of sampling and decision tables. docs/benchmarks.md gives their results.

mod paper;
mod scipy;
mod tiling;

use std::path::PathBuf;

use clap::Parser;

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
    /// Print a seeded table of distinct rules over 6 inputs, with 10 gaps and 10 overlaps
    Tiling {
        #[arg(default_value_t = 8000)]
        rules: usize,
    },
}

fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Scipy { python } => scipy::compare(&python),
        Benchmark::Paper => paper::repeat(),
        Benchmark::Tiling { rules } => tiling::print(rules),
    }
}
