//! What `gen`, `check`, `cover` and `run` do with decision tables.

pub mod check;
pub mod choose;
pub mod cover;

use std::path::Path;

use fewest::tables::{Case, Model, Obligation, Value};
use itertools::Itertools;

use super::outcome::{Failure, diagnosed};
use super::wording::printable;
use super::{flaws, terminal};

/// Reads a suite and shows its warnings.
pub fn read_cases(model: &Model, path: &Path) -> Result<Vec<Case>, Failure> {
    let file = model.read_cases(path).map_err(diagnosed)?;
    flaws::warn(&file.warnings);
    Ok(file.cases)
}

/// "age=18, member=true".
pub fn settings(inputs: &Value) -> String {
    printable(&inputs.leaves().iter().map(|(name, value)| format!("{name}={}", value.plain())).join(", "))
}

/// "rule 3 of Price", with the side of its limit if it is about one.
fn obligation(owed: &Obligation) -> String {
    let side = |limit: &fewest::tables::Limit| {
        format!("{}, just {} ", limit.at, if limit.is_inside { "inside" } else { "outside" })
    };
    printable(&format!("{}rule {} of {}", owed.limit.as_ref().map(side).unwrap_or_default(), owed.rule, owed.table))
}

/// "rules 3, 4 of Price; rule 1 of Risk", as far as a line allows.
fn rules(owed: &[Obligation]) -> String {
    const LISTED: usize = 40;
    let of_table = |own: &[Obligation]| {
        let numbers = own.iter().map(|own| own.rule).dedup().collect_vec();
        let more = if numbers.len() > LISTED { format!(" and {} more", numbers.len() - LISTED) } else { String::new() };
        format!(
            "rule{} {}{more} of {}",
            if numbers.len() == 1 { "" } else { "s" },
            numbers.iter().take(LISTED).join(", "),
            own[0].table
        )
    };
    printable(&owed.chunk_by(|one, other| one.table == other.table).map(of_table).join("; "))
}

fn warn_about_impossible(impossible: &[Obligation]) {
    if !impossible.is_empty() {
        terminal::say(&format!("warning: no inputs can fire {}; `fewest check` says why", rules(impossible)));
    }
}

fn json_line(report: &impl serde::Serialize) -> String {
    serde_json::to_string(report).expect("reports have only text for keys") + "\n"
}
