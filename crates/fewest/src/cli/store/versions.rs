//! `fewest versions`.

use std::path::PathBuf;

use fewest::store::Version;

use crate::cli::answer::JSON_VERSION;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// https://HOST/NAME, s3://BUCKET/PREFIX or a folder
    #[arg(value_name = "URL")]
    baseline: PathBuf,
    /// List the latest N
    #[arg(short = 'n', value_name = "N", default_value_t = 100)]
    most: usize,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { baseline, most, json }: &Arguments) -> Result<Verdict, Failure> {
    let versions = super::open(baseline)?.versions(*most)?;
    let line = |version: &Version| format!("{}\t{}\n", version.number, super::details(version).join("\t"));
    let text = match json {
        true => format!("{}\n", serde_json::json!({"version": JSON_VERSION, "versions": versions})),
        false => versions.iter().map(line).collect(),
    };
    terminal::print(text.as_bytes()).map(|()| Verdict::AllIsWell)
}
