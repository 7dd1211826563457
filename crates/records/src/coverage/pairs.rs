//! Suites that were measured for MC/DC.
//!
//! A condition is covered by any one of several pairs of tests, which no matrix can say. So one pair is chosen for each
//! condition, such that few tests hold them all, and each half of those is a column.

use fewest_mcdc::{Suite, Test};
use fewest_model::Diagnostic;
use fewest_rank::{Matrix, ReduceOptions, Reduction};

use super::suite::{JsonTest, of_json};
use super::{Covered, Elements};

/// A suite with its decisions.
#[derive(Debug)]
pub struct Paired {
    /// The suite as it was read.
    pub suite: Suite,
    /// How many conditions its tests cover.
    pub conditions: usize,
    /// No fewer tests cover them, whichever pairs are chosen.
    pub lower_bound: usize,
}

impl Paired {
    /// A reduction of the chosen pairs, with a bound that holds for any choice of pairs.
    pub fn bounded(&self, reduction: Reduction, options: &ReduceOptions) -> Reduction {
        let mut costs = options.costs.clone().unwrap_or_else(|| vec![1.0; self.lower_bound + options.keep.len()]);
        costs.sort_by(f64::total_cmp);
        // The tests that are kept for being new hold no pairs.
        let lower_bound = costs.iter().take(self.lower_bound + options.keep.len()).sum::<f64>().min(reduction.cost);
        Reduction { lower_bound, is_optimal: lower_bound == reduction.cost, ..reduction }
    }
}

/// The tests, with no columns yet. A suite without decisions covers the combinations of its values instead.
pub(crate) fn roll(suite: &Suite, strength: usize) -> Result<Covered, Diagnostic> {
    if suite.decisions.is_empty() {
        let plain =
            |own: &Test| JsonTest { id: own.id.clone(), values: own.values.clone().into_iter().flatten().collect() };
        return of_json(&suite.tests.iter().map(plain).collect::<Vec<_>>(), strength);
    }
    let tests = suite.tests.iter().map(|test| test.id.clone()).collect();
    Ok(Covered { tests, matrix: Matrix::new(suite.tests.len(), 0), elements: Elements::Combinations })
}

/// Chooses the pairs among the tests that still exist, and gives `matrix` a row for every test of the suite.
pub(crate) fn choose(suite: Suite, existing: Vec<usize>, seed: u64, matrix: &mut Option<Matrix>) -> Paired {
    let reduction = suite.with_tests(existing.iter().copied()).reduction(seed);
    let mut rows = vec![Vec::new(); suite.tests.len()];
    for (holders, half) in reduction.halves.iter().zip(0..) {
        holders.iter().for_each(|&test| rows[existing[test]].push(half));
    }
    if !suite.decisions.is_empty() {
        *matrix = Some(Matrix::of_rows(rows));
    }
    Paired { suite, conditions: reduction.covered, lower_bound: reduction.lower_bound }
}
