//! What past runs say about the next one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Evidence;

/// Runners round durations to milliseconds, so less than this says nothing.
pub const LEAST_COST: f64 = 0.001;

/// What is left of a test's earlier failures after each of its runs.
const DECAY: f64 = 0.8;

/// The number of things about a test that its risk follows from; [`Forecast::signs`] lists them.
const SIGNS: usize = 10;

type Signs = [f64; SIGNS];

/// The weights before any build has failed: recent failures and new tests count, and nothing else does.
const FIRST_WEIGHTS: Signs = [2.0, 3.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];

/// One test in one build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// Any small number that stands for the same test in every build.
    pub test: usize,
    /// How long it took, if that was recorded.
    pub duration: Option<f64>,
    /// Whether it failed.
    pub failed: bool,
}

/// The tests that were run together, each at most once.
pub type Build = Vec<Outcome>;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Record {
    runs: u32,
    timed_runs: u32,
    time: f64,
    log_time: f64,
    /// The runs since the last failure.
    passes: u32,
    failures: f64,
    /// The same, less the share of each build that failed: a failure among many says less about this test.
    own_failures: f64,
    failed_last: bool,
    first_build: u32,
    last_build: u32,
}

/// Each test's expected duration and risk of failure, learned from builds in the order of time.
///
/// Risk is a test's expected share of the next failures. Its logarithm is a weighted sum of a few signs, and each build
/// with a failure moves the weights towards the ones that would have foretold it (a conditional logit model, updated by
/// Laplace's approximation). So how much a failure says about the next run is measured for each project.
// pytest's history stores this as it is, so a change to its fields needs a new version of that file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forecast {
    records: Vec<Record>,
    builds: u32,
    weights: Signs,
    /// The inverse of the weights' covariance.
    precision: [Signs; SIGNS],
}

impl Default for Forecast {
    fn default() -> Forecast {
        let precision = std::array::from_fn(|row| std::array::from_fn(|column| f64::from(row == column)));
        Forecast { records: Vec::new(), builds: 0, weights: FIRST_WEIGHTS, precision }
    }
}

impl Forecast {
    /// Takes in the next build.
    pub fn learn(&mut self, build: &[Outcome]) {
        let failed = build.iter().filter(|outcome| outcome.failed).count();
        // In the first build all tests look alike.
        if failed > 0 && failed < build.len() && self.builds > 0 {
            self.reweigh(build, failed as f64);
        }
        let share = failed as f64 / build.len() as f64;
        for outcome in build {
            self.records.resize(self.records.len().max(outcome.test + 1), Record::default());
            let record = &mut self.records[outcome.test];
            if record.runs == 0 {
                record.first_build = self.builds;
            }
            record.runs += 1;
            record.timed_runs += u32::from(outcome.duration.is_some());
            record.passes = if outcome.failed { 0 } else { record.passes + 1 };
            record.log_time += outcome.duration.map_or(0.0, |own| libm::log(own.max(LEAST_COST)));
            record.time += outcome.duration.unwrap_or(0.0);
            record.failures = DECAY * record.failures + (1.0 - DECAY) * f64::from(outcome.failed);
            record.own_failures = DECAY * record.own_failures + (1.0 - DECAY) * (f64::from(outcome.failed) - share);
            (record.failed_last, record.last_build) = (outcome.failed, self.builds);
        }
        self.builds += 1;
    }

    /// Adds `failures`, `runs`, `risk` and, if any duration is known, `cost`, for the tests with these numbers.
    pub fn describe(&self, tests: &[usize], evidence: &mut Evidence) {
        let costs = self.costs(tests);
        let of_each = |value: fn(Record) -> f64| tests.iter().map(|&test| value(self.record(test))).collect();
        evidence.set_per_test("failures", of_each(|record| record.failures));
        evidence.set_per_test("runs", of_each(|record| record.runs.into()));
        evidence.set_per_test("risk", shares(&self.signs(tests, costs.as_deref()), &self.weights));
        if let Some(costs) = costs {
            evidence.set_per_test("cost", costs);
        }
    }

    /// Whether its counts are such as learning gives. One that was read from a file may have any.
    pub fn is_sound(&self) -> bool {
        let latest = self.records.iter().map(|own| own.first_build.max(own.last_build)).max();
        let counts = self.records.iter().flat_map(|own| [own.runs, own.timed_runs, own.passes]);
        latest <= Some(self.builds) && counts.chain([self.builds]).all(|count| count < u32::MAX / 2)
    }

    /// Forgets all tests but these, which are numbered from 0 afterwards.
    pub fn keep(&mut self, tests: &[usize]) {
        self.records = tests.iter().map(|&test| self.record(test)).collect();
    }

    fn record(&self, test: usize) -> Record {
        self.records.get(test).copied().unwrap_or_default()
    }

    /// Each test's mean duration. One that was never timed is expected to take the mean of the others.
    fn costs(&self, tests: &[usize]) -> Option<Vec<f64>> {
        let mean = |record: Record| (record.timed_runs > 0).then(|| record.time / f64::from(record.timed_runs));
        let means = tests.iter().map(|&test| mean(self.record(test))).collect_vec();
        let known = means.iter().flatten().count();
        let usual = (known > 0).then(|| means.iter().flatten().sum::<f64>() / known as f64)?;
        Some(means.into_iter().map(|mean| mean.unwrap_or(usual).max(LEAST_COST)).collect())
    }

    fn signs(&self, tests: &[usize], costs: Option<&[f64]>) -> Vec<Signs> {
        let usual = costs.map_or(1.0, |costs| costs.iter().sum::<f64>() / costs.len() as f64);
        let signs = tests.iter().enumerate().map(|(at, &test)| {
            let record = self.record(test);
            let is_new = record.runs == 0;
            let since = |build: u32| if is_new { 1.0 } else { f64::from(self.builds - build) };
            let length = costs.map_or(0.0, |costs| libm::log(costs[at] / usual));
            let typical = (record.timed_runs > 0).then(|| record.log_time / f64::from(record.timed_runs));
            let passed_last = f64::from(!record.failed_last);
            [
                record.failures,
                f64::from(record.failed_last),
                f64::from(is_new),
                record.own_failures,
                f64::from(!is_new && since(record.last_build) == 1.0),
                length,
                // How unsteady its duration is: the mean against the geometric mean.
                typical.zip(costs).map_or(0.0, |(typical, costs)| libm::log(costs[at]) - typical),
                // What makes a test start to fail is not what keeps it failing.
                passed_last * length,
                passed_last * libm::log(since(record.first_build)),
                libm::log(f64::from(record.passes) + 1.0),
            ]
        });
        signs.collect()
    }

    /// A few damped Newton steps towards the likeliest weights, given the old ones and this build.
    ///
    /// Its failures often share a cause, so together they count as one observation.
    fn reweigh(&mut self, build: &[Outcome], failed: f64) {
        const STEPS: usize = 3;
        /// The most that one step may change the logarithm of any risk.
        const LONGEST_STEP: f64 = 2.0;
        let tests = build.iter().map(|outcome| outcome.test).collect_vec();
        let signs = self.signs(&tests, self.costs(&tests).as_deref());
        let seen = mean_of(&signs, build.iter().map(|outcome| f64::from(outcome.failed) / failed));
        let (old, old_precision) = (self.weights, self.precision);
        for _ in 0..STEPS {
            let risks = shares(&signs, &self.weights);
            let expected = mean_of(&signs, risks.iter().copied());
            let centred = signs.iter().map(|own| difference(own, &expected)).collect_vec();
            self.precision = old_precision;
            for (own, risk) in centred.iter().zip(&risks) {
                for (row, sign) in self.precision.iter_mut().zip(own) {
                    row.iter_mut().zip(own).for_each(|(cell, other)| *cell += risk * sign * other);
                }
            }
            let moved = difference(&self.weights, &old);
            let pull = std::array::from_fn(|at| seen[at] - expected[at] - dot(&old_precision[at], &moved));
            let step = solve(self.precision, pull);
            let reach = centred.iter().map(|own| dot(own, &step).abs()).fold(LONGEST_STEP, f64::max);
            self.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step * LONGEST_STEP / reach);
        }
    }
}

fn dot(one: &Signs, other: &Signs) -> f64 {
    one.iter().zip(other).map(|(x, y)| x * y).sum()
}

fn difference(one: &Signs, other: &Signs) -> Signs {
    std::array::from_fn(|at| one[at] - other[at])
}

fn mean_of(signs: &[Signs], shares: impl Iterator<Item = f64>) -> Signs {
    signs.iter().zip(shares).fold([0.0; SIGNS], |sum, (own, share)| std::array::from_fn(|at| sum[at] + share * own[at]))
}

/// Shares that add up to 1, each growing exponentially with its weighted signs.
fn shares(signs: &[Signs], weights: &Signs) -> Vec<f64> {
    let top = signs.iter().map(|own| dot(own, weights)).fold(f64::MIN, f64::max);
    let sizes = signs.iter().map(|own| libm::exp(dot(own, weights) - top)).collect_vec();
    let total: f64 = sizes.iter().sum();
    sizes.into_iter().map(|size| size / total).collect()
}

/// Gauss-Jordan elimination. The matrix is the identity plus covariances, so no pivot is below 1.
fn solve(mut matrix: [Signs; SIGNS], mut right: Signs) -> Signs {
    for pivot in 0..SIGNS {
        for row in (0..SIGNS).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = difference(&matrix[row], &matrix[pivot].map(|cell| factor * cell));
            right[row] -= factor * right[pivot];
        }
    }
    std::array::from_fn(|at| right[at] / matrix[at][at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elimination_finds_the_numbers_that_made_the_right_side() {
        let signs: Signs = std::array::from_fn(|at| at as f64 - 3.5);
        let cell = |row: usize, column: usize| f64::from(row == column) + signs[row] * signs[column];
        let matrix = std::array::from_fn(|row| std::array::from_fn(|column| cell(row, column)));
        let planted: Signs = std::array::from_fn(|at| (at * at % 7) as f64);
        let found = solve(matrix, matrix.map(|row| dot(&row, &planted)));
        assert!(difference(&found, &planted).iter().all(|error| error.abs() < 1e-9), "{found:?}");
    }
}
