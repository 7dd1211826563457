//! Messages about what is wrong with a model of parameters, or with its suite.

use fewest::model::{Diagnostic, Space, SuiteFile};
use fewest::verify::{self, Flaw};
use itertools::Itertools;

use super::outcome::Failure;
use super::terminal;

/// The most characters of a constraint that a message quotes.
const LONGEST_QUOTE: usize = 160;

/// The refusal of the model called `name`, which allows no test at all. `cure` says how to try more of a range.
pub fn contradiction(space: &Space, name: &str, cure: &str) -> Failure {
    let rules = verify::contradiction(space).unwrap_or_default();
    let mut causes = causes(space, &rules);
    let mut mentioned = rules.iter().flat_map(|rule| space.constraints[rule - 1].condition.variables());
    if mentioned.any(|at| space.parameters[at].dense_range().is_some()) {
        causes += &format!("\nonly the listed numbers of its ranges were tried; {cure}");
    }
    Failure::BadInput(format!("no test can satisfy the constraints of {name}:{causes}"))
}

/// Quotes the constraints with these numbers, which count from 1, each on a new line.
pub fn causes(space: &Space, rules: &[usize]) -> String {
    if rules.is_empty() {
        return "\n  a test holds at most one negative value".to_owned();
    }
    let quote = |rule: &usize| {
        let origin = &space.constraints[rule - 1].origin;
        let mut text = origin.text.split_whitespace().join(" ").replace(char::is_control, " ");
        if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
            text.replace_range(end.., "...");
        }
        if origin.line == 0 { format!("\n  {text}") } else { format!("\n  line {}: {text}", origin.line) }
    };
    rules.iter().map(quote).collect()
}

/// Why a test is invalid, as the rest of a sentence about it.
pub fn flaw(space: &Space, flaw: &Flaw) -> String {
    let name = |parameter: &usize| &space.parameters[*parameter].name;
    match flaw {
        Flaw::Malformed => "holds a value that the model does not have".to_owned(),
        Flaw::TwoNegatives(one, other) => format!("has negative values in both `{}` and `{}`", name(one), name(other)),
        Flaw::Breaks(rules) => format!("is forbidden by{}", causes(space, rules)),
        Flaw::CannotBeCompleted(rules) => format!("cannot be completed because of{}", causes(space, rules)),
    }
}

/// Shows what in a suite's file does not fit the model.
pub fn warn_about_suite(space: &Space, file: &SuiteFile) {
    warn_about_cells(file);
    let absent = file.absent.iter().map(|&at| &space.parameters[at]).filter(|parameter| !parameter.is_result);
    let absent = absent.map(|parameter| parameter.name.as_str()).collect_vec();
    if !absent.is_empty() {
        terminal::say(&format!("warning: {} has no column for {}", file.name, super::wording::some_of(&absent)));
    }
}

/// A warning on one line, as a suite may have one for every row.
pub fn brief(warning: &Diagnostic) -> String {
    let place = warning.place.as_ref().map_or_else(String::new, |place| match &place.cell {
        Some(cell) => format!("{}:{cell}: ", place.file),
        None => format!("{}:{}:{}: ", place.file, place.line, place.column),
    });
    let help = warning.help.as_ref().map_or_else(String::new, |help| format!("; {help}"));
    super::wording::printable(&format!("warning: {place}{}{help}", warning.message))
}

/// Shows warnings, each on one line.
pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a Diagnostic>) {
    terminal::say(&warnings.into_iter().map(brief).join("\n"));
}

/// Shows the cells of a suite's file that the model does not know, and the reader's other doubts.
pub fn warn_about_cells(file: &SuiteFile) {
    warn(file.warnings.iter().chain(file.strays.iter().map(|stray| &stray.diagnostic)));
}
