//! What `gen`, `check` and `cover` do for MC/DC, whatever the kind of model.

pub mod formulas;
pub mod guards;

use std::path::Path;

use fewest::mcdc::{Criterion, Report, Suite};
use fewest::model::Source;
use itertools::Itertools;

use super::answer::{Outlets, and_invalid};
use super::outcome::{Failure, Verdict, diagnosed};
use super::pages::Pages;
use super::terminal;
use super::wording::{self, counted, printable};

/// The refusal of measured tests where a model is needed.
pub fn no_model(path: &Path) -> Failure {
    Failure::BadInput(format!("{} holds tests and is no model; `cover`, `order` and `reduce` take it", path.display()))
}

pub fn verdict(report: &Report) -> Verdict {
    Verdict::of(report.missing.is_empty() && report.invalid.is_empty())
}

/// "4 tests cover all 3 conditions by unique-cause MC/DC".
pub fn account(report: &Report) -> String {
    let coverage = wording::coverage(report.tests, report.covered as u64, report.required as u64, "condition");
    format!("{coverage} by {} MC/DC", report.criterion)
}

/// Names the conditions that are proved to have no pair.
pub fn warn_about_impossible(report: &Report) {
    const LISTED: usize = 20;
    let groups = report.impossible.chunk_by(|one, other| one.decision == other.decision).collect_vec();
    for group in groups.iter().take(LISTED) {
        let (names, verb) = (
            group.iter().map(|own| format!("`{}`", own.condition)).sorted(),
            if group.len() == 1 { "has" } else { "have" },
        );
        terminal::say(&printable(&format!(
            "warning: in {}, {} {verb} no effect",
            group[0].decision,
            names.format(" and ")
        )));
    }
    if groups.len() > LISTED {
        terminal::say(&format!(
            "warning: the same holds in {}",
            counted((groups.len() - LISTED) as u64, "more decision")
        ));
    }
}

/// Writes the pages that are wanted.
pub fn draw(pages: Pages, command: &str, subject: &Path, line: &str, report: &Report) -> Result<(), Failure> {
    let mut page =
        fewest::report::Page::new(command, &subject.display().to_string(), line, verdict(report) == Verdict::AllIsWell);
    pages.write(|| page.add_json(report.to_json().as_bytes()).map(|()| page).map_err(super::pages::unfinished))
}

/// Prints each condition's pair. `invalid` says what is wrong with some tests, each after its index.
pub fn cover(suite: &Suite, invalid: &[(usize, String)], outlets: Outlets) -> Result<Verdict, Failure> {
    if suite.decisions.is_empty() {
        return Err(Failure::BadInput(format!("{} has no decision to measure", outlets.subject.display())));
    }
    let mut report = suite.measure();
    report.invalid = invalid.iter().map(|own| own.0 + 1).collect();
    let flaws = invalid.iter().map(|(at, flaw)| format!("invalid: test {} {}\n", at + 1, printable(flaw)));
    terminal::print(
        if outlets.is_json { report.to_json() } else { format!("{}{report}", flaws.format("")) }.as_bytes(),
    )?;
    let mut line = account(&report);
    if !report.impossible.is_empty() {
        line += &format!("; {} can have no pair", counted(report.impossible.len() as u64, "more condition"));
    }
    line += &and_invalid(invalid.len());
    draw(outlets.pages, "cover", outlets.subject, &line, &report)?;
    terminal::say(&line);
    Ok(verdict(&report))
}

/// Measures a suite that holds its decisions. With `tests`, those are measured against its decisions instead.
pub fn cover_measured(
    mut suite: Suite,
    tests: Option<&Path>,
    criterion: Option<Criterion>,
    outlets: Outlets,
) -> Result<Verdict, Failure> {
    suite.set_criterion(criterion.unwrap_or(suite.criterion));
    if let Some(path) = tests {
        let read = || Suite::parse(&Source::read(path)?);
        let other = if Suite::is_recording(path) { Suite::read_recording(path) } else { read() };
        suite = Suite::merge([suite.with_tests([]), other.map_err(diagnosed)?]);
    }
    cover(&suite, &[], outlets)
}

/// The refusal of `cover` without a suite.
pub fn needs_suite(model: &Path) -> Failure {
    Failure::BadInput(match model.is_file() || model == "-" || model.join("fewest.toml").exists() {
        true => format!("give the suite that is to be measured against {}", model.display()),
        false => format!(
            "give a SUITE; or, if tests ran with FEWEST_MCDC={}, they measured no decision: is the feature for \
             #[fewest::mcdc] on?",
            model.display()
        ),
    })
}
