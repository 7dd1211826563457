//! `fewest reduce`.

use std::num::NonZeroU32;

use fewest::rank::{COVERED, Matrix, ReduceOptions, Reduction};
use fewest::records::Gathered;
use itertools::Itertools;
use serde_json::json;

use super::flags::values::count;
use super::outcome::{Failure, Verdict, diagnosed};
use super::ranking::output::{OutputFlags, part_of_time};
use super::ranking::{self, SourceFlags};
use super::terminal;
use super::wording::{counted, number, seconds};

const CAUTION: &str =
    "equal coverage is not equal fault detection: on published subjects, optimal covers kept 87% of the faults";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: SourceFlags,
    /// What to minimise
    #[arg(long, value_name = "NAME", default_value = "count", ignore_case = true)]
    by: Measure,
    /// Search N times as long as by default; the result is the same on every machine
    #[arg(long, value_name = "N", default_value = "1", value_parser = count::<NonZeroU32>)]
    effort: NonZeroU32,
    /// How to order the subset: a built-in technique, or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    technique: String,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Measure {
    /// The number of tests
    Count,
    /// Their duration
    Time,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let Arguments { sources, output, by, .. } = arguments;
    let (technique, destination) = (ranking::technique(&arguments.technique)?, output.open(sources)?);
    let pages = output.pages()?;
    let suite = sources.gather(technique.level())?;
    let no_coverage = || {
        Failure::BadInput(
            "reducing needs per-test coverage; record it with `pytest --cov --cov-context=test` or `fewest collect`"
                .to_owned(),
        )
    };
    let covered = suite.evidence.matrix(COVERED).ok_or_else(no_coverage)?;
    let mut options = ReduceOptions::default();
    if *by == Measure::Time {
        options.costs = Some(suite.costs().ok_or_else(|| ranking::needs_durations("--by time"))?.to_vec());
    }
    (options.effort, options.seed) = (arguments.effort.get().into(), sources.seed);
    let (reduction, paired) = (suite.reduce(options).ok_or_else(no_coverage)?, suite.decisions());

    let order = suite.order_of(&reduction.tests, &technique).map_err(diagnosed)?;
    let chosen = output.select(&suite, order.clone())?;
    let columns = || covered.holders().into_iter().filter(|&holders| holders > 0).count();
    let (elements, noun) = paired.map_or_else(|| (columns(), "element"), |own| (own.conditions, "condition"));
    let more = json!({
        "by": if *by == Measure::Time { "time" } else { "count" },
        "elements": elements,
        "cost": reduction.cost,
        "lower_bound": reduction.lower_bound,
        "optimal": reduction.is_optimal,
        "caution": CAUTION,
    });
    destination.write(&output.render(&suite, &chosen, more)?)?;
    let line = closing_line(&suite, &reduction, &counted(elements as u64, noun), *by);
    pages.write(|| {
        let mut page = sources.page("reduce", &line);
        page.warnings.extend(output.summary(&suite, &order, &chosen).into_iter().chain([CAUTION.to_owned()]));
        Ok(super::pages::ranking::ordered(page, &suite, &chosen, &[]))
    })?;
    terminal::say(&line);
    terminal::say(&output.summary(&suite, &order, &chosen).unwrap_or_default());
    terminal::say(&paired.map_or_else(|| blind_line(covered, &reduction), |_| String::new()));
    terminal::say(&format!("note: {CAUTION}"));
    Ok(Verdict::AllIsWell)
}

fn closing_line(suite: &Gathered, reduction: &Reduction, elements: &str, by: Measure) -> String {
    let all = (0..suite.names.len()).collect_vec();
    let time = part_of_time(suite, &reduction.tests, &all);
    let proof = match (reduction.is_optimal, by) {
        (true, Measure::Count) => "proved optimal: no such subset is smaller".to_owned(),
        (true, Measure::Time) => "proved optimal: no such subset is quicker".to_owned(),
        (false, Measure::Count) => format!("at least {} are needed", number(reduction.lower_bound as u64)),
        (false, Measure::Time) => format!("at least {} are needed", seconds(reduction.lower_bound)),
    };
    let (kept, all) = (number(reduction.tests.len() as u64), counted(all.len() as u64, "test"));
    format!("{kept} of {all}{time} cover the same {elements}; {proof}")
}

/// Tests that coverage does not see may test much, through data or other processes.
fn blind_line(covered: &Matrix, reduction: &Reduction) -> String {
    let is_blind = |test: &usize| covered.runs(*test).is_empty() && reduction.tests.binary_search(test).is_err();
    match (0..covered.rows()).filter(is_blind).count() {
        0 => String::new(),
        count => format!("note: among the dropped: {} with no recorded coverage", counted(count as u64, "test")),
    }
}
