//! Measures a suite against a model.

use fewest_model::{PartialRow, Space};
use fixedbitset::FixedBitSet;

use crate::owed::for_each_batch;
use crate::possible::Possible;
use crate::rows::{Numbering, Rows};
use crate::rules::Rules;
use crate::validity::sort_rows;
use crate::{Combination, InvalidRow, TooLarge, size};

const MOST_COMBINATIONS: f64 = 2e10;

/// How much of a model a suite covers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CoverReport {
    /// How many owed combinations some valid row can hold.
    pub required: u64,
    /// How many of those the suite's valid rows state.
    pub covered: u64,
    /// The rows that cover nothing because they are invalid, in order.
    pub invalid: Vec<InvalidRow>,
    /// Required combinations that are not covered, as many as were asked for.
    pub missing: Vec<Combination>,
}

impl CoverReport {
    /// Whether all rows are valid and nothing is missing.
    pub fn is_complete(&self) -> bool {
        self.invalid.is_empty() && self.covered == self.required
    }
}

/// Counts the combinations that a suite of this `strength` owes and those that `rows` cover, and lists at most
/// `most_missing` of the rest.
///
/// A row with open cells is valid if it can be completed, and covers only what it states.
pub fn cover(
    space: &Space,
    rows: &[PartialRow],
    strength: usize,
    most_missing: usize,
) -> Result<CoverReport, TooLarge> {
    let mut report = CoverReport::default();
    report.invalid = survey(space, rows, strength, |Batch { numbering, values, covered, missing, .. }| {
        report.covered += covered;
        report.required += covered + missing.count_ones(..) as u64;
        let listed = missing.ones().take(most_missing - report.missing.len());
        report.missing.extend(listed.map(|last| numbering.combination(values.iter().copied().chain([last]))));
    })?;
    report.missing.sort();
    Ok(report)
}

/// Owed combinations that share all but their last value.
pub(crate) struct Batch<'a> {
    pub numbering: &'a Numbering,
    /// The valid rows that count for them.
    pub suite: Option<&'a Rows>,
    pub values: &'a [usize],
    pub lasts: &'a FixedBitSet,
    pub covered: u64,
    /// The last values that a valid row could have, and none of the suite has.
    pub missing: &'a FixedBitSet,
}

/// Visits all that `rows` owe, and gives the invalid ones.
pub(crate) fn survey(
    space: &Space,
    rows: &[PartialRow],
    strength: usize,
    mut visit: impl FnMut(Batch),
) -> Result<Vec<InvalidRow>, TooLarge> {
    let blocks = space.blocks(strength);
    size::admit(space, &blocks, rows.len(), MOST_COMBINATIONS)?;
    let (rules, numbering) = (Rules::new(space), Numbering::new(space));
    let mut solver = rules.solver();
    let (valid, invalid) = sort_rows(&rules, &numbering, &mut solver, rows);
    let mut possible = Possible::new(&rules, &numbering, solver);
    for &class in &rules.classes {
        possible.assume(vec![rules.class_cell(class)]);
        let suite = valid.get(&class);
        for_each_batch(&numbering, &blocks, class, &possible.live.clone(), |values, lasts| {
            let mut missing = lasts.clone();
            if let Some(suite) = suite {
                suite.strike(values, &mut missing);
            }
            let covered = (lasts.count_ones(..) - missing.count_ones(..)) as u64;
            if !missing.is_clear() {
                possible.keep_beside(values, &mut missing);
            }
            visit(Batch { numbering: &numbering, suite, values, lasts, covered, missing: &missing });
        });
    }
    Ok(invalid)
}
