//! MC/DC of the guards of state machines.

use std::path::Path;

use fewest::machines::read::Model;
use fewest::machines::suite::{Refusal, Test};
use fewest::machines::survey::{Options, Survey};
use fewest::mcdc::{Criterion, Suite};
use itertools::Itertools;

use crate::cli::answer::Outlets;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::wording::{printable, some_of};
use crate::cli::{machines, terminal};

/// The model with guards that note their conditions, if MC/DC is asked for.
pub fn measured(mut model: Model, criterion: Option<Criterion>) -> Result<Model, Failure> {
    let Some(criterion) = criterion else { return Ok(model) };
    model.machines.iter_mut().for_each(|machine| machine.measure_guards(criterion));
    if model.machines.iter().flat_map(|machine| &machine.guards).all(|own| own.decisions.is_empty()) {
        return Err(Failure::BadInput("the model has no guard, and so no decision to measure".to_owned()));
    }
    Ok(model)
}

pub fn cover(model: &Model, named: &ModelFlags, suite: &Path, outlets: Outlets) -> Result<Verdict, Failure> {
    let surveys = named.machines.survey(model, Options::default());
    let recorded = machines::read_tests(model, &surveys, suite, true)?;
    let invalid = recorded.iter().enumerate().filter_map(|(at, own)| match &own.refusal {
        Some((step, Refusal::Invalid(why))) => Some((at, format!("at step {step}: {why}"))),
        _ => None,
    });
    let (invalid, tests) = (invalid.collect_vec(), recorded.iter().map(|own| own.test.clone()).collect_vec());
    super::cover(&Suite::merge(surveys.iter().map(|survey| survey.mcdc(&tests))), &invalid, outlets)
}

/// What the tests cover, if guards are measured. It also warns of the conditions that they do not.
pub fn account(survey: &Survey, tests: &[Test]) -> Option<String> {
    let report = survey.machine().guards.as_ref().map(|_| survey.mcdc(tests).measure())?;
    super::warn_about_impossible(&report);
    let missing = report.missing.iter().map(|own| format!("`{}` of {}", own.condition, own.decision)).collect_vec();
    if !missing.is_empty() {
        let why = survey.doubt_about_conditions().map(|doubt| format!(": {}", printable(&survey.explain(&doubt))));
        let missing = some_of(&missing.iter().map(String::as_str).collect_vec());
        terminal::say(&format!("warning: no pair for {missing}{}", why.unwrap_or_default()));
    }
    Some(super::account(&report))
}
