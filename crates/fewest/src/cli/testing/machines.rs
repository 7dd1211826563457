//! Tests an implementation against state machines, through its adapter.

use std::path::Path;

use fewest::machines::adapter::{self, Expectations};
use fewest::machines::read::Model;
use fewest::machines::suite::{Recorded, Refusal, Test};
use fewest::machines::survey::Survey;
use fewest::model::{Recipe, Space};
use fewest::run::Baseline;
use itertools::Itertools;

use super::job::{Job, JobFlags};
use super::suite::Source;
use crate::cli::flags::suite::SuiteFlags;
use crate::cli::input::ModelFlags;
use crate::cli::machines::generate::Chosen;
use crate::cli::machines::read_tests;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;
use crate::cli::wording::printable;

pub fn test_machines(
    named: &ModelFlags,
    model: &Model,
    flags: &SuiteFlags,
    source: Source,
    job: &JobFlags,
) -> Result<Verdict, Failure> {
    let setup = job.command.setup(Recipe::default(), &Space::default(), &named.path)?;
    if setup.recipe.stdin.is_some() {
        return Err(Failure::BadInput("--stdin is not for state machines, whose events go there".to_owned()));
    }
    let baseline = job.open_baseline()?;
    let surveys = named.machines.survey(model, flags.for_machines()?);
    let chosen = match source.read(baseline.as_ref(), |path| valid_tests(model, &surveys, path))? {
        Some(tests) => Chosen::of(&surveys, tests),
        None => {
            let plan = flags.leaves.plan(&flags.goal, &named.machines, flags.seed)?;
            Chosen::generate(&surveys, plan.as_ref(), named.machines.trees(model, plan.is_some()), &[], flags.most())?
        }
    };
    terminal::say(&chosen.account);
    let listing = job.listing(|format| chosen.write(format))?;
    let tests = adapter::runnable(chosen.tests);
    let ready = Job {
        name: named.path.display().to_string(),
        setup,
        tests: &tests,
        listing,
        model: adapter::identity(&model.machines),
        strength: None,
        oracle: &Expectations(&model.machines),
        baseline: baseline.map(|results| Baseline { results, former_ids: Default::default() }),
        earlier: source.earlier(),
    };
    job.conduct(ready, |runner, tests| adapter::investigate(&surveys, runner, tests, job.most_trials(tests.len())))
}

/// A test that cannot run as it is written is refused.
fn valid_tests<'m>(model: &Model, surveys: &[Survey<'m>], path: &Path) -> Result<Vec<Test<'m>>, Failure> {
    let valid = |(Recorded { test, refusal }, number): (Recorded<'m>, usize)| {
        let Some((step, Refusal::Invalid(why) | Refusal::Guess(why))) = refusal else { return Ok(test) };
        Err(Failure::BadInput(printable(&format!("{}: test {number}, step {step}: {why}", path.display()))))
    };
    read_tests(model, surveys, path, false)?.into_iter().zip(1..).map(valid).try_collect()
}
