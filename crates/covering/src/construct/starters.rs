//! Arrays with a symmetry, found by searching for a few *starter* rows.
//!
//! The array holds each starter under every rotation of the columns and every rotation of the levels, which may be
//! multiplied as well. So the starters need to hold only one combination of each orbit, a far smaller search (Meagher
//! and Stevens, 2005; Lobb, Colbourn, Danziger, Stevens and Torres-Jimenez, 2012).

use fewest_logic::Level;
use fewest_model::Row;
use itertools::{Itertools, iproduct};
use rand::RngExt;

use super::scheme::Scheme;
use crate::random::{Random, below};

/// The weights rise once so many tries, as a share of the cells, have gained nothing.
const IDLE_PERCENT: usize = 30;
const RAISES_PER_HALVING: u32 = 50;

/// A weighted local search for the starters of one scheme.
pub struct StarterSearch {
    pub scheme: Scheme,
    /// By column, for each set on it: the column's stride, where the set's orbits start, and its columns in their order.
    links: Vec<Vec<u32>>,
    /// For one set of each orbit of sets, the orbit of each filling. Orbit 0 is everything that need not be held.
    orbits: Vec<u32>,
    /// By orbit.
    counts: Vec<u32>,
    weights: Vec<u32>,
    /// By orbit: its weight if it is missing, else 0.
    worths: Vec<u32>,
    stamps: Vec<u32>,
    stamp: u32,
    raises: u32,
    /// Scratch: for each set on a column, its place in `orbits` at level 0, and the column's stride.
    places: Vec<(usize, usize)>,
    starters: Vec<Row>,
    missing: u32,
    /// The fewest orbits that were ever missing.
    pub fewest_missing: u32,
    pub work: u64,
}

impl StarterSearch {
    pub fn new(scheme: Scheme, random: &mut Random) -> StarterSearch {
        let random_row = |_| (0..scheme.columns).map(|_| random.random_range(0..scheme.size as Level)).collect();
        let mut search = StarterSearch {
            scheme,
            links: vec![Vec::new(); scheme.columns],
            orbits: Vec::new(),
            counts: vec![u32::MAX / 2],
            weights: Vec::new(),
            worths: Vec::new(),
            stamps: Vec::new(),
            stamp: 0,
            raises: 0,
            places: Vec::new(),
            starters: (0..scheme.starters).map(random_row).collect(),
            missing: 0,
            fewest_missing: 0,
            work: 0,
        };
        if scheme.twisting == 0 {
            search.link_turned_sets()
        } else {
            search.link_twisted_pairs()
        }
        search.missing = search.counts.iter().filter(|&&count| count == 0).count() as u32;
        search.fewest_missing = search.missing;
        let orbits = search.counts.len();
        (search.weights, search.worths, search.stamps) = (vec![1; orbits], vec![0; orbits], vec![0; orbits]);
        search.raise_weights();
        search
    }

    /// Sets that are rotations of each other share one table of orbits.
    fn link_turned_sets(&mut self) {
        let scheme = self.scheme;
        for set in (0..scheme.columns).combinations(scheme.strength).take_while(|set| set[0] == 0) {
            let turned = |turns| set.iter().map(|&column| scheme.column_after(column, turns)).collect_vec();
            let sorted = |turns| turned(turns).into_iter().sorted().collect_vec();
            let to_front = || set.iter().filter(|&&column| column < scheme.ring).map(|&column| scheme.ring - column);
            if to_front().all(|turns| sorted(turns) >= set) {
                let period = to_front().filter(|&turns| sorted(turns) == set).min().unwrap_or(scheme.ring);
                let shuffle = turned(period).iter().filter_map(|column| set.binary_search(column).ok()).collect_vec();
                let first = self.number_orbits(&shuffle);
                (0..period).for_each(|turns| self.link(first, &turned(turns)));
            }
            self.work += 500;
        }
    }

    /// A twist renames levels, so each pair of columns has its own table.
    fn link_twisted_pairs(&mut self) {
        let Scheme { columns, size, ring, constants, .. } = self.scheme;
        let first = |left: usize, right: usize| (left * columns + right) * size * size;
        self.orbits = vec![u32::MAX; first(columns, 0)];
        for (left, right) in (0..columns).tuple_combinations() {
            let given = (0..constants).map(|row| (0, [left, right].map(|column| self.scheme.constant(row, column))));
            let others = iproduct!(0..size, 0..size).map(|levels| (1, levels.into()));
            for (is_owed, levels) in given.chain(others).collect_vec() {
                if self.orbits[first(left, right) + levels[0] * size + levels[1]] != u32::MAX {
                    continue;
                }
                for turns in 0..ring {
                    let cells = [(left, levels[0]), (right, levels[1])].map(|cell| self.scheme.cell_after(cell, turns));
                    let (low, high) = (cells[0].min(cells[1]), cells[0].max(cells[1]));
                    self.orbits[first(low.0, high.0) + low.1 * size + high.1] = is_owed * self.counts.len() as u32;
                }
                self.counts.extend((is_owed == 1).then_some(0));
            }
            self.link(first(left, right), &[left, right]);
        }
        self.work += 10 * self.orbits.len() as u64;
    }

    /// Numbers the orbits of one set's fillings. A rotation that maps the set to itself moves place i to `shuffle[i]`.
    fn number_orbits(&mut self, shuffle: &[usize]) -> usize {
        let (scheme, first) = (self.scheme, self.orbits.len());
        let rank = |levels: &[usize]| first + levels.iter().fold(0, |rank, level| rank * scheme.size + level);
        self.orbits.resize(first + scheme.size.pow(scheme.strength as u32), u32::MAX);
        let (mut levels, mut turned) = (vec![0; scheme.strength], vec![0; scheme.strength]);
        for at in first..self.orbits.len() {
            if self.orbits[at] != u32::MAX {
                continue;
            }
            levels.iter_mut().rev().fold(at - first, |rest, level| {
                *level = rest % scheme.size;
                rest / scheme.size
            });
            let is_constant = levels[0] < scheme.constants && levels.iter().all_equal();
            let is_given = is_constant || levels.iter().all(|level| level + scheme.resting() >= scheme.size);
            let orbit = if is_given { 0 } else { self.counts.len() as u32 };
            self.counts.extend((!is_given).then_some(0));
            while self.orbits[rank(&levels)] == u32::MAX {
                for turns in 0..scheme.renamings() {
                    turned
                        .iter_mut()
                        .zip(&levels)
                        .for_each(|(turned, &level)| *turned = scheme.level_after(level, turns));
                    self.orbits[rank(&turned)] = orbit;
                }
                shuffle.iter().zip(&turned).for_each(|(&place, &level)| levels[place] = level);
            }
        }
        self.work += 15 * (self.orbits.len() - first) as u64;
        first
    }

    fn link(&mut self, first: usize, set: &[usize]) {
        let link = std::iter::once(first).chain(set.iter().copied()).map(|entry| entry as u32).collect_vec();
        for (&column, digit) in set.iter().rev().zip(0..) {
            self.links[column].push(self.scheme.size.pow(digit) as u32);
            self.links[column].extend(&link);
        }
        for starter in &self.starters {
            self.counts[self.orbits[place(&link, starter, self.scheme.size)] as usize] += 1;
        }
        self.work += 100;
    }

    /// Gives a cell the level that holds the most weight, and says whether that is more than before.
    #[inline(always)]
    fn improve(&mut self, strength: usize, starter: usize, column: usize, random: &mut Random) -> bool {
        let (row, size) = (&mut self.starters[starter], self.scheme.size);
        let old = usize::from(std::mem::replace(&mut row[column], 0));
        self.places.clear();
        self.places.extend(
            self.links[column].chunks_exact(2 + strength).map(|link| (place(&link[1..], row, size), link[0] as usize)),
        );
        let orbits_at = |level: usize| {
            self.places.iter().map(move |&(first, stride)| first + level * stride).map(|at| self.orbits[at] as usize)
        };
        for orbit in orbits_at(old) {
            self.counts[orbit] -= 1;
            self.missing += u32::from(self.counts[orbit] == 0);
            self.worths[orbit] = if self.counts[orbit] == 0 { self.weights[orbit] } else { 0 };
        }
        let (mut best, mut old_gain) = ((0, 0, old), 0);
        for level in 0..size {
            // Two sets may hold the same orbit, which must count once.
            self.stamp = self.stamp.wrapping_add(1);
            let fresh = |orbit: usize| {
                u32::from(std::mem::replace(&mut self.stamps[orbit], self.stamp) != self.stamp) * self.worths[orbit]
            };
            let gain: u32 = orbits_at(level).map(fresh).sum();
            old_gain = if level == old { gain } else { old_gain };
            best = best.max((gain, random.random::<u32>(), level));
        }
        for orbit in orbits_at(best.2) {
            self.missing -= u32::from(self.counts[orbit] == 0);
            self.counts[orbit] += 1;
            self.worths[orbit] = 0;
        }
        row[column] = best.2 as Level;
        self.work += (20 + 4 * size + self.places.len() * (strength + 4 + size) * 2 / 3) as u64;
        best.0 > old_gain
    }

    /// Searches for so many steps. True once the starters hold every orbit.
    pub fn advance(&mut self, steps: u64, random: &mut Random) -> bool {
        let (scheme, end) = (self.scheme, self.work + steps);
        let (cells, mut idle) = (scheme.starters * scheme.columns, 0);
        while self.missing > 0 && self.work < end {
            let (starter, column) = (below(scheme.starters, random), below(scheme.columns, random));
            let has_gained = match scheme.strength {
                2 => self.improve(2, starter, column, random),
                strength => self.improve(strength, starter, column, random),
            };
            self.fewest_missing = self.fewest_missing.min(self.missing);
            idle = if has_gained { 0 } else { idle + 1 };
            if 100 * idle > IDLE_PERCENT * cells {
                idle = 0;
                self.raise_weights();
            }
        }
        self.missing == 0
    }

    /// Makes the missing orbits count for more, and now and then forgets which ones were missing long ago.
    fn raise_weights(&mut self) {
        self.raises += 1;
        let shift = u32::from(self.raises.is_multiple_of(RAISES_PER_HALVING));
        for ((weight, worth), &count) in self.weights.iter_mut().zip(&mut self.worths).zip(&self.counts) {
            *weight = ((*weight + u32::from(count == 0) + shift) >> shift).max(1);
            *worth = if count == 0 { *weight } else { 0 };
        }
        self.work += self.weights.len() as u64 / 2;
    }

    /// The rows that the starters stand for, cut to so many columns.
    pub fn rows(&self, columns: usize) -> Vec<Row> {
        let scheme = self.scheme;
        let turned = iproduct!(&self.starters, 0..scheme.ring, 0..scheme.renamings()).map(|(starter, across, up)| {
            let mut row = vec![0; scheme.columns];
            for (column, &level) in starter.iter().enumerate() {
                let (column, level) = scheme.cell_after((column, level.into()), across);
                row[column] = scheme.level_after(level, up) as Level;
            }
            row[..columns].to_vec()
        });
        let constants =
            (0..scheme.constants).map(|row| (0..columns).map(|column| scheme.constant(row, column) as Level).collect());
        constants.chain(turned).collect()
    }
}

#[inline(always)]
fn place(link: &[u32], row: &[Level], size: usize) -> usize {
    link[0] as usize + link[1..].iter().fold(0, |rank, &column| rank * size + usize::from(row[column as usize]))
}
