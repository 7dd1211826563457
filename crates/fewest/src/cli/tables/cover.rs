//! `fewest cover TABLE SUITE`.

use std::path::Path;

use fewest::mcdc::{Criterion, Suite};
use fewest::report::List;
use fewest::tables::{Coverage, Flaw, Goal, Model, Obligation};
use itertools::Itertools;

use super::choose::noun;
use super::{json_line, obligation, read_cases, settings, warn_about_impossible};
use crate::cli::answer::{JSON_VERSION, Outlets, and_invalid};
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::pages::tables;
use crate::cli::wording::{self, printable};
use crate::cli::{mcdc, terminal};

#[derive(serde::Serialize)]
struct Json<'a> {
    version: u32,
    tests: usize,
    required: usize,
    covered: usize,
    invalid: Vec<usize>,
    missing: &'a [Obligation],
    impossible: &'a [Obligation],
}

pub fn run(model: &Model, suite: &Path, goal: Goal, outlets: Outlets) -> Result<Verdict, Failure> {
    let cases = read_cases(model, suite)?;
    let coverage = model.cover(&cases, goal);
    let Coverage { required, missing, impossible, invalid, .. } = &coverage;
    let (required, covered, tests) = (*required, required - missing.len(), cases.len());
    let listed = &missing[..missing.len().min(outlets.most_listed())];
    let output = if outlets.is_json {
        let invalid = invalid.iter().map(|own| own.0 + 1).collect();
        json_line(&Json { version: JSON_VERSION, tests, required, covered, invalid, missing: listed, impossible })
    } else {
        let example = |owed: &Obligation| {
            Some(settings(&owed.witness)).filter(|own| !own.is_empty()).map(|own| format!(", as for {own}"))
        };
        let invalid = invalid.iter().map(|(at, own)| format!("invalid: test {} {}\n", at + 1, printable(&flaw(own))));
        invalid
            .chain(
                listed.iter().map(|own| format!("missing: {}{}\n", obligation(own), example(own).unwrap_or_default())),
            )
            .collect()
    };
    terminal::print(output.as_bytes())?;

    warn_about_impossible(impossible);
    let line = wording::coverage(tests, covered as u64, required as u64, noun(goal)) + &and_invalid(invalid.len());
    let is_well = missing.is_empty() && invalid.is_empty();
    let mut page = outlets.page("cover", &line, is_well);
    let rest = outlets.beyond_list(missing.len() as u64, "that are missing");
    outlets.pages.write(|| {
        let flawed = invalid.iter().map(|(at, own)| [format!("test {}", at + 1), flaw(own)]);
        page.add(List::new("Invalid tests", ["Test", "Flaw"], flawed));
        page.add(List::new(
            "Missing",
            ["What", "As for"],
            missing.iter().map(|own| [obligation(own), settings(&own.witness)]),
        ));
        let tests = cases.iter().map(|case| model.evaluate(&case.inputs)).collect_vec();
        tables::with_suite(page, model, &tests, goal, &coverage)
    })?;
    terminal::say(&(line + &rest));
    Ok(Verdict::of(is_well))
}

/// MC/DC of the rules.
pub fn conditions(model: &Model, suite: &Path, criterion: Criterion, outlets: Outlets) -> Result<Verdict, Failure> {
    let cases = read_cases(model, suite)?;
    let invalid = model.cover(&cases, Goal::Rules).invalid.iter().map(|(at, own)| (*at, flaw(own))).collect_vec();
    let tests = cases.iter().map(|case| model.evaluate(&case.inputs)).collect_vec();
    let measured = model.mcdc(&tests, &invalid.iter().map(|own| own.0).collect_vec());
    mcdc::cover(&Suite { criterion, ..measured }, &invalid, outlets)
}

fn flaw(flaw: &Flaw) -> String {
    match flaw {
        Flaw::Input { name, value } => format!("has {value} for `{name}`, which the model does not allow"),
        Flaw::Column(table) => format!("has an input that `{table}` does not allow"),
        Flaw::Expectation(wrong) => {
            let each = wrong
                .iter()
                .map(|own| format!("{} for `{}`, but the model gives {}", own.found, own.output, own.expected));
            format!("expects {}", each.format("; "))
        }
    }
}
