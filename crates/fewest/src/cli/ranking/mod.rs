//! What `order`, `reduce` and `score` share: their inputs, techniques and budgets.

pub mod models;
pub mod output;

use std::path::{Path, PathBuf};

use fewest::model::{Diagnostic, Source};
use fewest::rank::{self, Budget, Technique};
use fewest::records::{Gathered, Sources, gather, is_model};
use itertools::Itertools;

use super::flags::goal::Goal;
use super::flags::values::strength;
use super::flags::{ignore, refuse};
use super::outcome::{Failure, diagnosed};
use super::wording::{counted, printable};
use super::{flaws, terminal};

#[derive(clap::Args)]
pub struct SourceFlags {
    /// Per-test coverage (a matrix, coverage.py, lcov, Go, JaCoCo), JUnit XML, a history, a generated suite, or folders; `-` is standard input
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Past runs, oldest first: JUnit XML, or a table with the columns build, test, duration and failed
    #[arg(long, value_name = "FILE", num_args = 1..)]
    history: Vec<PathBuf>,
    /// The change: a git revision or range, or a file with a unified diff
    #[arg(long, value_name = "REV|FILE")]
    diff: Option<String>,
    /// What coverage was recorded on: a revision, `now`, or a diff from there [default: the old side of --diff]
    #[arg(long, value_name = "REV|FILE", requires = "diff")]
    recorded_at: Option<String>,
    /// Today's tests, one a line: new ones come first and are never dropped, and deleted ones go
    #[arg(long, value_name = "FILE")]
    pub tests: Option<PathBuf>,
    /// A table of numbers for techniques, with a column `test`, `element` or `fault`
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// The faults that each test reveals: a matrix, or the JUnit XML of a run
    #[arg(long, value_name = "FILE")]
    pub faults: Option<PathBuf>,
    /// What coverage is counted in [default: the technique's own, or lines and branches]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    level: Option<Level>,
    /// The model of a generated suite
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// How many parameters a generated suite's combinations join [default: the model's own, or 2]
    #[arg(short = 't', long, value_name = "N", value_parser = strength)]
    strength: Option<usize>,
    /// The kind of MC/DC to keep, for tests with decisions: mcdc or masking-mcdc [default: the suite's own]
    #[arg(long, value_name = "NAME", ignore_case = true, hide_possible_values = true)]
    goal: Option<Goal>,
    /// Choose among random orders, or among subsets that are about equally good
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    Line,
    Branch,
    Function,
    File,
}

impl SourceFlags {
    /// Reads everything and shows the warnings. `level` is the technique's.
    pub fn gather(&self, level: Option<rank::Level>) -> Result<Gathered, Failure> {
        let sources = self.sources()?;
        if let Some(error) = self.model.as_deref().and_then(models::of_other_kind) {
            return Err(diagnosed(error));
        }
        if self.model.is_some() || self.inputs.iter().any(|path| is_model(path)) {
            return gather_aloud(sources, level);
        }
        // Such a model may well pass for a list of tests or a matrix.
        if let Some(error) = models::in_text_file(&self.inputs) {
            return Err(diagnosed(error));
        }
        // A table of past runs may read as a model too, so the reader's own error stands.
        gather_aloud(sources, level).inspect_err(|_| flaws::warn(&models::guess(&self.inputs)))
    }

    /// The same without the warnings, for a second reading.
    pub fn gather_quietly(&self, level: Option<rank::Level>) -> Result<Gathered, Failure> {
        fewest::model::rewind_standard_input();
        terminal::overhear(|| self.gather(level)).0
    }

    fn sources(&self) -> Result<Sources, Failure> {
        if self.files().next().is_none() {
            let message = "there is no input; give per-test coverage, JUnit XML or --history FILE";
            return Err(Failure::BadInput(message.to_owned()));
        }
        let has_other_goal = self.goal.is_some_and(|goal| goal.criterion().is_none());
        refuse(&[("--goal", has_other_goal)], "takes mcdc or masking-mcdc here")?;
        let stated = self.level.map(|level| match level {
            Level::Line => rank::Level::Line,
            Level::Branch => rank::Level::Branch,
            Level::Function => rank::Level::Function,
            Level::File => rank::Level::File,
        });
        Ok(Sources {
            inputs: self.inputs.clone(),
            history: self.history.clone(),
            data: self.data.clone(),
            tests: self.tests.clone(),
            faults: self.faults.clone(),
            diff: self.diff.clone(),
            recorded_at: self.recorded_at.clone(),
            model: self.model.clone(),
            strength: self.strength,
            level: stated,
            criterion: self.goal.and_then(Goal::criterion),
            seed: self.seed,
        })
    }

    /// A report on these inputs, with nothing below its headline.
    pub fn page(&self, command: &str, headline: &str) -> fewest::report::Page {
        let names = self.files().map(Path::to_string_lossy).collect_vec();
        let subject = super::wording::some_of(&names.iter().map(AsRef::as_ref).collect_vec());
        fewest::report::Page::new(command, &subject, &headline.replace('`', ""), true)
    }

    /// All that may be read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let lists = self.inputs.iter().chain(&self.history).chain(&self.data);
        let diffs = self.diff.iter().chain(&self.recorded_at).map(Path::new);
        lists.chain(&self.tests).chain(&self.faults).chain(&self.model).map(PathBuf::as_path).chain(diffs)
    }
}

/// Reads the sources and shows the warnings. `level` is the technique's.
pub fn gather_aloud(mut sources: Sources, level: Option<rank::Level>) -> Result<Gathered, Failure> {
    let is_level_stated = sources.level.is_some();
    sources.level = sources.level.or(level);
    let suite = gather(&sources).map_err(diagnosed)?;
    ignore(&[("--level", is_level_stated && !suite.has_levels)], "without coverage of code");
    ignore(&[("-t", sources.strength.is_some() && !suite.has_strength)], "without a suite of parameters' values");
    ignore(&[("--goal", sources.criterion.is_some() && suite.decisions().is_none())], "without tests of decisions");
    flaws::warn(&suite.warnings);
    warn_of_files(&suite.unseen_files, "coverage cannot see", "changed file");
    warn_of_files(&suite.unreached_files, "no test is known to run some changed code in", "file");
    Ok(suite)
}

fn warn_of_files(files: &[String], what: &str, noun: &str) {
    if !files.is_empty() {
        let names = files.iter().map(|file| printable(file)).join("\n  ");
        terminal::say(&format!("warning: {what} {}:\n  {names}", counted(files.len() as u64, noun)));
    }
}

/// A built-in technique, or else the one in the file of this name.
pub fn technique(word: &str) -> Result<Technique, Failure> {
    if let Some(technique) = Technique::built_in(word) {
        return Ok(technique);
    }
    if !Path::new(word).exists() && !word.contains(['.', '/']) {
        return Err(no_such_technique(word));
    }
    let technique = Source::read(Path::new(word)).and_then(|source| Technique::parse(&source)).map_err(diagnosed)?;
    flaws::warn(technique.controller().iter().flat_map(|own| own.warnings()));
    Ok(technique)
}

pub fn no_such_technique(name: &str) -> Failure {
    diagnosed(
        Diagnostic::error(format!("no technique is called `{name}`")).with_nearest(name, Technique::built_in_names()),
    )
}

/// The known costs, or else 1 for each of the `tests`, which is of no use to a budget of time.
pub fn costs_for(known: Option<&[f64]>, tests: usize, budget: Option<Budget>) -> Result<Vec<f64>, Failure> {
    match (known, budget) {
        (Some(costs), _) => Ok(costs.to_vec()),
        (None, Some(Budget::Cost(_))) => Err(needs_durations("a budget of time")),
        (None, _) => Ok(vec![1.0; tests]),
    }
}

pub fn needs_durations(what: &str) -> Failure {
    Failure::BadInput(format!("{what} needs the tests' durations; give JUnit XML or a history with --history"))
}
