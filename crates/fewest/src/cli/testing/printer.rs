//! Sends a report where the flags say.

use std::path::PathBuf;

use fewest::run::{Report, Test};

use super::text;
use crate::cli::destination::Destination;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::pages::{PageFlags, Pages, runs};
use crate::cli::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "The report")]
pub struct ReportFlags {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also write it to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pages: PageFlags,
}

pub struct Printer {
    json: bool,
    junit: Option<Destination>,
    pages: Pages,
    /// Where a page finds whole outputs.
    pub folders: runs::Folders,
}

impl ReportFlags {
    /// Finds out now whether the report can be written, rather than after a long run.
    pub fn open(&self) -> Result<Printer, Failure> {
        let junit = self.junit.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        if let Some(Destination::File(path)) = &junit
            && std::fs::read(path).is_ok_and(|old| !old.trim_ascii().is_empty() && !is_junit(&old))
        {
            return Err(Failure::BadInput(format!(
                "--junit would overwrite {}, which is no JUnit report",
                path.display()
            )));
        }
        Ok(Printer {
            json: self.json,
            junit,
            pages: self.pages.open(self.junit.as_deref())?,
            folders: Default::default(),
        })
    }
}

/// Many models are XML too, and a slip must not cost one.
fn is_junit(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut tags = text.trim_start_matches('\u{feff}').trim_start().split('<');
    tags.next() == Some("")
        && tags.find(|tag| !tag.starts_with(['?', '!'])).is_some_and(|root| root.starts_with("testsuite"))
}

impl Printer {
    /// `name` is the suite's, and `hint` says how suspects could become causes.
    pub fn print<T: Test>(self, report: &Report<T>, name: &str, hint: &str) -> Result<Verdict, Failure> {
        if !matches!(self.junit, Some(Destination::Stdout)) {
            terminal::stream(|out| match self.json {
                true => report.write_json(out, true),
                false => out.write_all(text::findings(report, hint).as_bytes()),
            })?;
        }
        if let Some(destination) = self.junit {
            let mut xml = Vec::new();
            report.write_junit(&mut xml, name)?;
            destination.write(&xml)?;
        }
        self.pages.write(|| runs::page(report, name, &self.folders))?;
        terminal::say(&text::closing_lines(report));
        Ok(Verdict::of(report.failed() == 0 && report.changes.is_empty()))
    }
}
