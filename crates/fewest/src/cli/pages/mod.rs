//! `--report`: where pages go, and a file for each kind of model that says what is on them.

pub mod parameters;
pub mod ranking;
pub mod runs;
pub mod tables;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use fewest::report::Page;
use itertools::Itertools;

use super::destination::Destination;
use super::outcome::Failure;

#[derive(clap::Args)]
pub struct PageFlags {
    /// Also write a report: one HTML page, a summary if FILE ends in .md, or the page's data if in .json. May be repeated
    #[arg(id = "report", long, value_name = "FILE")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Form {
    /// One self-contained page
    Html,
    /// A short summary for a pull request
    #[value(alias = "md")]
    Markdown,
    /// The page's data, from which `fewest report` draws either
    Json,
}

/// The reports that are wanted, which may be none.
#[derive(Default)]
pub struct Pages(Vec<(Form, Destination)>);

impl PageFlags {
    /// Finds out now whether the reports can be written, rather than after a long job. `output` is the job's own.
    pub fn open(&self, output: Option<&Path>) -> Result<Pages, Failure> {
        let places = self.paths.iter().map(PathBuf::as_path).chain(output).map(|path| std::path::absolute(path).ok());
        if let Some(twice) = places.flatten().duplicates().next() {
            return Err(Failure::BadInput(format!(
                "{} is to be written twice; give the report a file of its own",
                twice.display()
            )));
        }
        let open = |path: &PathBuf| match Pages::to(Some(path), None)?.0.remove(0) {
            (_, Destination::Stdout) => {
                Err(Failure::BadInput("standard output is taken; give --report a file".to_owned()))
            }
            opened => Ok(opened),
        };
        self.paths.iter().map(open).try_collect().map(Pages)
    }
}

impl Form {
    fn of_ending(path: &Path) -> Option<Form> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "html" | "htm" => Some(Form::Html),
            "md" | "markdown" => Some(Form::Markdown),
            "json" => Some(Form::Json),
            _ => None,
        }
    }
}

impl Pages {
    /// One report, in the form that is stated or that the file's ending names.
    pub fn to(path: Option<&Path>, form: Option<Form>) -> Result<Pages, Failure> {
        let destination = Destination::open(path)?;
        refuse_other_file(&destination)?;
        Ok(Pages(vec![(form.or(path.and_then(Form::of_ending)).unwrap_or(Form::Html), destination)]))
    }

    pub fn are_wanted(&self) -> bool {
        !self.0.is_empty()
    }

    /// Calls `make` only if a report is wanted.
    pub fn write(self, make: impl FnOnce() -> Result<Page, Failure>) -> Result<(), Failure> {
        let Some(page) = self.are_wanted().then(make).transpose()? else { return Ok(()) };
        self.0.into_iter().try_for_each(|(form, destination)| {
            // The job itself may have written there since, by another name.
            refuse_other_file(&destination)?;
            let text = match form {
                Form::Html => page.html(),
                Form::Markdown => page.markdown(),
                Form::Json => page.json(),
            };
            destination.write(text.as_bytes())
        })
    }
}

/// A slip such as `--report suite.json` must not cost an input. None of those is HTML.
fn refuse_other_file(destination: &Destination) -> Result<(), Failure> {
    let (Destination::File(path), mut start) = (destination, Vec::new()) else { return Ok(()) };
    let is_taken = File::open(path).and_then(|file| file.take(100).read_to_end(&mut start)).is_ok_and(|size| size > 0);
    if is_taken && !Page::is_report(&start) && Form::of_ending(path) != Some(Form::Html) {
        return Err(Failure::BadInput(format!("the report would overwrite {}, which is no report", path.display())));
    }
    Ok(())
}

pub fn unfinished(error: impl std::fmt::Display) -> Failure {
    Failure::Unfinished(format!("cannot make the report: {error}"))
}
