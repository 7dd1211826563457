//! Runs `fewest gen` beside PICT and coverwise as whole processes, verifies every suite, and compares sizes and costs.

mod cases;
mod coverwise;
mod report;
mod targets;
mod tools;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use fewest_bench::measure;

use crate::cases::{Case, Selection};
use crate::report::{Line, Report};
use crate::targets::{Goal, Target, Targets};
use crate::tools::{Bench, Tool, ToolFlags};

/// Runs `fewest gen` beside its peers, verifies every suite, and compares sizes and costs
///
/// Exits with 1 if fewest fails, gives a wrong suite or exceeds --budget.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Strengths to run, such as 2,3
    #[arg(short = 't', long, value_delimiter = ',', default_value = "2", value_name = "N")]
    strengths: Vec<usize>,
    #[command(flatten)]
    tools: ToolFlags,
    /// Reference sizes: a CSV file with the columns set, model, t, best_published and fastca_rows
    #[arg(long, value_name = "FILE")]
    targets: Option<PathBuf>,
    /// Fail if, in any folder at any strength, fewest's mean ratio to best_published is higher
    #[arg(long, requires = "targets", value_name = "RATIO")]
    budget: Option<f64>,
    /// Stop fewest at this size from the targets, and leave out the cases that have none
    #[arg(long, requires = "targets", value_name = "SIZE")]
    until: Option<Goal>,
    /// CPU seconds from which a peer's run also counts towards the mean over slow cases
    #[arg(long, default_value_t = 0.25, value_name = "SECONDS")]
    slow: f64,
    /// Also save every line as tab-separated text
    #[arg(long, value_name = "FILE")]
    tsv: Option<PathBuf>,
}

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let passed = match words.split_first() {
        Some((first, rest)) if first == measure::LAUNCH => measure::launch(rest).map(|()| true),
        _ => run(&Arguments::parse()),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments) -> Result<bool> {
    let models = arguments.selection.models()?;
    ensure!(!models.is_empty(), "no model matches");
    let targets = arguments.targets.as_deref().map(Targets::read).transpose()?.unwrap_or_default();
    let bench = Bench::new(&arguments.tools)?;
    let mut report = Report::start(arguments.tsv.as_deref())?;
    for &strength in &arguments.strengths {
        for path in &models {
            let case = Case::read(path, strength)?;
            let target = targets.of(&case);
            let enough = arguments.until.and_then(|goal| target?.rows(goal));
            if arguments.until.is_some() && enough.is_none() {
                continue;
            }
            let mut own = None;
            for &tool in bench.tools() {
                let Some(run) = bench.run(tool, &case, enough)? else { continue };
                report.add(Line::new(&case, tool, &run, own.as_ref(), target))?;
                own.get_or_insert(run);
            }
            if let Some(run) = target.and_then(Target::fastca_run).filter(|_| arguments.until == Some(Goal::Fastca)) {
                report.add(Line::new(&case, Tool::Fastca, &run, own.as_ref(), target))?;
            }
        }
    }
    report.print_means(arguments.slow)?;
    let faults = report.faults(arguments.budget);
    faults.iter().for_each(|fault| eprintln!("failed: {fault}"));
    Ok(faults.is_empty())
}
