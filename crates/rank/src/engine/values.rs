//! The values of all elements, and formulas over many of them at once.

use std::borrow::Cow;
use std::ops::Range;

use crate::formula::{Binary, Formula};
use crate::matrix::{Matrix, Run, indices, length};

/// The columns that compatible vectors share.
pub(super) struct Domain<'a> {
    /// The cells that are stored. In all others, whatever differs from test to test is 0.
    pub matrix: Cow<'a, Matrix>,
    /// Where each row starts in a [`Store::PerCell`].
    pub offsets: Vec<usize>,
    /// How many elements each column stands for, if equal ones were merged.
    pub weights: Option<Vec<u32>>,
    /// The number of elements before any merging.
    pub elements: usize,
}

impl<'a> Domain<'a> {
    pub fn new(matrix: Cow<'a, Matrix>) -> Domain<'a> {
        Domain { offsets: matrix.offsets(), weights: None, elements: matrix.columns(), matrix }
    }

    pub fn all(&self) -> [Run; 1] {
        let all = 0..self.matrix.columns() as u32;
        [all]
    }

    pub fn weight(&self, column: usize) -> u32 {
        self.weights.as_ref().map_or(1, |weights| weights[column])
    }

    pub fn row(&self, test: usize) -> Lanes<'_> {
        Lanes { test: Some(test), runs: self.matrix.runs(test), cells: self.offsets[test]..self.offsets[test + 1] }
    }
}

/// The values in one slot.
#[derive(Clone, Debug)]
pub(super) enum Store {
    /// One number, which may also stand for a larger shape that holds it everywhere.
    Same(f64),
    PerTest(Vec<f64>),
    PerColumn(Vec<f64>),
    PerCell(Vec<f64>),
    /// 1 in every stored cell.
    Ones,
}

impl Store {
    pub fn numbers(&self) -> &[f64] {
        match self {
            Store::Same(value) => std::slice::from_ref(value),
            Store::PerTest(values) | Store::PerColumn(values) | Store::PerCell(values) => values,
            Store::Ones => &[1.0],
        }
    }

    pub fn numbers_mut(&mut self) -> &mut [f64] {
        match self {
            Store::Same(value) => std::slice::from_mut(value),
            Store::PerTest(values) | Store::PerColumn(values) | Store::PerCell(values) => values,
            Store::Ones => &mut [],
        }
    }

    /// The value of a free element.
    #[inline]
    pub fn of_test(&self, test: usize) -> f64 {
        match self {
            Store::Same(value) => *value,
            Store::PerTest(values) => values[test],
            _ => unreachable!("a vector stands only in groups and in the updates of vectors"),
        }
    }
}

/// The places for which a formula is computed in one go: a test's row, some columns, or all tests.
pub(super) struct Lanes<'a> {
    test: Option<usize>,
    pub runs: &'a [Run],
    pub cells: Range<usize>,
}

impl<'a> Lanes<'a> {
    pub const TESTS: Lanes<'static> = Lanes { test: None, runs: &[], cells: 0..0 };

    pub fn columns(runs: &'a [Run]) -> Lanes<'a> {
        Lanes { test: None, runs, cells: 0..0 }
    }
}

/// A value for each lane.
pub(super) enum Batch {
    Same(f64),
    Each(Vec<f64>),
}

impl Batch {
    #[inline]
    pub fn at(&self, lane: usize) -> f64 {
        match self {
            Batch::Same(value) => *value,
            Batch::Each(values) => values[lane],
        }
    }

    pub fn spread(self, lanes: usize) -> Vec<f64> {
        match self {
            Batch::Same(value) => vec![value; lanes],
            Batch::Each(values) => values,
        }
    }

    fn map(self, function: impl Fn(f64) -> f64) -> Batch {
        match self {
            Batch::Same(value) => Batch::Same(function(value)),
            Batch::Each(mut values) => {
                values.iter_mut().for_each(|value| *value = function(*value));
                Batch::Each(values)
            }
        }
    }

    fn zip(self, other: Batch, function: impl Fn(f64, f64) -> f64) -> Batch {
        match (self, other) {
            (left, Batch::Same(y)) => left.map(|x| function(x, y)),
            (Batch::Same(x), right) => right.map(|y| function(x, y)),
            (Batch::Each(mut left), Batch::Each(right)) => {
                left.iter_mut().zip(right).for_each(|(x, y)| *x = function(*x, y));
                Batch::Each(left)
            }
        }
    }
}

/// Computes `formula` for all `lanes`, an operation at a time, so that walking its tree costs nothing for each lane.
pub(super) fn compute(formula: &Formula, stores: &[Store], lanes: &Lanes) -> Batch {
    let of = |part: &Formula| compute(part, stores, lanes);
    match formula {
        Formula::Number(number) => Batch::Same(*number),
        Formula::Variable(slot) => read(&stores[*slot], lanes),
        Formula::Unary(operator, part) => of(part).map(|x| operator.apply(x)),
        Formula::Binary(operator, parts) => {
            let (left, right) = (of(&parts[0]), of(&parts[1]));
            // A loop for each operator lets the compiler vectorise it.
            macro_rules! loops {
                ($($name:ident)*) => {
                    match (operator, &right) {
                        (Binary::Power, Batch::Same(2.0)) => left.map(|x| Binary::Power.apply(x, 2.0)),
                        $((Binary::$name, _) => left.zip(right, |x, y| Binary::$name.apply(x, y)),)*
                    }
                };
            }
            loops!(Add Subtract Multiply Divide Power Min Max Less AtMost Equal)
        }
        Formula::If(parts) => match of(&parts[0]) {
            Batch::Same(condition) => of(&parts[if condition != 0.0 { 1 } else { 2 }]),
            Batch::Each(conditions) => {
                let branches = [of(&parts[2]), of(&parts[1])];
                let chosen = conditions.iter().enumerate().map(|(lane, &is)| branches[usize::from(is != 0.0)].at(lane));
                Batch::Each(chosen.collect())
            }
        },
        Formula::Call(function, parts) => {
            let parts: Vec<Batch> = parts.iter().map(of).collect();
            let call = |lane| function.call(&parts.iter().map(|part| part.at(lane)).collect::<Vec<_>>());
            match parts.iter().find_map(|part| if let Batch::Each(values) = part { Some(values.len()) } else { None }) {
                Some(count) => Batch::Each((0..count).map(call).collect()),
                None => Batch::Same(call(0)),
            }
        }
    }
}

fn read(store: &Store, lanes: &Lanes) -> Batch {
    match store {
        Store::Same(value) => Batch::Same(*value),
        Store::Ones => Batch::Same(1.0),
        Store::PerTest(values) => {
            lanes.test.map_or_else(|| Batch::Each(values.clone()), |test| Batch::Same(values[test]))
        }
        Store::PerCell(values) => Batch::Each(values[lanes.cells.clone()].to_vec()),
        Store::PerColumn(values) => {
            let mut gathered = Vec::with_capacity(length(lanes.runs));
            lanes.runs.iter().for_each(|run| gathered.extend_from_slice(&values[indices(run)]));
            Batch::Each(gathered)
        }
    }
}
