//! The sections for the JSON of MC/DC, which docs/reference/mcdc.md describes.

use itertools::Itertools;
use serde::Deserialize;

use crate::page::parse;
use crate::wording::{Values, counted, number, settings};
use crate::{Condition, Curves, Decision, Decisions, Error, Evaluation, Line, Page, Reach, Tone};

#[derive(Deserialize)]
struct Measured {
    criterion: String,
    tests: usize,
    required: u64,
    covered: u64,
    invalid: Vec<usize>,
    notes: Vec<String>,
    decisions: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    file: String,
    line: usize,
    text: String,
    conditions: Vec<Operand>,
}

#[derive(Deserialize)]
struct Operand {
    text: String,
    line: usize,
    status: String,
    after: Option<usize>,
    #[serde(default)]
    pair: Vec<Half>,
}

#[derive(Deserialize)]
struct Half {
    test: String,
    conditions: Vec<Option<bool>>,
    outcome: bool,
    values: Option<Values>,
}

pub(super) fn add(page: &mut Page, json: &[u8]) -> Result<(), Error> {
    let Measured { criterion, tests, required, covered, invalid, notes, decisions } = parse("the JSON", json)?;
    if page.headline.is_empty() {
        let of = counted(required, "condition");
        page.headline = format!("{} of {of} have a pair under {criterion} MC/DC", number(covered));
        page.is_well = covered == required && invalid.is_empty();
    }
    let conditions = || decisions.iter().flat_map(|own| &own.conditions);
    page.add_coverage(covered, required);
    page.add_share("impossible", conditions().filter(|own| own.status == "impossible").count() as u64, Tone::Doubtful);
    page.warnings.extend(notes);
    page.warnings
        .extend((!invalid.is_empty()).then(|| format!("invalid tests cover nothing: {}", invalid.iter().join(", "))));
    let line = Line::of_firsts("this suite", conditions().filter_map(|own| own.after));
    if !line.points.is_empty() {
        page.add(Curves::over_tests("Coverage", "condition", required, vec![line], tests));
    }
    let sorted = decisions.into_iter().sorted_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    for (file, decisions) in &sorted.chunk_by(|own| own.file.clone()) {
        page.add(Decisions { file, decisions: decisions.map(decision).collect() });
    }
    Ok(())
}

fn decision(Listed { name, line, text, conditions, .. }: Listed) -> Decision {
    let half = |Half { test, conditions, outcome, values }| {
        let test = values.filter(|own| !own.is_empty()).map_or(test, |own| settings(&own));
        Evaluation { test, conditions, outcome }
    };
    let condition = |Operand { text, line, status, after, pair }| Condition {
        text,
        line,
        reach: Reach::of_status(&status, after),
        pair: pair.into_iter().map(half).collect(),
    };
    Decision { name, line, text, conditions: conditions.into_iter().map(condition).collect() }
}
