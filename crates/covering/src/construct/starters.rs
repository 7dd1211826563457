//! Arrays with a symmetry, found by searching for a few *starter* rows.
//!
//! The array holds each starter under every rotation of the columns and every rotation of the levels. So the starters
//! need to hold only one combination of each orbit, a far smaller search (Meagher and Stevens, 2005; Lobb, Colbourn,
//! Danziger, Stevens and Torres-Jimenez, 2012).

use fewest_logic::Level;
use fewest_model::Row;
use itertools::{Itertools, iproduct};
use rand::RngExt;

use crate::knob::k;
use crate::random::{Random, is_tolerated};

/// A symmetry, and how many starters to use with it.
#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub strength: usize,
    pub size: usize,
    pub columns: usize,
    /// How many columns rotate; one more may stay.
    pub ring: usize,
    /// How many levels rotate.
    pub turning: usize,
    pub starters: usize,
    /// Whether the constant rows of the rotating levels are added.
    pub has_constants: bool,
}

impl Scheme {
    /// All schemes with about so many columns that could work, by counting, and give fewer than `limit` rows.
    pub fn all(strength: usize, columns: usize, size: usize, limit: usize) -> impl Iterator<Item = Scheme> {
        let turnings = (1..=size).filter(move |&turning| turning == 1 || 2 * turning > size);
        iproduct!(columns..columns + 4, 0..2, turnings, 1..5, [false, true])
            .map(move |(columns, staying, turning, starters, has_constants)| Scheme {
                strength,
                size,
                columns,
                ring: columns - staying,
                turning,
                starters,
                has_constants,
            })
            .filter(move |scheme| {
                let needed = size.pow(strength as u32) - scheme.resting().pow(strength as u32);
                (needed..limit).contains(&scheme.rows())
                    && (scheme.ring == scheme.columns || scheme.starters > scheme.size - scheme.turning)
            })
    }

    /// How many levels, the highest, have their combinations with each other left to another array.
    pub fn resting(&self) -> usize {
        if self.turning == 1 { 0 } else { self.size - self.turning }
    }

    /// How many rows the starters and constants give.
    pub fn rows(&self) -> usize {
        (self.starters * self.ring + usize::from(self.has_constants)) * self.turning
    }

    /// About how many steps it takes to prepare a search.
    pub fn setup_work(&self) -> u64 {
        let sets = (self.columns as u64).saturating_pow(self.strength as u32 - 1);
        sets.saturating_mul(500 + 15 * self.size.pow(self.strength as u32) as u64 + 100 * self.columns as u64)
            / (self.strength as u64).pow(2)
    }

    fn column_after(&self, column: usize, turns: usize) -> usize {
        if column < self.ring { (column + turns) % self.ring } else { column }
    }

    fn level_after(&self, level: usize, turns: usize) -> usize {
        if level < self.turning { (level + turns) % self.turning } else { level }
    }
}

/// Simulated annealing on the starters of one scheme.
pub struct StarterSearch {
    pub scheme: Scheme,
    /// By column, for each set on it: where the set's orbits start in `orbits`, then its columns in their order there.
    links: Vec<Vec<u32>>,
    /// For one set of each orbit of sets, the orbit of each filling. Orbit 0 is everything that need not be held.
    orbits: Vec<u32>,
    /// By orbit.
    counts: Vec<u32>,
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
            starters: (0..scheme.starters).map(random_row).collect(),
            missing: 0,
            fewest_missing: 0,
            work: 0,
        };
        for set in (0..scheme.columns).combinations(scheme.strength).take_while(|set| set[0] == 0) {
            let turned = |turns| set.iter().map(|&column| scheme.column_after(column, turns)).collect_vec();
            let sorted = |turns| turned(turns).into_iter().sorted().collect_vec();
            let to_front = || set.iter().filter(|&&column| column < scheme.ring).map(|&column| scheme.ring - column);
            if to_front().all(|turns| sorted(turns) >= set) {
                let period = to_front().filter(|&turns| sorted(turns) == set).min().unwrap_or(scheme.ring);
                let shuffle = turned(period).iter().filter_map(|column| set.binary_search(column).ok()).collect_vec();
                let first = search.number_orbits(&shuffle);
                (0..period).for_each(|turns| search.link(first, &turned(turns)));
            }
            search.work += 500;
        }
        search.missing = search.counts.iter().filter(|&&count| count == 0).count() as u32;
        search.fewest_missing = search.missing;
        search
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
            let is_constant = scheme.has_constants && levels[0] < scheme.turning && levels.iter().all_equal();
            let is_given = is_constant || levels.iter().all(|level| level + scheme.resting() >= scheme.size);
            let orbit = if is_given { 0 } else { self.counts.len() as u32 };
            self.counts.extend((!is_given).then_some(0));
            while self.orbits[rank(&levels)] == u32::MAX {
                for turns in 0..scheme.turning {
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
        set.iter().for_each(|&column| self.links[column].extend(&link));
        for starter in &self.starters {
            self.counts[self.orbits[place(&link, starter, self.scheme.size)] as usize] += 1;
        }
        self.work += 100;
    }

    /// Sets a cell and returns the level that it had.
    fn set(&mut self, starter: usize, column: usize, level: Level) -> Level {
        match self.scheme.strength {
            2 => self.set_with(2, starter, column, level),
            3 => self.set_with(3, starter, column, level),
            strength => self.set_with(strength, starter, column, level),
        }
    }

    #[inline(always)]
    fn set_with(&mut self, strength: usize, starter: usize, column: usize, level: Level) -> Level {
        let (row, links) = (&mut self.starters[starter], self.links[column].chunks_exact(1 + strength));
        let (size, counts, orbits, mut missing) =
            (self.scheme.size, &mut self.counts[..], &self.orbits[..], self.missing);
        self.work += 10 + (links.len() * 2 * strength) as u64;
        for link in links.clone() {
            let count = &mut counts[orbits[place(link, row, size)] as usize];
            *count -= 1;
            missing += u32::from(*count == 0);
        }
        let old = std::mem::replace(&mut row[column], level);
        for link in links {
            let count = &mut counts[orbits[place(link, row, size)] as usize];
            missing -= u32::from(*count == 0);
            *count += 1;
        }
        self.missing = missing;
        old
    }

    /// Searches for so many steps, cooling from start to end. True once the starters hold every orbit.
    pub fn anneal(&mut self, steps: u64, random: &mut Random) -> bool {
        let (scheme, start) = (self.scheme, self.work);
        while self.missing > 0 && self.work < start + steps {
            let heat = (k('H', 80) as f64
                - (k('H', 80) - k('I', 30)) as f64 * (self.work - start) as f64 / steps as f64)
                / 100.0;
            let mut below = |end: usize| random.random_range(0..end as u32) as usize;
            let (starter, column, other, before) =
                (below(scheme.starters), below(scheme.columns), below(2 * scheme.columns), self.missing);
            let is_swap = other < scheme.columns;
            let level = if is_swap { self.starters[starter][other] } else { below(scheme.size) as Level };
            self.work += 15;
            if level == self.starters[starter][column] {
                continue;
            }
            let old = self.set(starter, column, level);
            if is_swap {
                self.set(starter, other, old);
            }
            if self.missing > before && !is_tolerated(f64::from(self.missing - before) / heat, random) {
                if is_swap {
                    self.set(starter, other, level);
                }
                self.set(starter, column, old);
            }
            self.fewest_missing = self.fewest_missing.min(self.missing);
        }
        self.missing == 0
    }

    /// The rows that the starters stand for, cut to so many columns.
    pub fn rows(&self, columns: usize) -> Vec<Row> {
        let scheme = self.scheme;
        let turned = iproduct!(&self.starters, 0..scheme.ring, 0..scheme.turning).map(|(starter, across, up)| {
            let level = |column| scheme.level_after(starter[scheme.column_after(column, across)].into(), up) as Level;
            (0..columns).map(level).collect()
        });
        let constants = (0..scheme.turning as Level).filter(|_| scheme.has_constants).map(|level| vec![level; columns]);
        constants.chain(turned).collect()
    }
}

#[inline(always)]
fn place(link: &[u32], row: &[Level], size: usize) -> usize {
    link[0] as usize + link[1..].iter().fold(0, |rank, &column| rank * size + usize::from(row[column as usize]))
}
