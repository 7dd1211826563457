//! What is left of a set cover problem, and the rules that shrink it without losing its optimum.

use itertools::Itertools;

use crate::matrix::{Lists, Matrix, first_equals, indices};

/// With more ones than this, comparing all rows and all columns takes longer than it saves.
const MOST_COMPARED: u64 = 2_000_000;

#[derive(Clone)]
pub(super) struct Problem {
    /// The tests that are undecided, and the elements that are yet to be covered.
    pub matrix: Matrix,
    pub costs: Vec<u64>,
    /// Each row's number in the input.
    pub tests: Vec<u32>,
    /// Each column's Lagrange multiplier, if a bound has been sought.
    pub prices: Vec<f64>,
    /// The tests that were decided for, and their cost.
    pub chosen: Vec<u32>,
    pub spent: u64,
}

impl Problem {
    pub fn new(covered: &Matrix, costs: Vec<u64>) -> Problem {
        let holders = covered.holders();
        let matrix = covered.with_columns(|column| holders[column] > 0);
        let tests = (0..matrix.rows() as u32).collect();
        Problem { matrix, costs, tests, prices: Vec::new(), chosen: Vec::new(), spent: 0 }
    }

    /// The number of ones.
    pub fn size(&self) -> u64 {
        (0..self.matrix.rows()).map(|row| self.matrix.size(row) as u64).sum()
    }

    /// Chooses the rows `taken`, and rules out those that are `dropped`.
    pub fn decide(&mut self, taken: &[usize], dropped: impl Fn(usize) -> bool) {
        if !taken.is_empty() {
            let mut is_open = vec![true; self.matrix.columns()];
            for &row in taken {
                self.chosen.push(self.tests[row]);
                self.spent += self.costs[row];
                self.matrix.runs(row).iter().for_each(|run| is_open[indices(run)].fill(false));
            }
            self.keep_columns(&is_open);
        }
        let rows =
            (0..self.matrix.rows()).filter(|&row| !dropped(row) && !self.matrix.runs(row).is_empty()).collect_vec();
        if rows.len() < self.matrix.rows() {
            self.matrix = self.matrix.with_rows(rows.iter().copied());
            self.costs = rows.iter().map(|&row| self.costs[row]).collect();
            self.tests = rows.iter().map(|&row| self.tests[row]).collect();
        }
    }

    fn keep_columns(&mut self, stays: &[bool]) {
        if stays.contains(&false) {
            self.matrix = self.matrix.with_columns(|column| stays[column]);
            self.prices = self.prices.iter().zip(stays).filter(|(_, stays)| **stays).map(|(price, _)| *price).collect();
        }
    }

    /// Applies the rules until they achieve next to nothing. Returns whether a cover is possible.
    pub fn presolve(&mut self, steps: &mut u64) -> bool {
        loop {
            let before = self.matrix.rows() + self.matrix.columns();
            let holders = self.matrix.holders();
            if holders.contains(&0) {
                return false;
            }
            let mut lone_before = vec![0; holders.len() + 1];
            (0..holders.len()).for_each(|at| lone_before[at + 1] = lone_before[at] + u32::from(holders[at] == 1));
            let has_lone = |run: &crate::Run| lone_before[run.end as usize] > lone_before[run.start as usize];
            let essential = (0..self.matrix.rows()).filter(|&row| self.matrix.runs(row).iter().any(has_lone));
            self.decide(&essential.collect_vec(), |_| false);
            self.drop_columns_implied_by_neighbours();
            let size = self.size();
            if size <= MOST_COMPARED {
                self.drop_dominated();
            }
            *steps += 10 * size;
            let after = self.matrix.rows() + self.matrix.columns();
            if (before - after) * 200 <= before || size > 4 * MOST_COMPARED && (before - after) * 4 <= before {
                return true;
            }
        }
    }

    /// A column needs no care if all rows that cover its neighbour cover it too, which the ends of runs show.
    fn drop_columns_implied_by_neighbours(&mut self) {
        let columns = self.matrix.columns();
        let (mut starts, mut ends) = (vec![false; columns + 1], vec![false; columns + 1]);
        for run in (0..self.matrix.rows()).flat_map(|row| self.matrix.runs(row)) {
            (starts[run.start as usize], ends[run.end as usize]) = (true, true);
        }
        // A column stays if a row was lost on the way to it, and one is gained right after it.
        (ends[0], starts[columns]) = (true, true);
        let mut has_lost = false;
        let stays = (0..columns).map(|column| {
            has_lost = ends[column] || has_lost && !starts[column];
            has_lost && starts[column + 1]
        });
        self.keep_columns(&stays.collect_vec());
    }

    fn drop_dominated(&mut self) {
        let firsts = first_equals(&self.matrix.fingerprints());
        self.keep_columns(&firsts.iter().enumerate().map(|(column, &first)| first as usize == column).collect_vec());

        // Whoever covers a column covers every column that all its rows have.
        let (holders, mut stays) = (self.matrix.transposed(), vec![true; self.matrix.columns()]);
        let mut shared = Vec::new();
        for column in 0..stays.len() {
            if !stays[column] {
                continue;
            }
            let rows = holders[column].iter().map(|&row| row as usize);
            let Some(shortest) = rows.clone().min_by_key(|&row| self.matrix.runs(row).len()) else { continue };
            shared.clear();
            shared.extend(self.matrix.ones(shortest).filter(|&other| other != column && stays[other]));
            for row in rows {
                shared.retain(|&other| self.matrix.has(row, other as u32..other as u32 + 1));
                if shared.is_empty() {
                    break;
                }
            }
            shared.iter().for_each(|&other| stays[other] = false);
        }
        self.keep_columns(&stays);

        let holders = self.matrix.transposed();
        let mut is_dropped = vec![false; self.matrix.rows()];
        // Of equal rows the first stays.
        for row in (0..is_dropped.len()).rev() {
            is_dropped[row] = self.is_outdone(row, &holders, &is_dropped);
        }
        self.decide(&[], |row| is_dropped[row]);
    }

    /// Whether another row covers all that `row` does, for no more.
    fn is_outdone(&self, row: usize, holders: &Lists, is_dropped: &[bool]) -> bool {
        let Some(rarest) = self.matrix.ones(row).min_by_key(|&column| holders[column].len()) else { return true };
        holders[rarest].iter().map(|&other| other as usize).any(|other| {
            other != row
                && !is_dropped[other]
                && self.costs[other] <= self.costs[row]
                && self.matrix.runs(row).iter().all(|run| self.matrix.has(other, run.clone()))
        })
    }

    /// The parts that share no row, each with nothing chosen yet.
    pub fn parts(&self) -> Vec<Problem> {
        let mut parents = (0..self.matrix.columns()).collect_vec();
        let root = |parents: &mut [usize], mut column: usize| {
            while parents[column] != column {
                (parents[column], column) = (parents[parents[column]], parents[column]);
            }
            column
        };
        let mut reach = vec![0; parents.len()];
        let rows = (0..self.matrix.rows()).filter(|&row| !self.matrix.runs(row).is_empty()).collect_vec();
        let first_of = |row: usize| self.matrix.runs(row)[0].start as usize;
        for &row in &rows {
            for run in self.matrix.runs(row).iter().map(indices) {
                reach[run.start] = run.end.max(reach[run.start]);
                let (own, first) = (root(&mut parents, run.start), root(&mut parents, first_of(row)));
                parents[own] = first;
            }
        }
        for column in 1..parents.len() {
            if reach[column - 1] > column {
                reach[column] = reach[column].max(reach[column - 1]);
                let (own, before) = (root(&mut parents, column), root(&mut parents, column - 1));
                parents[own] = before;
            }
        }
        let roots = (0..parents.len()).map(|column| root(&mut parents, column)).collect_vec();
        let mut sizes = vec![0; roots.len()];
        let place_in_part = |&root: &usize| {
            sizes[root] += 1;
            sizes[root] - 1
        };
        let places: Vec<u32> = roots.iter().map(place_in_part).collect();
        let rows = rows.into_iter().sorted_by_key(|&row| roots[first_of(row)]).collect_vec();
        let part = |rows: &[usize]| {
            let mut matrix = Matrix::default();
            let moved = |run: &crate::Run| places[run.start as usize]..places[run.end as usize - 1] + 1;
            rows.iter().for_each(|&row| matrix.push(self.matrix.runs(row).iter().map(moved)));
            let (costs, tests) = rows.iter().map(|&row| (self.costs[row], self.tests[row])).unzip();
            Problem { matrix, costs, tests, prices: Vec::new(), chosen: Vec::new(), spent: 0 }
        };
        rows.chunk_by(|&a, &b| roots[first_of(a)] == roots[first_of(b)]).map(part).collect()
    }
}
