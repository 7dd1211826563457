//! `fewest accept`.

use std::path::PathBuf;

use fewest::run::{Results, accept};

use super::outcome::{Failure, Verdict};
use super::terminal;
use super::wording::counted;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `fewest run -o` wrote
    #[arg(value_name = "RESULTS")]
    results: PathBuf,
    /// The baseline to replace, or a new folder
    #[arg(value_name = "BASELINE")]
    baseline: PathBuf,
}

pub fn run(Arguments { results, baseline }: &Arguments) -> Result<Verdict, Failure> {
    let tests = counted(accept(&Results::open(results)?, baseline)? as u64, "test");
    terminal::say(&format!("{} now holds the results of {tests} from {}", baseline.display(), results.display()));
    Ok(Verdict::AllIsWell)
}
