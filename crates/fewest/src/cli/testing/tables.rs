//! Tests a command against decision tables.

use fewest::model::{Parameter, Recipe, Space};
use fewest::run::{Baseline, Oracle};
use fewest::tables::{Model, Test};
use itertools::Itertools;

use super::job::{Job, JobFlags};
use super::suite::Source;
use crate::cli::flags::suite::SuiteFlags;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict, bad_input};
use crate::cli::tables::read_cases;
use crate::cli::terminal;

pub fn test_tables(
    named: &ModelFlags,
    model: &Model,
    flags: &SuiteFlags,
    source: Source,
    job: &JobFlags,
) -> Result<Verdict, Failure> {
    let baseline = job.open_baseline()?;
    let (tests, verdict): (Vec<Test>, _) = match source.read(baseline.as_ref(), |path| read_cases(model, path))? {
        Some(cases) => (cases.iter().map(|case| model.evaluate(&case.inputs)).collect(), Verdict::AllIsWell),
        None => {
            let chosen = flags.choose_for_tables(model)?;
            terminal::say(&chosen.account);
            (chosen.tests, chosen.verdict)
        }
    };
    // A command's `{name}` goes by position, so all tests must have the same inputs in the same order.
    let names = |test: &Test| test.inputs.fields().iter().map(|field| field.0.to_string()).collect_vec();
    let names = tests.iter().map(names).all_equal_value().unwrap_or_default();
    let space = Space {
        parameters: names.into_iter().map(|name| Parameter::new(name, Vec::new())).collect(),
        ..Space::default()
    };
    let setup = job.command.setup(Recipe::default(), &space, &named.path)?;
    let listing = job.listing(|format| model.write(&tests, format).map_err(bad_input))?;
    let tests = model.runnable(tests);
    let ready = Job {
        name: model.name.clone(),
        setup,
        tests: &tests,
        listing,
        model: model.identity(),
        strength: None,
        oracle: model,
        baseline: baseline.map(|results| Baseline { results, former_ids: Default::default() }),
        earlier: source.earlier(),
    };
    let outcome = job.conduct(ready, |runner, tests| model.investigate(runner, tests, job.most_trials(tests.len())))?;
    Ok(if outcome == Verdict::AllIsWell { verdict } else { outcome })
}
