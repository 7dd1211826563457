//! Rows as bit sets, both ways round.

use std::ops::Range;

use fewest_logic::Level;
use fewest_model::Space;
use fixedbitset::FixedBitSet;

use crate::Combination;
use crate::rules::Cell;

/// Numbers the values of all parameters consecutively.
pub(crate) struct Numbering {
    cells: Vec<Cell>,
    starts: Vec<usize>,
}

impl Numbering {
    pub fn new(space: &Space) -> Self {
        let (mut cells, mut starts) = (Vec::new(), vec![0]);
        for (index, parameter) in space.parameters.iter().enumerate() {
            cells.extend((0..parameter.choices.len() as Level).map(|level| (index, level)));
            starts.push(cells.len());
        }
        Numbering { cells, starts }
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn number(&self, (parameter, level): Cell) -> usize {
        self.starts[parameter] + usize::from(level)
    }

    pub fn cell(&self, value: usize) -> Cell {
        self.cells[value]
    }

    pub fn combination(&self, values: impl IntoIterator<Item = usize>) -> Combination {
        values.into_iter().map(|value| self.cells[value]).collect()
    }

    pub fn values_of(&self, parameter: usize) -> Range<usize> {
        self.starts[parameter]..self.starts[parameter + 1]
    }

    pub fn set(&self, values: impl IntoIterator<Item = usize>) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.len());
        values.into_iter().for_each(|value| set.insert(value));
        set
    }
}

/// Which values each row holds, and which rows hold each value.
pub(crate) struct Rows {
    values_in: Vec<FixedBitSet>,
    rows_with: Vec<FixedBitSet>,
    /// For the rows of a suite, where each stands in it.
    pub places: Vec<usize>,
}

impl Rows {
    pub fn new(numbering: &Numbering) -> Self {
        Rows { values_in: Vec::new(), rows_with: vec![FixedBitSet::new(); numbering.len()], places: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.values_in.len()
    }

    pub fn push(&mut self, row: FixedBitSet) {
        row.ones().for_each(|value| self.rows_with[value].grow_and_insert(self.values_in.len()));
        self.values_in.push(row);
    }

    pub fn values_in(&self, row: usize) -> &FixedBitSet {
        &self.values_in[row]
    }

    /// The rows that hold all of `values`.
    pub fn holding(&self, values: &[usize]) -> FixedBitSet {
        let Some((&first, others)) = values.split_first() else { return (0..self.len()).collect() };
        let mut rows = self.rows_with[first].clone();
        others.iter().for_each(|&value| rows.intersect_with(&self.rows_with[value]));
        rows
    }

    /// Removes from `candidates` each value that some row holds beside all of `values`.
    pub fn strike(&self, values: &[usize], candidates: &mut FixedBitSet) {
        for row in self.holding(values).ones() {
            if candidates.is_clear() {
                return;
            }
            candidates.difference_with(&self.values_in[row]);
        }
    }
}
