//! The cheapest subset of tests with the same coverage: weighted set cover.
//!
//! Dominance rules shrink the problem, often to nothing. Each independent part of what is left gets a cover from local
//! search, a lower bound from Lagrangian relaxation and, if the two differ, branch and bound. Work is counted in steps,
//! so the result is the same on every machine.

mod bound;
mod branch;
mod problem;
mod search;

use itertools::Itertools;
use problem::Problem;
use search::Search;

use crate::Matrix;

/// The steps that an effort of 1 allows, for each of the search and the proof.
const STEPS: f64 = 200e6;

/// What a reduction must respect, and how hard it tries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReduceOptions {
    /// Each test's cost, which counts to six decimal places; without them, the number of tests is minimised.
    pub costs: Option<Vec<f64>>,
    /// Tests that stay whatever they cover.
    pub keep: Vec<usize>,
    /// A factor on the steps that may be spent.
    pub effort: f64,
    /// Chooses among covers that are about equally good.
    pub seed: u64,
}

impl Default for ReduceOptions {
    fn default() -> ReduceOptions {
        ReduceOptions { costs: None, keep: Vec::new(), effort: 1.0, seed: 0 }
    }
}

/// A subset that covers all that the whole suite covers.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    /// The tests, in input order.
    pub tests: Vec<usize>,
    /// What they cost, or their number.
    pub cost: f64,
    /// No such subset that holds the kept tests costs less.
    pub lower_bound: f64,
    /// Whether the cost is proved to meet the bound.
    pub is_optimal: bool,
}

/// Finds the cheapest subset of the rows that has a one in every column that has any.
pub fn reduce(covered: &Matrix, options: &ReduceOptions) -> Reduction {
    let (costs, unit) = whole_costs(options.costs.as_deref(), covered.rows());
    let mut problem = Problem::new(covered, costs.clone());
    problem.decide(&options.keep.iter().copied().sorted().dedup().collect_vec(), |_| false);
    let is_feasible = problem.presolve(&mut 0);
    debug_assert!(is_feasible, "every column has a row");

    let (mut tests, mut lower_bound) = (problem.chosen.clone(), problem.spent);
    let parts = problem.parts();
    let (mut steps, mut size) = (STEPS * options.effort, parts.iter().map(Problem::size).sum::<u64>());
    // Small parts come first, and leave what they do not need to the large ones.
    for part in parts.into_iter().sorted_by_key(Problem::size) {
        let share = steps * part.size() as f64 / size as f64;
        let allowed = share.max((steps / 4.0).min(part.size() as f64 * 10e3)) as u64;
        size -= part.size();
        let solved = solve(part, allowed, options.seed);
        tests.extend(solved.tests);
        lower_bound += solved.lower_bound;
        steps = (steps - solved.steps as f64).max(0.0);
    }
    let tests = tests.into_iter().map(|test| test as usize).sorted().collect_vec();
    let is_optimal = tests.iter().map(|&test| costs[test]).sum::<u64>() == lower_bound;
    let cost =
        tests.iter().map(|&test| options.costs.as_ref().map_or(1.0, |costs| costs[test])).fold(0.0, |a, b| a + b);
    Reduction {
        tests,
        cost,
        lower_bound: if is_optimal { cost } else { cost.min(lower_bound as f64 * unit) },
        is_optimal,
    }
}

/// Costs as the smallest whole numbers in their proportions, all from 1 to 2^32, and what 1 stands for.
fn whole_costs(costs: Option<&[f64]>, tests: usize) -> (Vec<u64>, f64) {
    let Some(costs) = costs else { return (vec![1; tests], 1.0) };
    assert_eq!(costs.len(), tests, "a cost for each test");
    let (most, mut unit) = (costs.iter().copied().fold(0.0, f64::max).min(f64::MAX), 1e-6);
    while most / unit > f64::from(u32::MAX) {
        unit *= 10.0;
    }
    let whole = costs.iter().map(|cost| u64::from((cost / unit).round() as u32).max(1)).collect_vec();
    let divisor = whole.iter().fold(0, |mut divisor, &(mut cost)| {
        while cost > 0 {
            (divisor, cost) = (cost, divisor % cost);
        }
        divisor
    });
    (whole.into_iter().map(|cost| cost / divisor).collect(), unit * divisor as f64)
}

struct Solved {
    tests: Vec<u32>,
    lower_bound: u64,
    steps: u64,
}

fn solve(mut part: Problem, allowed: u64, seed: u64) -> Solved {
    let (matrix, costs) = (part.matrix.clone(), part.costs.clone());
    let mut search = Search::new(&matrix, &costs, seed);
    let mut proving = 0;
    let mut lower_bound = bound::raise(&mut part, search.best_cost, allowed / 2, &mut proving).whole();
    search.improve(lower_bound, (allowed / 4).min(part.size() * 200));

    // Branching pays only if there is time for many nodes.
    let mut proof = branch::Proof::default();
    if search.best_cost > lower_bound && part.size() * 2000 < allowed {
        proof = branch::beat(part.clone(), search.best_cost, allowed, &mut proving);
    }
    let cheapest = |search: &Search| proof.best.as_ref().map_or(u64::MAX, |best| best.spent).min(search.best_cost);
    if proof.is_complete {
        lower_bound = cheapest(&search);
    } else if cheapest(&search) > lower_bound {
        search.improve(lower_bound, allowed);
    }
    let tests = match proof.best {
        Some(best) if best.spent < search.best_cost => best.chosen,
        _ => search.best.iter().map(|&row| part.tests[row as usize]).collect(),
    };
    Solved { tests, lower_bound, steps: search.steps.max(proving) }
}
