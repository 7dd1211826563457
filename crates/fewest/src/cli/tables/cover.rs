//! `fewest cover TABLE SUITE`.

use std::path::Path;

use fewest::tables::{Coverage, Flaw, Goal, Model, Obligation};
use itertools::Itertools;

use super::choose::noun;
use super::{JSON_VERSION, MOST_LISTED, json_line, obligation, read_cases, settings, warn_about_impossible};
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;
use crate::cli::wording::{self, counted, printable};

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

pub fn run(model: &Model, suite: &Path, goal: Goal, is_json: bool, lists_all: bool) -> Result<Verdict, Failure> {
    let cases = read_cases(model, suite)?;
    let Coverage { required, missing, impossible, invalid } = &model.cover(&cases, goal);
    let (required, covered, tests) = (*required, required - missing.len(), cases.len());
    let listed = &missing[..if lists_all { missing.len() } else { missing.len().min(MOST_LISTED) }];
    let output = if is_json {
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
    let mut line = wording::coverage(tests, covered as u64, required as u64, noun(goal));
    if !invalid.is_empty() {
        line += &format!("; {}", counted(invalid.len() as u64, "invalid test"));
    }
    if listed.len() < missing.len() {
        line += "; --all lists all that are missing";
    }
    terminal::say(&line);
    Ok(if missing.is_empty() && invalid.is_empty() { Verdict::AllIsWell } else { Verdict::Findings })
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
