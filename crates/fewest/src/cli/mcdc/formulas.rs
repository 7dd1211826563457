//! Files of Boolean formulas.

use std::path::Path;

use fewest::mcdc::{Criterion, Formulas, Generated, Report};
use fewest::model::read_suite;
use itertools::Itertools;
use serde_json::json;

use crate::cli::answer::{JSON_VERSION, Outlets, faults};
use crate::cli::outcome::{Failure, Verdict, diagnosed};
use crate::cli::wording::{counted, number, printable};
use crate::cli::{flaws, terminal};

/// The tests, what they cover, and a closing line about that.
pub fn generate(
    formulas: &Formulas,
    criterion: Criterion,
    seed: u64,
    most: Option<usize>,
) -> (fewest::model::Suite, Report, String) {
    let Generated { mut table, mut suite, lower_bound } = formulas.generate(criterion, seed);
    let all = suite.tests.len();
    suite.tests.truncate(most.unwrap_or(all));
    table.tests.truncate(suite.tests.len());
    let report = suite.measure();
    super::warn_about_impossible(&report);
    let bound = match suite.tests.len() {
        count if count < all => format!("{} would cover all", number(all as u64)),
        count if count > lower_bound => format!("at least {} are needed", number(lower_bound as u64)),
        _ if formulas.decisions.len() > 1 => "no formula can do with fewer".to_owned(),
        _ => "no suite can be smaller".to_owned(),
    };
    let line = format!("{}; {bound}", super::account(&report));
    (table, report, line)
}

pub fn cover(formulas: &Formulas, suite: &Path, criterion: Criterion, outlets: Outlets) -> Result<Verdict, Failure> {
    let file = read_suite(suite, &formulas.lenient_space()).map_err(diagnosed)?;
    flaws::warn_about_suite(&formulas.space, &file);
    let (suite, invalid) = formulas.evaluate(&file, criterion);
    super::cover(&suite, &invalid, outlets)
}

/// A variable without any effect is a fault of its formula.
pub fn check(formulas: &Formulas, outlets: Outlets) -> Result<Verdict, Failure> {
    // Only a page shows pairs, and the search for few tests can take long.
    let with_pairs = outlets.pages.are_wanted().then(|| formulas.generate(Criterion::UniqueCause, 0).suite);
    let report = with_pairs.unwrap_or_else(|| formulas.empty_suite()).measure();
    let findings = report.impossible.iter().map(|own| {
        let rule = formulas.decisions.iter().take_while(|decision| decision.name != own.decision).count() + 1;
        let message = format!("`{}` cannot change the result of {}", own.condition, own.decision);
        let json = json!({"kind": "no-effect", "rules": [rule], "lines": [own.line], "witness": {}, "variable": own.condition, "message": message});
        (json, printable(&format!("no effect: line {}: {message}", own.line)) + "\n")
    });
    let (json, text): (Vec<_>, Vec<_>) = findings.unzip();
    let output = if outlets.is_json {
        format!("{}\n", json!({"version": JSON_VERSION, "findings": json}))
    } else {
        text.iter().join("")
    };
    terminal::print(output.as_bytes())?;
    let line = format!("{} in {}", faults(text.len()), counted(formulas.decisions.len() as u64, "formula"));
    super::draw(outlets.pages, "check", outlets.subject, &line, &report)?;
    terminal::say(&line);
    Ok(Verdict::of(text.is_empty()))
}
