//! How `check` and `cover` give their answer, whatever the kind of model.

use std::path::Path;

use fewest::report::Page;

use super::outcome::Failure;
use super::pages::{PageFlags, Pages};
use super::wording::{counted, number};

/// The version of the JSON that commands print.
pub const JSON_VERSION: u32 = 1;

/// How many findings or missing things are listed without `--all`.
const MOST_LISTED: usize = 1000;

#[derive(clap::Args)]
pub struct AnswerFlags {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// List everything: more than the first 1,000, and a decision table's notes
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    report: PageFlags,
}

/// Where an answer goes.
pub struct Outlets<'a> {
    /// The model's name.
    pub subject: &'a Path,
    pub is_json: bool,
    pub lists_all: bool,
    pub pages: Pages,
}

impl AnswerFlags {
    /// Finds out now whether the reports can be written.
    pub fn open<'a>(&self, subject: &'a Path) -> Result<Outlets<'a>, Failure> {
        Ok(Outlets { subject, is_json: self.json, lists_all: self.all, pages: self.report.open(None)? })
    }
}

impl Outlets<'_> {
    pub fn most_listed(&self) -> usize {
        if self.lists_all { usize::MAX } else { MOST_LISTED }
    }

    /// What a closing line adds if there are more than are listed.
    pub fn beyond_list(&self, count: u64, what: &str) -> String {
        let is_cut = count > self.most_listed() as u64;
        if is_cut { format!("; --all lists all {} {what}", number(count)) } else { String::new() }
    }

    /// A report on the model, with nothing below its headline.
    pub fn page(&self, command: &str, headline: &str, is_well: bool) -> Page {
        Page::new(command, &self.subject.display().to_string(), headline, is_well)
    }
}

/// "no faults", "2 faults".
pub fn faults(count: usize) -> String {
    if count == 0 { "no faults".to_owned() } else { counted(count as u64, "fault") }
}

/// What a closing line adds for invalid tests.
pub fn and_invalid(count: usize) -> String {
    if count == 0 { String::new() } else { format!("; {}", counted(count as u64, "invalid test")) }
}
