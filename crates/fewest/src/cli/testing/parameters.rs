//! Tests a command over a parameter model.

use fewest::model::{Model, Space, Suite};
use fewest::run::{Baseline, ExitCode, Identity, Inquiry, Plan, Test, investigate};
use itertools::Itertools;

use super::job::{Job, JobFlags};
use super::suite::Source;
use crate::cli::flags::suite::SuiteFlags;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict, bad_input, diagnosed};
use crate::cli::{terminal, wording};

pub fn test_parameters(
    model: &ModelFlags,
    Model { mut space, recipe, .. }: Model,
    flags: &SuiteFlags,
    source: Source,
    job: &JobFlags,
) -> Result<Verdict, Failure> {
    let setup = job.command.setup(recipe, &space, &model.path)?;
    let baseline = job.open_baseline()?;
    let identity = identity(&space);
    flags.ranges.apply(&mut space)?;
    let mut chosen = flags.choose(model, &mut space, &identity, source, baseline.as_ref(), job.threads())?;
    chosen.suite.list_numbers(&mut space).map_err(diagnosed)?;

    let plan = Plan::new(&space);
    let tests = plan.tests(&space, &mut chosen.suite).map_err(bad_input)?;
    check_parameters(&space, &setup.used_parameters(), &chosen.suite)?;
    let listing = job.listing(|format| chosen.suite.write(&space, format).map_err(bad_input))?;
    drop(chosen.suite);
    let renamed = tests.iter().zip(chosen.former_ids).filter_map(|(test, id)| Some((test.id().to_owned(), id?)));
    let former_ids = renamed.filter(|(own, former)| own != former).collect();

    let inquiry = Inquiry {
        strength: flags.strength(chosen.strength),
        seed: flags.seed,
        most_trials: job.most_trials(tests.len()),
        ..Inquiry::default()
    };
    let ready = Job {
        name: model.path.display().to_string(),
        setup,
        tests: &tests,
        listing,
        model: identity,
        strength: chosen.strength,
        oracle: &ExitCode,
        baseline: baseline.map(|results| Baseline { results, former_ids }),
        earlier: source.earlier(),
    };
    job.conduct(ready, |runner, tests| investigate(runner, &plan, tests, inquiry))
}

/// Comments and layout do not count.
fn identity(space: &Space) -> Identity {
    let conditions = space.constraints.iter().map(|constraint| &constraint.condition).collect_vec();
    Identity::default().with("model", format!("{:?}", (&space.parameters, conditions, &space.groups, &space.seeds)))
}

/// Looks for parameters that never reach the command, and for results that it asks for in vain.
fn check_parameters(space: &Space, used: &[usize], suite: &Suite) -> Result<(), Failure> {
    if let Some(&open) = used.iter().find(|&&at| suite.tests.iter().any(|test| test[at].is_none())) {
        let name = &space.parameters[open].name;
        return Err(Failure::BadInput(format!(
            "the command takes `{name}`, but the constraints leave that result open"
        )));
    }
    let unused = space.parameters.iter().enumerate().filter(|(at, own)| !own.is_result && !used.contains(at));
    let unused = unused.map(|(_, own)| own.name.as_str()).collect_vec();
    if !used.is_empty() && !unused.is_empty() {
        terminal::say(&format!("warning: the command has no place for {}", wording::some_of(&unused)));
    }
    Ok(())
}
