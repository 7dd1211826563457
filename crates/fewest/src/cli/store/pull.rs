//! `fewest pull`.

use std::path::PathBuf;

use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// https://HOST/NAME, s3://BUCKET/PREFIX or a folder; with @N after it, version N
    #[arg(value_name = "URL")]
    baseline: PathBuf,
    /// A new folder, or one that holds a version of this baseline
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { baseline, folder, json }: &Arguments) -> Result<Verdict, Failure> {
    super::refuse_url(folder, "pull URL DIR")?;
    let store = super::open(baseline)?;
    let version = store.pull(folder, super::progress())?;
    terminal::say(&format!("{} now holds {}", folder.display(), super::described(&store, &version)));
    if *json {
        terminal::print(format!("{}\n", serde_json::json!(version)).as_bytes())?;
    }
    Ok(Verdict::AllIsWell)
}
