//! Halton's sequence.

use super::digits::{LARGEST_TABULATED_BASE, Places, digits};
use super::{BELOW_ONE, Generator, Random, primes};

/// The low digits of a point's number are tabulated until the table has this many entries.
const SHORTEST_TABLE: usize = 48;

/// About how many coordinates are worked out by dimension, in the nearest cache, before they are written by point.
const TILE: usize = 3072;

pub(super) struct Halton {
    axes: Vec<Axis>,
    /// The coordinates of a few points, dimension by dimension.
    columns: Vec<f64>,
}

/// One dimension. A coordinate is a table entry for the low digits plus a sum for the others, which seldom change.
struct Axis {
    places: Places,
    low_places: usize,
    low_sums: Vec<f64>,
    /// The number that the other digits spell, and their terms.
    high: Option<u64>,
    high_terms: Vec<f64>,
    /// The textbook's terms are added one by one, as the rounding then agrees with SciPy's to the last bit.
    adds_singly: bool,
}

impl Halton {
    pub fn new(dimensions: usize, mut scrambler: Option<&mut Random>) -> Halton {
        let axes = primes().take(dimensions).map(|base| Axis::new(base, scrambler.as_deref_mut())).collect();
        // Columns of an odd length do not compete for the same places in the cache.
        Halton { axes, columns: vec![0.0; dimensions * ((TILE / dimensions.max(1)).max(16) | 1)] }
    }
}

impl Generator for Halton {
    fn fill(&mut self, first: u64, points: &mut [f64]) {
        let dimensions = self.axes.len();
        let rows = self.columns.len() / dimensions;
        for (tile, first) in points.chunks_mut(rows * dimensions).zip((first..).step_by(rows)) {
            let count = tile.len() / dimensions;
            let columns = &mut self.columns[..tile.len()];
            self.axes.iter_mut().zip(columns.chunks_exact_mut(count)).for_each(|(axis, own)| axis.fill(first, own));
            for (row, point) in tile.chunks_exact_mut(dimensions).enumerate() {
                point.iter_mut().zip(columns.chunks_exact(count)).for_each(|(coordinate, own)| *coordinate = own[row]);
            }
        }
    }
}

impl Axis {
    fn new(base: u32, scrambler: Option<&mut Random>) -> Axis {
        let adds_singly = scrambler.is_none();
        let places = Places::new(base, scrambler);
        let (mut low_places, mut low_sums) = (0, vec![0.0]);
        while low_sums.len() < SHORTEST_TABLE && base <= LARGEST_TABULATED_BASE {
            let terms = (0..base).map(|digit| places.term(low_places, digit));
            low_sums = terms.flat_map(|term| low_sums.iter().map(move |sum| sum + term)).collect();
            low_places += 1;
        }
        Axis { places, low_places, low_sums, high: None, high_terms: Vec::new(), adds_singly }
    }

    fn fill(&mut self, first: u64, mut column: &mut [f64]) {
        let period = self.low_sums.len() as u64;
        let (mut high, mut low) = (first / period, (first % period) as usize);
        while !column.is_empty() {
            self.set_high(high);
            let sums = &self.low_sums[low..];
            let (run, rest) = column.split_at_mut(column.len().min(sums.len()));
            let cells = run.iter_mut().zip(sums);
            let capped = |sum: f64| if sum < BELOW_ONE { sum } else { BELOW_ONE };
            match self.high_terms[..] {
                [term] => cells.for_each(|(cell, sum)| *cell = capped(sum + term)),
                ref terms => {
                    cells.for_each(|(cell, &sum)| *cell = capped(terms.iter().fold(sum, |sum, term| sum + term)))
                }
            }
            (column, high, low) = (rest, high + 1, 0);
        }
    }

    fn set_high(&mut self, high: u64) {
        if self.high.replace(high) == Some(high) {
            return;
        }
        let terms = self.places.terms(self.low_places, digits(high, self.places.base));
        self.high_terms.clear();
        if self.adds_singly { self.high_terms.extend(terms) } else { self.high_terms.push(terms.sum()) }
    }
}
