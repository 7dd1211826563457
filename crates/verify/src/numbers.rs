//! Judges tests that hold numbers of a dense range which the model does not list.

use fewest_logic::{Level, Value};
use fewest_model::{PartialRow, Space, Suite};
use itertools::Itertools;

use crate::{CoverReport, Flaw, InvalidRow, TooLarge, cover};

/// As [`cover`], for `rows` that stand for the tests of `suite`. Its unlisted numbers are judged, but cover nothing.
pub fn cover_suite(
    space: &Space,
    suite: &Suite,
    mut rows: Vec<PartialRow>,
    strength: usize,
    most_listed: usize,
) -> Result<CoverReport, TooLarge> {
    let broken = broken_by_numbers(space, suite);
    broken.iter().for_each(|invalid| rows[invalid.row].clear());
    let mut report = cover(space, &rows, strength, most_listed)?;
    // `cover` takes an unlisted number for an open cell, which it can fill with listed numbers only.
    let has_numbers = |row| (0..space.parameters.len()).any(|at| suite.number(row, at).is_some());
    report.invalid.retain(|invalid| !matches!(invalid.flaw, Flaw::CannotBeCompleted(_)) || !has_numbers(invalid.row));
    for broken in broken {
        let at = report.invalid.partition_point(|invalid| invalid.row < broken.row);
        report.invalid[at] = broken;
    }
    Ok(report)
}

/// The tests with an unlisted number that break a constraint. Constraints on an open cell are not judged.
fn broken_by_numbers(space: &Space, suite: &Suite) -> Vec<InvalidRow> {
    if suite.numbers.is_empty() {
        return Vec::new();
    }
    let mentioned = space.constraints.iter().map(|constraint| constraint.condition.variables()).collect_vec();
    // A spare level of each parameter holds the number of the test at hand.
    let mut domains = space.domains();
    domains.iter_mut().for_each(|domain| domain.push(Value::Null));
    let spare = |at: usize| space.parameters[at].choices.len();
    let mut invalid = Vec::new();
    for (row, test) in suite.tests.iter().enumerate() {
        let numbers = (0..test.len()).filter_map(|at| Some((at, suite.number(row, at)?))).collect_vec();
        numbers.iter().for_each(|&(at, number)| domains[at][spare(at)] = number.clone());
        let levels = test.iter().enumerate().map(|(at, cell)| cell.map_or(spare(at) as Level, |pick| pick.level));
        let levels = levels.collect_vec();
        let is_stated = |at: &usize| test[*at].is_some() || suite.number(row, *at).is_some();
        let judged = (0..mentioned.len()).filter(|&rule| !numbers.is_empty() && mentioned[rule].iter().all(is_stated));
        let broken = judged.filter(|&rule| !space.constraints[rule].condition.holds(&domains, &levels));
        let broken = broken.map(|rule| rule + 1).collect_vec();
        invalid.extend((!broken.is_empty()).then_some(InvalidRow { row, flaw: Flaw::Breaks(broken) }));
    }
    invalid
}
