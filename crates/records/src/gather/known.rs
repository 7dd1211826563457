//! A suite of which a program knows the facts, without any file.

use fewest_rank::{COVERED, Evidence, Forecast, Matrix, Outcome};
use itertools::Itertools;

use super::Gathered;

/// Facts about tests, which are the rows of `covered`.
#[derive(Clone, Debug)]
pub struct Known {
    /// The elements that each test covers.
    pub covered: Matrix,
    /// The seconds that each test took in the last run, as far as they are known.
    pub durations: Option<Vec<Option<f64>>>,
    /// Whether each test failed in that run.
    pub failed: Option<Vec<bool>>,
    /// Whether each element has changed since.
    pub changed: Option<Vec<bool>>,
    /// Chooses the input `random`.
    pub seed: u64,
}

impl From<Known> for Gathered {
    /// The tests are named by their places.
    fn from(Known { covered, durations, failed, changed, seed }: Known) -> Gathered {
        let tests = (0..covered.rows()).collect_vec();
        let mut evidence = Evidence::new(tests.len());
        evidence.set_random(seed);
        evidence.set_per_test("is_new", vec![0.0; tests.len()]);
        if covered.columns() > 0 {
            evidence.set_matrix(COVERED, covered);
            changed
                .into_iter()
                .for_each(|own| evidence.set_per_column("changed", COVERED, own.into_iter().map(f64::from).collect()));
        }
        let outcome = |&test: &usize| Outcome {
            test,
            duration: durations.as_ref().and_then(|own| own[test]),
            failed: failed.as_ref().is_some_and(|own| own[test]),
        };
        if durations.is_some() || failed.is_some() {
            let mut forecast = Forecast::default();
            forecast.learn(&tests.iter().map(outcome).collect_vec());
            forecast.describe(&tests, &mut evidence);
        }
        Gathered {
            names: tests.iter().map(usize::to_string).collect(),
            evidence,
            has_levels: false,
            has_strength: false,
            has_list: true,
            is_new: vec![false; tests.len()],
            deleted: 0,
            unseen_files: Vec::new(),
            unreached_files: Vec::new(),
            warnings: Vec::new(),
            suite: None,
            paired: None,
            builds: Vec::new(),
            durations: None,
            timeless: None,
        }
    }
}
