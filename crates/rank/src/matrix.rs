//! Which test covers which element, as runs of consecutive elements.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

/// Consecutive columns of a [`Matrix`].
pub type Run = Range<u32>;

/// A matrix of zeros and ones with a row for each test. Code is run in stretches, so a row is kept as its runs of ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    columns: usize,
    /// Where each row's runs start, and then their total.
    starts: Vec<usize>,
    runs: Vec<Run>,
}

impl Default for Matrix {
    fn default() -> Matrix {
        Matrix::new(0, 0)
    }
}

impl Matrix {
    /// A matrix of zeros.
    pub fn new(rows: usize, columns: usize) -> Matrix {
        Matrix { columns, starts: vec![0; rows + 1], runs: Vec::new() }
    }

    /// The matrix with ones in the given columns, which may come in any order and must be below `u32::MAX`.
    pub fn of_rows(rows: impl IntoIterator<Item = impl IntoIterator<Item = u32>>) -> Matrix {
        let mut matrix = Matrix::default();
        let join = |one: Run, next: Run| if one.end == next.start { Ok(one.start..next.end) } else { Err((one, next)) };
        rows.into_iter().for_each(|row| matrix.push(row.into_iter().map(|column| column..column + 1).coalesce(join)));
        matrix
    }

    /// Adds a row, and widens the matrix if need be. The runs may overlap and come in any order.
    pub fn push(&mut self, runs: impl IntoIterator<Item = Run>) {
        let first = self.runs.len();
        self.runs.extend(runs.into_iter().filter(|run| !run.is_empty()));
        self.runs[first..].sort_unstable_by_key(|run| run.start);
        let mut end = first;
        for at in first..self.runs.len() {
            let run = self.runs[at].clone();
            if end > first && run.start <= self.runs[end - 1].end {
                self.runs[end - 1].end = self.runs[end - 1].end.max(run.end);
            } else {
                self.runs[end] = run;
                end += 1;
            }
        }
        self.runs.truncate(end);
        self.columns = self.columns.max(self.runs.last().map_or(0, |run| run.end as usize));
        self.starts.push(end);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The runs of a row, in ascending order and with gaps between them.
    pub fn runs(&self, row: usize) -> &[Run] {
        &self.runs[self.starts[row]..self.starts[row + 1]]
    }

    /// The columns in which a row has a one.
    pub fn ones(&self, row: usize) -> impl Iterator<Item = usize> + Clone {
        columns_of(self.runs(row))
    }

    /// Whether a row has a one in every column of `run`.
    pub fn has(&self, row: usize, run: Run) -> bool {
        let runs = self.runs(row);
        let first = runs.get(runs.partition_point(|own| own.end <= run.start));
        first.is_some_and(|own| own.start <= run.start && own.end >= run.end)
    }

    /// The number of ones in a row.
    pub fn size(&self, row: usize) -> usize {
        length(self.runs(row))
    }

    /// For each row, the number of ones before it; and then their total.
    pub fn offsets(&self) -> Vec<usize> {
        sums_before((0..self.rows()).map(|row| self.size(row)))
    }

    /// The number of ones in each column.
    pub fn holders(&self) -> Vec<u32> {
        self.column_sums(|_| 1, u32::wrapping_add, u32::wrapping_sub)
    }

    /// The matrix with the ends of each run moved to where `place` says, which must keep their order.
    fn renumbered(&self, columns: usize, place: impl Fn(u32) -> u32) -> Matrix {
        let mut matrix = Matrix::new(0, columns);
        matrix.runs.reserve(self.runs.len());
        (0..self.rows()).for_each(|row| matrix.push(self.runs(row).iter().map(|run| place(run.start)..place(run.end))));
        matrix
    }

    /// The matrix of the columns for which `keep` holds.
    pub fn with_columns(&self, keep: impl Fn(usize) -> bool) -> Matrix {
        let before = sums_before((0..self.columns).map(|column| usize::from(keep(column))));
        self.renumbered(before[self.columns], |column| before[column as usize] as u32)
    }

    /// The matrix of the given rows.
    pub fn with_rows(&self, rows: impl IntoIterator<Item = usize>) -> Matrix {
        let mut matrix = Matrix::new(0, self.columns);
        rows.into_iter().for_each(|row| matrix.push(self.runs(row).iter().cloned()));
        matrix
    }

    /// For each column, a number that it shares with just the equal columns: a sum of 128-bit random numbers, one for
    /// each row with a one. Two of a billion columns agree by chance with a probability below 10^-20.
    pub(crate) fn fingerprints(&self) -> Vec<u128> {
        self.column_sums(|row| scrambled(row as u64, 0), u128::wrapping_add, u128::wrapping_sub)
    }

    /// Sums a number of each row down every column, in time that grows with the runs and not with the ones.
    fn column_sums<T: Copy + Default>(
        &self,
        of_row: impl Fn(usize) -> T,
        add: impl Fn(T, T) -> T,
        subtract: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let mut steps = vec![T::default(); self.columns + 1];
        for row in 0..self.rows() {
            let value = of_row(row);
            for run in self.runs(row) {
                steps[run.start as usize] = add(steps[run.start as usize], value);
                steps[run.end as usize] = subtract(steps[run.end as usize], value);
            }
        }
        (1..self.columns).for_each(|column| steps[column] = add(steps[column - 1], steps[column]));
        steps.truncate(self.columns);
        steps
    }

    /// For each column, the rows that have a one in it.
    pub(crate) fn transposed(&self) -> Lists {
        let starts = sums_before(self.holders().into_iter().map(|count| count as usize));
        let mut members = vec![0; starts[self.columns]];
        let mut next = starts.clone();
        for row in 0..self.rows() {
            for run in self.runs(row) {
                for place in &mut next[indices(run)] {
                    members[*place] = row as u32;
                    *place += 1;
                }
            }
        }
        Lists { starts, members }
    }
}

/// Many lists of numbers in one allocation.
pub(crate) struct Lists {
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl std::ops::Index<usize> for Lists {
    type Output = [u32];

    fn index(&self, list: usize) -> &[u32] {
        &self.members[self.starts[list]..self.starts[list + 1]]
    }
}

/// For each column, the first with the same fingerprint.
pub(crate) fn first_equals(fingerprints: &[u128]) -> Vec<u32> {
    let mut seen = HashMap::with_capacity(fingerprints.len() / 4);
    let mut firsts: Vec<u32> = Vec::with_capacity(fingerprints.len());
    for (column, print) in fingerprints.iter().enumerate() {
        let as_before = (column > 0 && fingerprints[column - 1] == *print).then(|| firsts[column - 1]);
        firsts.push(as_before.unwrap_or_else(|| *seen.entry(print).or_insert(column as u32)));
    }
    firsts
}

/// A random number that is always the same for the same arguments.
pub(crate) fn scrambled(one: u64, other: u64) -> u128 {
    let mixed = |seed: u64| SplitMix64::seed_from_u64(seed).next_u64();
    let (one, other) = (mixed(one), mixed(!other));
    u128::from(mixed(one ^ other.rotate_left(21))) << 64 | u128::from(mixed(one.wrapping_add(other)))
}

pub(crate) fn indices(run: &Run) -> Range<usize> {
    run.start as usize..run.end as usize
}

pub(crate) fn columns_of(runs: &[Run]) -> impl Iterator<Item = usize> + Clone {
    runs.iter().flat_map(indices)
}

pub(crate) fn length(runs: &[Run]) -> usize {
    runs.iter().map(ExactSizeIterator::len).sum()
}

fn sums_before(counts: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut sum = 0;
    let after = counts.map(|count| {
        sum += count;
        sum
    });
    std::iter::once(0).chain(after).collect()
}
