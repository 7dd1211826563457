//! `fewest accept`.

use std::path::PathBuf;

use fewest::run::accept;

use super::outcome::{Failure, Verdict};
use super::wording::counted;
use super::{remote, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `fewest run -o` wrote, or the URL of a shared baseline
    #[arg(value_name = "RESULTS")]
    results: PathBuf,
    /// The baseline to replace, or a new folder
    #[arg(value_name = "BASELINE")]
    baseline: PathBuf,
}

pub fn run(Arguments { results, baseline }: &Arguments) -> Result<Verdict, Failure> {
    let tests = counted(accept(&remote::open(results)?, baseline)? as u64, "test");
    terminal::say(&format!("{} now holds the results of {tests} from {}", baseline.display(), results.display()));
    Ok(Verdict::AllIsWell)
}
