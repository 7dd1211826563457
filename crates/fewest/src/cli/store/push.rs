//! `fewest push`.

use std::path::PathBuf;

use fewest::run::Results;
use fewest::store::{Push, Pushed};
use indicatif::HumanBytes;

use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that `fewest run -o` or `fewest merge` wrote
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// https://HOST/NAME, s3://BUCKET/PREFIX or a folder
    #[arg(value_name = "URL")]
    baseline: PathBuf,
    /// A few words for the list of versions, such as the commit
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Fail unless this version is the latest; 0 for a new baseline [default: the one that the results build on]
    #[arg(long, value_name = "N")]
    after: Option<u64>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    super::refuse_url(&arguments.results, "push DIR URL")?;
    let (store, results) = (super::open(&arguments.baseline)?, Results::open(&arguments.results)?);
    let push = Push { message: arguments.message.clone().unwrap_or_default(), after: arguments.after };
    let Pushed { version, is_new, sent } = store.push(&results, &push, &super::progress())?;
    if let Err(error) = results.set_origin(&version.baseline, version.number) {
        terminal::say(&format!("warning: the folder cannot note that it was pushed: {error}"));
    }
    let (how, described) = (if is_new { "is now" } else { "is already" }, super::described(&store, &version));
    let content = if sent == 0 { "no content".to_owned() } else { HumanBytes(sent).to_string() };
    terminal::say(&format!("{} {how} {described}; sent {content}", results.name()));
    if arguments.json {
        let mut json = serde_json::json!(version);
        (json["new"], json["sent"]) = (is_new.into(), sent.into());
        terminal::print(format!("{json}\n").as_bytes())?;
    }
    Ok(Verdict::AllIsWell)
}
