//! The tests that `gen` writes and `run` runs for a table.

use fewest::sampling::Points;
use fewest::tables::{Case, Coverage, Generated, Goal, Model, SampleError, Sampled, Sampler, Test, Value};
use itertools::Itertools;

use super::{rules, warn_about_impossible};
use crate::cli::flags::refuse;
use crate::cli::flags::sample::SampleFlags;
use crate::cli::outcome::{Failure, Verdict, bad_input};
use crate::cli::wording::{self, counted, number, printable};
use crate::cli::{mcdc, terminal};

/// The most points that are drawn without `-n`, and with it.
const USUAL_CAP: usize = 100_000;
const HIGHEST_CAP: usize = 5_000_000;

/// Tests, a closing line about them, and whether they do all that was asked.
pub struct Chosen {
    pub tests: Vec<Test>,
    pub account: String,
    pub verdict: Verdict,
}

pub fn noun(goal: Goal) -> &'static str {
    if goal == Goal::Rules { "rule" } else { "obligation" }
}

pub fn choose(
    model: &Model,
    goal: Goal,
    sample: &SampleFlags,
    points: Option<Points>,
    most: Option<usize>,
) -> Result<Chosen, Failure> {
    refuse(&sample.for_parameters(), "is not for decision tables")?;
    let Some(points) = points else { return Ok(solve(model, goal, most)) };
    refuse(&[("--boundaries", goal == Goal::Boundaries)], "is not for sampling")?;
    refuse(
        &[("-n", most > Some(HIGHEST_CAP))],
        &format!("is above the limit of {} points", number(HIGHEST_CAP as u64)),
    )?;
    draw(model, &sample.range, points, most.unwrap_or(USUAL_CAP)).map_err(bad_input)
}

/// What the model's own tests cover.
pub fn measure(model: &Model, tests: &[Test], goal: Goal) -> Coverage {
    let cases = tests.iter().map(|test| Case { inputs: test.inputs.clone(), expected: Value::record([]) });
    model.cover(&cases.collect_vec(), goal)
}

fn solve(model: &Model, goal: Goal, most: Option<usize>) -> Chosen {
    let Generated { mut tests, covered, lower_bound, impossible, undecided } = model.generate(goal);
    warn_about_impossible(&impossible);
    let (all, required, is_cut) = (tests.len(), covered + undecided.len(), most.is_some_and(|most| most < tests.len()));
    tests.truncate(most.unwrap_or(all));
    let covered = if is_cut { measure(model, &tests, goal).gains.iter().sum() } else { covered as u64 };
    let mut account = wording::coverage(tests.len(), covered, required as u64, noun(goal));
    let mut is_well = undecided.is_empty();
    if goal == Goal::Conditions {
        let report = model.mcdc(&tests, &[]).measure();
        mcdc::warn_about_impossible(&report);
        (account, is_well) = (mcdc::account(&report), is_well && (is_cut || report.missing.is_empty()));
    }
    if goal == Goal::Rules && !is_cut && undecided.is_empty() && !impossible.is_empty() {
        account += " that can fire";
    }
    if is_cut {
        account += &format!("; without -n there are {}", number(all as u64));
    } else if !undecided.is_empty() {
        account += &format!("; no inputs were found for {}, though there may be some", rules(&undecided));
    } else if tests.len() > lower_bound {
        account.extend((lower_bound > 1).then(|| format!("; at least {} are needed", number(lower_bound as u64))));
    } else {
        account += "; no suite can be smaller";
    }
    Chosen { tests, account, verdict: Verdict::of(is_well) }
}

fn draw(model: &Model, ranges: &[[String; 3]], points: Points, cap: usize) -> Result<Chosen, SampleError> {
    let mut sampler = Sampler::new(model);
    ranges.iter().try_for_each(|[name, low, high]| sampler.set_range(name, low, high))?;
    let assumed = sampler.assumptions();
    if !assumed.is_empty() {
        terminal::say(&printable(&format!(
            "the model leaves ranges open; assuming --range {}",
            assumed
                .iter()
                .map(|own| if own.contains(' ') { format!("\"{own}\"") } else { own.clone() })
                .join(" --range ")
        )));
    }
    let Sampled { tests, missed, impossible } = sampler.sample(points, cap)?;
    let all = model.rule_count();
    let coverage = wording::coverage(tests.len(), (all - missed.len() - impossible.len()) as u64, all as u64, "rule");
    let mut account = coverage.replacen(" test", " point", 1);
    if !missed.is_empty() {
        account += &format!(
            "; stopped at the cap of {}, which -n sets; not hit: {}",
            counted(cap as u64, "point"),
            rules(&missed)
        );
    }
    if !impossible.is_empty() {
        account += &format!("; not hit, as no inputs can fire them: {}", rules(&impossible));
    }
    let verdict = Verdict::of(missed.is_empty() && impossible.is_empty());
    Ok(Chosen { tests, account, verdict })
}
