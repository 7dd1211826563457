//! Cuts an order down to a shard and a budget, and writes it for its reader.

use std::collections::HashMap;
use std::path::PathBuf;

use fewest::model::{OwnColumn, Suite};
use fewest::rank::Budget;
use fewest::records::{Gathered, Runner, Unknown};
use fewest::run::Shard;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{SourceFlags, needs_durations};
use crate::cli::answer::JSON_VERSION;
use crate::cli::destination::Destination;
use crate::cli::flags::shard;
use crate::cli::flags::values::budget;
use crate::cli::outcome::{Failure, bad_input, diagnosed};
use crate::cli::pages::{PageFlags, Pages};
use crate::cli::wording::{counted, number, seconds};

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Keep only the first tests that fit a time, such as 5m, or a share of the whole time, such as 20%
    #[arg(long, value_name = "TIME|SHARE", value_parser = budget)]
    budget: Option<Budget>,
    /// Keep only the I-th of N shards of equal duration, counted from 1; `auto` asks GitLab or Slurm, and `auto/N` Kubernetes
    #[arg(long, value_name = "I/N", value_parser = shard::parse)]
    shard: Option<Shard>,
    /// Who will read the result
    #[arg(long, value_name = "NAME", default_value = "names", ignore_case = true)]
    format: Format,
    /// Print the result as JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    report: PageFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A name on each line
    #[value(alias = "text")]
    Names,
    /// Node ids, for `pytest @FILE`
    Pytest,
    /// Priorities, for `cargo nextest run --tool-config-file`
    Nextest,
    /// Costs, as a CTestTestfile.cmake for a new folder within the build folder
    Ctest,
    /// A generated suite in its own format
    Suite,
    /// The same as --json
    Json,
}

impl OutputFlags {
    /// Finds out now whether the result can be written.
    pub fn open(&self, sources: &SourceFlags) -> Result<Destination, Failure> {
        Destination::open_apart(self.output.as_deref(), sources.files(), "what is to be ranked")
    }

    pub fn pages(&self) -> Result<Pages, Failure> {
        self.report.open(self.output.as_deref())
    }

    pub fn is_json(&self) -> bool {
        self.json || self.format == Format::Json
    }

    pub fn is_names(&self) -> bool {
        !self.json && self.format == Format::Names
    }

    /// The part of `order` that is wanted.
    pub fn select(&self, suite: &Gathered, order: Vec<usize>) -> Result<Vec<usize>, Failure> {
        let shard = self.shard.map(|Shard { index, count }| (index, count));
        suite.within(order, shard, self.budget).ok_or_else(|| needs_durations("a budget of time"))
    }

    /// The `chosen` tests in the format that is asked for. `more` holds further keys for JSON.
    pub fn render(&self, suite: &Gathered, chosen: &[usize], more: Value) -> Result<Vec<u8>, Failure> {
        let mut is_chosen = vec![false; suite.names.len()];
        chosen.iter().for_each(|&test| is_chosen[test] = true);
        let names = chosen.iter().map(|&test| suite.names[test].as_str()).collect_vec();
        let left_out =
            suite.names.iter().zip(is_chosen).filter(|(_, is)| !is).map(|(name, _)| name.as_str()).collect_vec();
        let runner = match if self.json { Format::Json } else { self.format } {
            Format::Names => Runner::Any,
            Format::Pytest => Runner::Pytest,
            Format::Nextest => Runner::Nextest,
            Format::Ctest => Runner::Ctest,
            Format::Suite => return as_suite(suite, chosen),
            Format::Json => {
                let mut json = json!({
                    "version": JSON_VERSION,
                    "tests": names,
                    "left_out": left_out,
                    "new": chosen.iter().filter(|&&test| suite.is_new[test]).map(|&test| &suite.names[test]).collect_vec(),
                    "seconds": time_of(suite, chosen),
                    "unseen_files": suite.unseen_files,
                    "unreached_files": suite.unreached_files,
                });
                more.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
                return Ok(format!("{json}\n").into_bytes());
            }
        };
        let is_later_shard = self.shard.is_some_and(|shard| shard.index > 1);
        let unknown = if suite.has_list || is_later_shard { Unknown::Skip } else { Unknown::Run };
        runner.write(&names, &left_out, unknown).map(String::into_bytes).map_err(diagnosed)
    }

    /// What is left of `all` tests after the shard and the budget; `None` if neither was asked for.
    pub fn summary(&self, suite: &Gathered, all: &[usize], chosen: &[usize]) -> Option<String> {
        let part = match (self.shard, self.budget) {
            (Some(Shard { index, count }), None) => format!("shard {index}/{count} has"),
            (Some(Shard { index, count }), Some(_)) => format!("within the budget, shard {index}/{count} has"),
            (None, budget) => budget.map(|_| "the budget keeps".to_owned())?,
        };
        let (time, own) = (part_of_time(suite, chosen, all), time_of(suite, chosen));
        let is_over = matches!((self.budget, own), (Some(Budget::Cost(most)), Some(own)) if own > most * 1.000_001);
        let excuse = if is_over { ", which is more: new tests, and the first, are never dropped" } else { "" };
        Some(format!("{part} {} of {}{time}{excuse}", number(chosen.len() as u64), counted(all.len() as u64, "test")))
    }
}

/// " (3 s of 10 s)", if durations are known.
pub fn part_of_time(suite: &Gathered, some: &[usize], all: &[usize]) -> String {
    let times = time_of(suite, some).zip(time_of(suite, all));
    times.map_or_else(String::new, |(own, whole)| format!(" ({} of {})", seconds(own), seconds(whole)))
}

/// The expected duration of some tests, if durations are known.
pub fn time_of(suite: &Gathered, tests: &[usize]) -> Option<f64> {
    suite.costs().map(|costs| tests.iter().fold(0.0, |sum, &test| sum + costs[test]))
}

fn as_suite(suite: &Gathered, chosen: &[usize]) -> Result<Vec<u8>, Failure> {
    if let Some(paired) = suite.paired.as_ref().filter(|_| suite.suite.is_none()) {
        let row_of: HashMap<&String, usize> = paired.suite.tests.iter().map(|test| &test.id).zip(0..).collect();
        let rows = chosen.iter().filter_map(|&test| row_of.get(&suite.names[test]).copied());
        return Ok(paired.suite.with_tests(rows).to_json().into_bytes());
    }
    let (space, file) = suite
        .suite
        .as_ref()
        .ok_or_else(|| Failure::BadInput("--format suite needs a suite and its --model".to_owned()))?;
    if let Some(stray) = file.strays.first() {
        return Err(diagnosed(
            stray.diagnostic.clone().with_help("mend it first: the new suite could not hold this value"),
        ));
    }
    let ids = file.suite.ids(space);
    let row_of: HashMap<&String, usize> = ids.iter().zip(0..).collect();
    let rows = chosen.iter().filter_map(|&test| row_of.get(&suite.names[test]).copied()).collect_vec();
    let column = |own: &OwnColumn| OwnColumn {
        name: own.name.clone(),
        cells: rows.iter().map(|&row| own.cells.get(row).cloned().unwrap_or_default()).collect(),
    };
    let tests = rows.iter().map(|&row| file.suite.tests[row].clone()).collect();
    let numbers_of = |parameter| rows.iter().map(|&row| file.suite.number(row, parameter).cloned()).collect();
    let numbers = (0..file.suite.numbers.len()).map(numbers_of).collect();
    let rearranged = Suite { tests, numbers, own_columns: file.suite.own_columns.iter().map(column).collect() };
    rearranged.write(space, file.format).map_err(bad_input)
}
