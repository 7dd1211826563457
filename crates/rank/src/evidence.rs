//! What is known about a suite, as named numbers that a technique can use.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Matrix;

/// The name of the matrix of what each test covers.
pub const COVERED: &str = "covered";

/// The name of the matrix of the faults that each test is known to reveal.
pub const FAULTS: &str = "faults";

/// The inputs of a technique, by name.
///
/// In the framework's terms a column of a matrix is an element, with a sub-element for each test, and a matrix is a
/// vector. A number for each column is a vector too, and a number for each test is a free element. A later input
/// replaces an earlier one of its name. Methods that add numbers panic if there are too few or too many.
#[derive(Clone, Debug)]
pub struct Evidence {
    tests: usize,
    pub(crate) matrices: BTreeMap<String, Matrix>,
    pub(crate) inputs: BTreeMap<String, Input>,
}

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Constant(f64),
    PerTest(Vec<f64>),
    /// With the name of the matrix whose columns are meant.
    PerColumn(String, Vec<f64>),
    /// A number for each one of the named matrix, row by row.
    PerCell(String, Vec<f64>),
}

impl Evidence {
    /// Nothing but the number of tests.
    pub fn new(tests: usize) -> Evidence {
        Evidence { tests, matrices: BTreeMap::new(), inputs: BTreeMap::new() }
    }

    /// The matrix [`COVERED`] alone.
    pub fn of_coverage(covered: Matrix) -> Evidence {
        let mut evidence = Evidence::new(covered.rows());
        evidence.set_matrix(COVERED, covered);
        evidence
    }

    /// The number of tests.
    pub fn tests(&self) -> usize {
        self.tests
    }

    /// The evidence for some of the tests, in the given order.
    pub fn of_tests(&self, tests: &[usize]) -> Evidence {
        let of_input = |input: &Input| match input {
            Input::PerTest(values) => Input::PerTest(tests.iter().map(|&test| values[test]).collect()),
            Input::PerCell(over, values) => {
                let offsets = self.matrices[over].offsets();
                let rows = tests.iter().flat_map(|&test| &values[offsets[test]..offsets[test + 1]]);
                Input::PerCell(over.clone(), rows.copied().collect())
            }
            shared => shared.clone(),
        };
        Evidence {
            tests: tests.len(),
            matrices: self
                .matrices
                .iter()
                .map(|(name, own)| (name.clone(), own.with_rows(tests.iter().copied())))
                .collect(),
            inputs: self.inputs.iter().map(|(name, own)| (name.clone(), of_input(own))).collect(),
        }
    }

    /// The numbers called `name`, if there is one for each column of a matrix.
    pub fn per_column(&self, name: &str) -> Option<&[f64]> {
        match self.inputs.get(name)? {
            Input::PerColumn(_, values) => Some(values),
            _ => None,
        }
    }

    /// The matrix called `name`.
    pub fn matrix(&self, name: &str) -> Option<&Matrix> {
        self.matrices.get(name)
    }

    /// The numbers called `name`, if there is one for each test.
    pub fn per_test(&self, name: &str) -> Option<&[f64]> {
        match self.inputs.get(name)? {
            Input::PerTest(values) => Some(values),
            _ => None,
        }
    }

    /// Adds a matrix with a row for each test. Numbers for an earlier matrix of this name go.
    pub fn set_matrix(&mut self, name: &str, matrix: Matrix) {
        assert_eq!(matrix.rows(), self.tests, "`{name}` needs a row for each test");
        self.inputs.retain(|own, input| {
            own != name && !matches!(input, Input::PerColumn(over, _) | Input::PerCell(over, _) if over == name)
        });
        self.matrices.insert(name.to_owned(), matrix);
    }

    /// Adds a number that is the same for all tests.
    pub fn set_constant(&mut self, name: &str, value: f64) {
        self.inputs.insert(name.to_owned(), Input::Constant(finite(value)));
    }

    /// Adds a number for each test.
    pub fn set_per_test(&mut self, name: &str, values: Vec<f64>) {
        self.inputs.insert(name.to_owned(), Input::PerTest(checked(name, values, self.tests)));
    }

    /// Adds a number for each column of the matrix called `over`.
    pub fn set_per_column(&mut self, name: &str, over: &str, values: Vec<f64>) {
        let values = checked(name, values, self.matrices[over].columns());
        self.inputs.insert(name.to_owned(), Input::PerColumn(over.to_owned(), values));
    }

    /// Adds a number for each one of the matrix called `over`, row by row. Where the matrix has a zero, so has this.
    pub fn set_per_cell(&mut self, name: &str, over: &str, values: Vec<f64>) {
        let values = checked(name, values, self.matrices[over].offsets()[self.tests]);
        self.inputs.insert(name.to_owned(), Input::PerCell(over.to_owned(), values));
    }

    /// Adds `random`, a number from 0 to 1 for each test.
    pub fn set_random(&mut self, seed: u64) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        self.set_per_test("random", (0..self.tests).map(|_| random.random()).collect());
    }
}

fn checked(name: &str, mut values: Vec<f64>, count: usize) -> Vec<f64> {
    assert_eq!(values.len(), count, "the number of values of `{name}`");
    values.iter_mut().for_each(|value| *value = finite(*value));
    values
}

/// Infinities become the largest numbers, and what is no number becomes 0, so that awards can always be compared.
#[inline(always)]
pub(crate) fn finite(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) }
}
