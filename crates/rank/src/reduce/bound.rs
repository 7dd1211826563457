//! A lower bound from Lagrangian relaxation, raised by deflected subgradient steps.
//!
//! Any prices on the columns give a bound: their sum, less all that rows would save by earning them. It is computed in
//! integers, so rounding cannot make it false. With sums over runs, a step costs the number of runs, not of ones.

use itertools::Itertools;

use super::problem::Problem;
use crate::matrix::indices;

/// A bound on the cost of what a problem has yet to cover.
pub(super) struct Bound {
    /// In parts of a cost, as are the reduced costs.
    value: i128,
    parts: i128,
    /// What choosing each row would add to the bound; if negative, what ruling it out would.
    pub reduced: Vec<i64>,
}

impl Bound {
    /// The least whole cost that is possible.
    pub fn whole(&self) -> u64 {
        self.whole_with(0)
    }

    pub fn whole_with(&self, more: i64) -> u64 {
        ((self.value + i128::from(more) + self.parts - 1) / self.parts).max(0) as u64
    }
}

/// Improves the problem's prices until the bound reaches `target`, stalls, or `steps` has grown by `allowed`.
pub(super) fn raise(problem: &mut Problem, target: u64, allowed: u64, steps: &mut u64) -> Bound {
    /// How much of the last direction the next one keeps.
    const MOMENTUM: f64 = 0.7;
    let is_warm = !problem.prices.is_empty();
    let mut prices = if is_warm { problem.prices.clone() } else { first_prices(problem) };
    let (mut stride, patience) = if is_warm { (0.5, 5) } else { (0.5, 12) };
    let runs: usize = (0..problem.matrix.rows()).map(|row| problem.matrix.runs(row).len()).sum();
    let (mut best, mut stalled, end) = (None::<Bound>, 0, *steps + allowed);
    let mut direction = vec![0.0; prices.len()];
    loop {
        let (bound, uses) = at_prices(problem, &prices);
        let gap = target as f64 - bound.value as f64 / bound.parts as f64;
        *steps += (runs + 2 * prices.len()) as u64;
        stalled += 1;
        if best.as_ref().is_none_or(|best| bound.value > best.value) {
            (best, stalled) = (Some(bound), 0);
            problem.prices.clone_from(&prices);
        } else if stalled == patience {
            (stride, stalled) = (stride / 2.0, 0);
        }
        for ((direction, uses), price) in direction.iter_mut().zip(uses).zip(&prices) {
            let wish = (1.0 - MOMENTUM) * f64::from(1 - uses) + MOMENTUM * *direction;
            *direction = if *price <= 0.0 { wish.max(0.0) } else { wish };
        }
        let norm: f64 = direction.iter().map(|direction| direction * direction).sum();
        let is_over = *steps >= end || stride < 0.002 || norm < 1e-12;
        if let Some(best) = best.take_if(|best| is_over || best.whole() >= target) {
            return best;
        }
        let length = (1.0 - MOMENTUM) * stride * gap / norm;
        prices
            .iter_mut()
            .zip(&direction)
            .for_each(|(price, direction)| *price = (*price + length * direction).max(0.0));
    }
}

/// Each column at the least that it costs in any row, where a row spreads its cost most on its rare columns.
fn first_prices(problem: &Problem) -> Vec<f64> {
    let rarity =
        problem.matrix.holders().into_iter().map(|count| (f64::from(count) * f64::from(count)).recip()).collect_vec();
    let mut rates = vec![f64::MAX; rarity.len()];
    for (row, &cost) in problem.costs.iter().enumerate() {
        let rate = cost as f64 / problem.matrix.ones(row).map(|column| rarity[column]).sum::<f64>();
        for run in problem.matrix.runs(row) {
            rates[indices(run)].iter_mut().for_each(|least| *least = rate.min(*least));
        }
    }
    rates.into_iter().zip(rarity).map(|(rate, rarity)| rate * rarity).collect()
}

/// The bound, and how many of the rows that would earn more than they cost cover each column.
fn at_prices(problem: &Problem, prices: &[f64]) -> (Bound, Vec<i32>) {
    let parts = (1 << 32) / problem.costs.iter().max().map_or(1, |&most| most as i64);
    let mut before = Vec::with_capacity(prices.len() + 1);
    let mut total = 0;
    for price in prices {
        before.push(total);
        total += i64::from((price * parts as f64) as u32);
    }
    before.push(total);
    let mut bound =
        Bound { value: total.into(), parts: parts.into(), reduced: Vec::with_capacity(problem.costs.len()) };
    let mut uses = vec![0; prices.len() + 1];
    for (row, &cost) in problem.costs.iter().enumerate() {
        let runs = problem.matrix.runs(row).iter().map(indices);
        let reduced = cost as i64 * parts - runs.clone().map(|run| before[run.end] - before[run.start]).sum::<i64>();
        if reduced < 0 {
            bound.value += i128::from(reduced);
            for run in runs {
                uses[run.start] += 1;
                uses[run.end] -= 1;
            }
        }
        bound.reduced.push(reduced);
    }
    (1..uses.len()).for_each(|column| uses[column] += uses[column - 1]);
    (bound, uses)
}
