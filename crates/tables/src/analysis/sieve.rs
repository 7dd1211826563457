//! Finds the cubes that may meet a box, without looking at each.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Cube;

/// How finely a term's classes are told apart, and how many terms are looked at.
const BUCKETS: usize = 128;
const MOST_TERMS: usize = 12;

/// More terms are looked at if at least one cube in so many has them, as then their bits take no more room than the cubes.
const RAREST: usize = 32;

/// So few cubes are sooner looked at.
const FEWEST_CUBES: usize = 24;

/// For each term and bucket, a bit for each cube whose hull starts no later, and for each whose hull ends no earlier.
#[derive(Debug, Default)]
pub(crate) struct Sieve {
    count: usize,
    axes: Vec<Axis>,
}

#[derive(Debug)]
struct Axis {
    term: usize,
    /// The classes in a bucket.
    width: u32,
    started: Vec<Vec<u64>>,
    unfinished: Vec<Vec<u64>>,
}

impl Sieve {
    pub fn new(cubes: &[&Cube]) -> Sieve {
        let mut uses = FxHashMap::<usize, usize>::default();
        cubes.iter().flat_map(|cube| &cube.0).for_each(|side| *uses.entry(side.0).or_default() += 1);
        let busiest = uses.into_iter().sorted_by_key(|&(term, count)| (std::cmp::Reverse(count), term));
        let is_worth = |&(place, (_, count)): &(usize, (usize, usize))| {
            cubes.len() >= FEWEST_CUBES && (place < MOST_TERMS || count * RAREST >= cubes.len())
        };
        let axes = busiest.enumerate().take_while(is_worth).map(|(_, (term, _))| Axis::new(term, cubes));
        Sieve { count: cubes.len(), axes: axes.collect() }
    }

    /// In ascending order, at least all cubes whose hulls meet those that `hull` gives for terms.
    pub fn candidates(&self, mut hull: impl FnMut(usize) -> Option<(u32, u32)>) -> Vec<usize> {
        let mut bits = vec![u64::MAX; self.count.div_ceil(64)];
        for axis in &self.axes {
            let Some((start, end)) = hull(axis.term) else { continue };
            let (started, unfinished) =
                (&axis.started[axis.bucket(end.saturating_sub(1))], &axis.unfinished[axis.bucket(start)]);
            bits.iter_mut()
                .zip(started)
                .zip(unfinished)
                .for_each(|((word, started), unfinished)| *word &= started & unfinished);
        }
        let mut found = Vec::new();
        for (at, mut word) in bits.into_iter().enumerate() {
            while word != 0 {
                found.push(at * 64 + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
        found.truncate(found.partition_point(|&cube| cube < self.count));
        found
    }
}

impl Axis {
    fn new(term: usize, cubes: &[&Cube]) -> Axis {
        let hulls = cubes.iter().map(|cube| cube.get(term).map(|set| set.hull())).collect_vec();
        let classes = hulls.iter().flatten().map(|hull| hull.1).max().unwrap_or(0) + 1;
        let width = classes.div_ceil(BUCKETS as u32);
        let rows = vec![vec![0; cubes.len().div_ceil(64)]; classes.div_ceil(width) as usize];
        let mut axis = Axis { term, width, started: rows.clone(), unfinished: rows };
        for (cube, hull) in hulls.into_iter().enumerate() {
            let (start, end) = hull.unwrap_or((0, u32::MAX));
            let (first, last) = (axis.bucket(start), axis.bucket(end.saturating_sub(1)));
            axis.started[first][cube / 64] |= 1 << (cube % 64);
            axis.unfinished[last][cube / 64] |= 1 << (cube % 64);
        }
        accumulate(axis.started.iter_mut());
        accumulate(axis.unfinished.iter_mut().rev());
        axis
    }

    fn bucket(&self, class: u32) -> usize {
        ((class / self.width) as usize).min(self.started.len() - 1)
    }
}

fn accumulate<'r>(rows: impl Iterator<Item = &'r mut Vec<u64>>) {
    rows.reduce(|before, row| {
        row.iter_mut().zip(&*before).for_each(|(word, earlier)| *word |= earlier);
        row
    });
}
