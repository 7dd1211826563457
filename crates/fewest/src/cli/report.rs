//! `fewest report`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use fewest::model::{Source, read_bytes_up_to};
use fewest::report::{Error, Page};

use super::outcome::{Failure, Verdict, diagnosed};
use super::pages::{Form, Pages};
use super::wording::printable;
use super::{remote, terminal};

const MOST_JSON_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of results or a shared baseline; or the JSON of a run, a machine, MC/DC or `--report FILE.json`
    #[arg(value_name = "DIR")]
    source: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The report's form [default: by the ending of FILE, or html]
    #[arg(long, value_name = "NAME", ignore_case = true, default_value_if("json", "true", "json"))]
    format: Option<Form>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

pub fn run(Arguments { source, output, format, .. }: &Arguments) -> Result<Verdict, Failure> {
    if output.is_none() && format.is_none() && io::stdout().is_terminal() {
        let cure = "add -o report.html, or --format markdown";
        return Err(Failure::BadInput(format!("a page cannot be shown on a terminal; {cure}")));
    }
    let pages = Pages::to(output.as_deref(), *format)?;
    let (name, page) = if source == "-" || source.exists() && !source.is_dir() {
        let name = source.display().to_string();
        let json = read_bytes_up_to(source, MOST_JSON_BYTES).and_then(|bytes| Source::decode(&name, &bytes));
        let json = json.map_err(diagnosed)?;
        (name.clone(), Page::of_json(&name, json.text().as_bytes()))
    } else {
        let results = remote::open(source)?;
        (results.name(), Page::of_results(&results.name(), &results))
    };
    let page = page.map_err(|error| match error {
        Error::Io(ref cause) if cause.kind() != io::ErrorKind::NotFound => {
            Failure::Unfinished(format!("{name} {error}"))
        }
        _ => Failure::BadInput(format!("{name} {error}")),
    })?;
    let headline = printable(&page.headline);
    pages.write(|| Ok(page))?;
    terminal::say(&headline);
    Ok(Verdict::AllIsWell)
}
