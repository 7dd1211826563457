//! Local search for a cheap cover, with a weight on each column that grows while it is left uncovered.
//!
//! It holds rows that cost less than the best cover, adds the best row for a missing column, and drops the rows that are
//! missed least. Each column keeps the XOR of its chosen rows, so that a lone one is known at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::greedy::pop_best;
use crate::matrix::{Lists, Matrix, indices};

/// How many chosen rows are looked at to find one to drop.
const SAMPLED: usize = 128;

#[derive(Clone, Copy, Default)]
struct Column {
    count: u32,
    rows_xor: u32,
    weight: u32,
}

#[derive(Clone, Copy, Default)]
struct Row {
    /// The weight that would be lost without a chosen row, or gained with another.
    score: u64,
    /// The move that last changed it.
    moved: u32,
    per_cost: f32,
}

impl Row {
    fn worth(&self) -> f32 {
        self.score as f32 * self.per_cost
    }
}

/// A set of small numbers that can be sampled.
struct Bag {
    members: Vec<u32>,
    places: Vec<u32>,
}

impl Bag {
    fn insert(&mut self, member: usize) {
        self.places[member] = self.members.len() as u32;
        self.members.push(member as u32);
    }

    fn remove(&mut self, member: usize) {
        let place = self.places[member];
        self.members.swap_remove(place as usize);
        if let Some(&moved) = self.members.get(place as usize) {
            self.places[moved as usize] = place;
        }
    }
}

pub(super) struct Search<'a> {
    matrix: &'a Matrix,
    costs: &'a [u64],
    holders: Lists,
    columns: Vec<Column>,
    rows: Vec<Row>,
    chosen: Bag,
    missing: Bag,
    cost: u64,
    moves: u32,
    random: Xoshiro256PlusPlus,
    pub best: Vec<u32>,
    pub best_cost: u64,
    pub steps: u64,
}

impl<'a> Search<'a> {
    /// Starts from a greedy cover in which rare columns count for more.
    pub fn new(matrix: &'a Matrix, costs: &'a [u64], seed: u64) -> Search<'a> {
        let (holders, count) = (matrix.transposed(), matrix.columns());
        let column = |column: usize| Column { weight: 1 + 16 / holders[column].len() as u32, ..Column::default() };
        let columns: Vec<Column> = (0..count).map(column).collect();
        let row = |(row, &cost): (usize, &u64)| Row {
            score: matrix.ones(row).map(|column| u64::from(columns[column].weight)).sum(),
            moved: 0,
            per_cost: (cost as f32).recip(),
        };
        let mut search = Search {
            matrix,
            costs,
            rows: costs.iter().enumerate().map(row).collect(),
            holders,
            columns,
            chosen: Bag { members: Vec::new(), places: vec![0; costs.len()] },
            missing: Bag { members: (0..count as u32).collect(), places: (0..count as u32).collect() },
            cost: 0,
            moves: 0,
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            best: Vec::new(),
            best_cost: 0,
            steps: 0,
        };
        let key = |rows: &[Row], row: usize| (rows[row].score > 0).then(|| (rows[row].worth().to_bits(), Reverse(row)));
        let mut queue: BinaryHeap<_> = (0..costs.len()).filter_map(|row| key(&search.rows, row)).collect();
        while let Some((_, Reverse(row))) = pop_best(&mut queue, |&(_, Reverse(row))| key(&search.rows, row)) {
            search.add(row);
        }
        search.record();
        search
    }

    /// Searches until a cover costs `goal`, or the steps so far reach `allowed`.
    pub fn improve(&mut self, goal: u64, allowed: u64) {
        let mut added = usize::MAX;
        while self.best_cost > goal && self.steps < allowed {
            self.moves = self.moves.wrapping_add(1);
            while self.cost >= self.best_cost {
                let row = self.least_missed(added);
                self.drop(row);
            }
            if self.missing.members.is_empty() {
                self.record();
                continue;
            }
            self.press();
            added = self.best_addition();
            self.add(added);
            if self.missing.members.is_empty() && self.cost < self.best_cost {
                self.record();
            }
        }
    }

    /// Keeps the present cover, without the rows that it does not need.
    fn record(&mut self) {
        for place in (0..self.chosen.members.len()).rev() {
            let row = self.chosen.members[place] as usize;
            if self.rows[row].score == 0 {
                self.drop(row);
            }
        }
        self.best.clone_from(&self.chosen.members);
        self.best_cost = self.cost;
        self.steps += self.best.len() as u64;
    }

    fn least_missed(&mut self, spared: usize) -> usize {
        let chosen = &self.chosen.members;
        let first = self.random.random_range(0..chosen.len() as u32) as usize;
        let sample = chosen[first..].iter().chain(&chosen[..first]).take(SAMPLED).map(|&row| row as usize);
        self.steps += chosen.len().min(SAMPLED) as u64;
        let rank = |&row: &usize| u64::from(self.rows[row].worth().to_bits()) << 32 | u64::from(self.rows[row].moved);
        sample.filter(|&row| row != spared).min_by_key(rank).unwrap_or(spared)
    }

    /// For a missing column, the best row that was not just dropped.
    fn best_addition(&mut self) -> usize {
        let column = self.missing.members[self.random.random_range(0..self.missing.members.len() as u32) as usize];
        let rank = |&row: &usize| {
            let own = &self.rows[row];
            (self.moves.wrapping_sub(own.moved) > 1, own.worth().to_bits(), Reverse(own.moved))
        };
        let holders = &self.holders[column as usize];
        self.steps += holders.len() as u64;
        holders.iter().map(|&row| row as usize).max_by_key(rank).expect("every column has a row")
    }

    fn press(&mut self) {
        for &column in &self.missing.members {
            let (own, holders) = (&mut self.columns[column as usize], &self.holders[column as usize]);
            if own.weight < u32::MAX {
                own.weight += 1;
                holders.iter().for_each(|&row| self.rows[row as usize].score += 1);
            }
            self.steps += 1 + holders.len() as u64;
        }
    }

    fn add(&mut self, row: usize) {
        let gain = self.rows[row].score;
        for column in self.matrix.runs(row).iter().flat_map(indices) {
            let own = &mut self.columns[column];
            if own.count == 0 {
                self.missing.remove(column);
                self.holders[column].iter().for_each(|&other| self.rows[other as usize].score -= u64::from(own.weight));
                self.steps += self.holders[column].len() as u64;
            } else if own.count == 1 {
                self.rows[own.rows_xor as usize].score -= u64::from(own.weight);
            }
            (own.count, own.rows_xor) = (own.count + 1, own.rows_xor ^ row as u32);
            self.steps += 1;
        }
        (self.rows[row].score, self.rows[row].moved) = (gain, self.moves);
        self.chosen.insert(row);
        self.cost += self.costs[row];
    }

    fn drop(&mut self, row: usize) {
        let loss = self.rows[row].score;
        for column in self.matrix.runs(row).iter().flat_map(indices) {
            let own = &mut self.columns[column];
            (own.count, own.rows_xor) = (own.count - 1, own.rows_xor ^ row as u32);
            if own.count == 0 {
                self.missing.insert(column);
                self.holders[column].iter().for_each(|&other| self.rows[other as usize].score += u64::from(own.weight));
                self.steps += self.holders[column].len() as u64;
            } else if own.count == 1 {
                self.rows[own.rows_xor as usize].score += u64::from(own.weight);
            }
            self.steps += 1;
        }
        (self.rows[row].score, self.rows[row].moved) = (loss, self.moves);
        self.chosen.remove(row);
        self.cost -= self.costs[row];
    }
}
