//! How soon an order reveals known faults.

use fixedbitset::FixedBitSet;

use crate::{Matrix, Run};

/// At how many moments a score notes what has been detected.
const MOMENTS: usize = 32;

/// The measures of one order, or their means over many. Each is a share from 0 to 1, but for `first_failure`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The average percentage of faults detected, over the number of tests run.
    pub apfd: f64,
    /// The same over the time spent, with faults weighted by their severity.
    pub apfdc: f64,
    /// APFD of just the tests that are run, where a fault that they miss counts 0.
    pub napfd: f64,
    /// The place of the first test that fails, counted from 1.
    pub first_failure: f64,
    /// The share of the time that has passed when that test ends.
    pub first_failure_time: f64,
    /// The share of the revealed faults that have shown at each of [`Score::times`].
    pub detected: [f64; MOMENTS],
}

/// Scores `order`, which holds each row of `faults` once and of which the first `run` tests count for NAPFD.
///
/// `faults` has a column for each fault, and one that no test reveals counts only against NAPFD. `None` if
/// no test reveals any.
/// Without `severities`, one for each fault, all weigh the same. The costs must have a positive sum.
pub fn score(order: &[usize], faults: &Matrix, costs: &[f64], severities: Option<&[f64]>, run: usize) -> Option<Score> {
    let total: f64 = order.iter().map(|&test| costs[test]).sum();
    let mut is_found = vec![false; faults.columns()];
    let (mut found, mut places, mut found_in_run, mut places_in_run) = (0.0, 0.0, 0.0, 0.0);
    let (mut severity, mut waiting, mut spent, mut first) = (0.0, 0.0, 0.0, None);
    let mut detected = [0.0; MOMENTS];
    for (&test, place) in order.iter().zip(1..) {
        spent += costs[test];
        for fault in faults.ones(test).filter(|&fault| !std::mem::replace(&mut is_found[fault], true)) {
            let weight = severities.map_or(1.0, |severities| severities[fault]);
            (found, places) = (found + 1.0, places + place as f64);
            (severity, waiting) = (severity + weight, waiting + weight * (spent - costs[test] / 2.0));
            detected.iter_mut().zip(Score::times()).filter(|own| spent <= own.1 * total).for_each(|own| *own.0 += 1.0);
            first.get_or_insert((place as f64, spent / total));
            if place <= run {
                (found_in_run, places_in_run) = (found, places);
            }
        }
    }
    let (first_failure, first_failure_time) = first?;
    let area = |tests: usize, revealed: f64, places: f64| {
        if tests == 0 { 0.0 } else { revealed - (places - revealed / 2.0) / tests as f64 }
    };
    Some(Score {
        apfd: area(order.len(), found, places) / found,
        apfdc: if severity > 0.0 { 1.0 - waiting / (severity * total) } else { 0.0 },
        napfd: area(run.min(order.len()), found_in_run, places_in_run) / faults.columns() as f64,
        first_failure,
        first_failure_time,
        detected: detected.map(|count| count / found),
    })
}

/// For each test of `order`, in how many columns of `matrix` it is the first to have a one.
pub fn gains(order: &[usize], matrix: &Matrix) -> Vec<u64> {
    let mut met = FixedBitSet::with_capacity(matrix.columns());
    let mut take = |run: &Run| {
        let columns = run.start as usize..run.end as usize;
        let new = met.count_zeroes(columns.clone());
        met.insert_range(columns);
        new as u64
    };
    order.iter().map(|&test| matrix.runs(test).iter().map(&mut take).sum()).collect()
}

impl Score {
    /// Shares of the whole time, up to 1. They lie closer at the start, where good orders differ.
    pub fn times() -> [f64; MOMENTS] {
        std::array::from_fn(|at| ((at + 1) as f64 / MOMENTS as f64).powi(2))
    }

    /// The mean of each measure; `None` of no scores.
    pub fn mean(scores: &[Score]) -> Option<Score> {
        let mean = |measure: &dyn Fn(&Score) -> f64| scores.iter().map(measure).sum::<f64>() / scores.len() as f64;
        (!scores.is_empty()).then(|| Score {
            apfd: mean(&|score| score.apfd),
            apfdc: mean(&|score| score.apfdc),
            napfd: mean(&|score| score.napfd),
            first_failure: mean(&|score| score.first_failure),
            first_failure_time: mean(&|score| score.first_failure_time),
            detected: std::array::from_fn(|at| mean(&|score| score.detected[at])),
        })
    }
}
