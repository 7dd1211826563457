//! The page of a run, from the JSON that docs/reference/run.md describes.

mod evidence;
mod findings;

use std::io;
use std::path::Path;

use fewest_run::{Results, Shard};
use itertools::Itertools;

use self::evidence::{Evidence, first_run};
use self::findings::{Failure, Findings};
use crate::page::parse;
use crate::wording::{counted, number, seconds, settings};
use crate::{Card, Cards, Curves, Error, Line, List, Page, Role, Tests, Tone};

/// How many tests without a cause get a card. The table has them all.
const MOST_LOOSE_CARDS: usize = 10;

/// What is known of a run. Only `report` is needed.
#[derive(Default)]
pub struct Run<'a> {
    /// The JSON of `run --json`.
    pub report: &'a [u8],
    /// The suite. Without it, the page lists only the tests that did not pass.
    pub tests: Tests,
    /// How long each test took, if that is known.
    pub seconds: Vec<f32>,
    /// The folder of results, which has the whole outputs.
    pub results: Option<&'a Results>,
    /// The results that those were compared with, if that was not done as they ran.
    pub reference: Option<&'a Results>,
    /// Whether that comparison had criteria of its own.
    pub has_other_criteria: bool,
    /// The folder of a plugin's WAV files, if it is not in `results`.
    pub sounds: Option<&'a Path>,
    /// The command that made the report, if it is not `run`.
    pub command: Option<&'a str>,
    /// The part of the suite that ran, if not all did.
    pub shard: Option<Shard>,
    /// How many tests of the reference these results lack, which is a finding.
    pub lost: usize,
}

impl Page {
    /// The page of a finished folder of results, which is called `name`.
    pub fn of_results(name: &str, results: &Results) -> Result<Page, Error> {
        let report = match results.report_json() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::Unfinished),
            report => report?,
        };
        let tests = Tests::of_suite(&results.suite_json()?)?;
        let of_test =
            |test| Some(first_run(results, tests.get(test, Role::Note, Tests::ID)?)?.execution.duration.as_secs_f32());
        let seconds = (0..tests.count()).map(of_test).collect::<Option<_>>().unwrap_or_default();
        let shard = results.manifest().shard;
        Page::of_run(name, Run { report: &report, tests, seconds, results: Some(results), shard, ..Run::default() })
    }

    /// The page of a run, which is called `name`.
    pub fn of_run(name: &str, run: Run) -> Result<Page, Error> {
        let findings: Findings = parse("the report", run.report)?;
        let loose = findings.failures.iter().filter(|failure| failure.causes.is_empty()).collect_vec();
        let carded = &loose[..loose.len().min(MOST_LOOSE_CARDS)];
        let mut evidence = Evidence::new(&run);
        let Run { tests, seconds, command, shard, lost, .. } = run;

        let is_well = findings.failures.is_empty() && findings.changes.is_empty() && lost == 0;
        let mut headline = findings.headline();
        headline.extend(shard.map(|shard| format!(", in shard {shard} alone")));
        headline.extend((lost > 0).then(|| format!(", and {lost} of the reference's are missing")));
        let mut page = Page::new(command.unwrap_or("run"), name, &headline, is_well);
        findings.outcomes.iter().for_each(|(kind, &count)| page.add_share(&kind.replace('-', " "), count, tone(kind)));
        page.warnings = findings.doubts();

        let causes = findings.causes.iter().zip(1..).map(|(cause, number)| {
            evidence.illustrate(cause.card(number, &tests), &cause.id, &cause.detail, &format!("cause-{number}"))
        });
        page.add(Cards { note: findings.about_causes(), ..Cards::new("Causes", causes) });
        let change = |own: &findings::Change| Card {
            label: own.kind.clone(),
            tone: Tone::Bad,
            title: own.text.clone(),
            ..Card::default()
        };
        page.add(Cards::new("Changes to the interface", findings.changes.iter().map(change)));
        let card =
            |own: &&Failure| evidence.illustrate(own.card(&tests), &own.id, &own.detail, &format!("test-{}", own.test));
        let title = if findings.causes.is_empty() { "Failures" } else { "Failures without a cause" };
        page.add(Cards { total: loose.len(), ..Cards::new(title, carded.iter().map(card)) });
        page.add(suspects(&findings));
        if tests.count() > 0 {
            page.add(detection(&findings, tests.count(), seconds.clone()));
        }
        page.add(table(&findings, tests, &seconds));
        Ok(page)
    }
}

fn tone(outcome: &str) -> Tone {
    match outcome {
        "pass" => Tone::Good,
        "flaky" | "could-not-start" => Tone::Doubtful,
        _ => Tone::Bad,
    }
}

fn suspects(findings: &Findings) -> List {
    let rows = findings.suspects.iter().map(|own| [settings(&own.values), number(own.failing), number(own.passing)]);
    let note = "Ranked from these results alone. None has been shown to be a cause.".to_owned();
    List { note, ..List::new("Suspects", ["Values", "Failing tests", "Passing tests"], rows) }
}

/// How soon the suite, in its order, shows the causes or else the failures.
fn detection(findings: &Findings, tests: usize, seconds: Vec<f32>) -> Curves {
    let (noun, total, places) = match findings.causes.len() {
        0 => ("failure", findings.failures.len(), findings.failures.iter().map(|failure| failure.test).collect_vec()),
        causes => {
            ("cause", causes, findings.causes.iter().filter_map(|own| own.tests.iter().copied().min()).collect_vec())
        }
    };
    let note = match (total - places.len()) as u64 {
        0 => String::new(),
        count => format!("{} showed only in the trials that followed the suite.", counted(count, noun)),
    };
    let line = Line::of_firsts("this suite", places.into_iter());
    Curves { note, seconds, ..Curves::over_tests("Fault detection", noun, total as u64, vec![line], tests) }
}

fn table(findings: &Findings, mut tests: Tests, durations: &[f32]) -> Tests {
    let has_suite = tests.count() > 0;
    for test in 0..tests.count() {
        tests.set(test, Role::Outcome, "outcome", "pass");
        tests.set(test, Role::Note, "time", &durations.get(test).map(|&own| seconds(own.into())).unwrap_or_default());
    }
    for failure in &findings.failures {
        let test = if has_suite { failure.test.wrapping_sub(1) } else { tests.push() };
        if !has_suite {
            failure.settings(&tests).iter().for_each(|(name, value)| tests.set(test, Role::Input, name, value));
            tests.set(test, Role::Note, "test", &failure.test.to_string());
        }
        tests.set(test, Role::Outcome, "outcome", &failure.outcome);
        tests.set(test, Role::Causes, "cause", &failure.causes.iter().join(", "));
        tests.set(test, Role::Note, "what happens", &failure.detail);
        tests.set_detail(test, &failure.excerpt);
    }
    tests
}
