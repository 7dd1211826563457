//! Awards as keys of a queue, where the greatest is the best and equal awards keep their input order.

use std::cmp::Reverse;

use itertools::Itertools;

use super::plan::Plan;
use super::progress::Progress;
use crate::Best;
use crate::formula::Formula;

pub(super) trait Keys {
    type Key: Ord + Clone;

    /// The key of the test that `progress` last looked at.
    fn key(&self, progress: &Progress, test: usize) -> Self::Key;

    fn test(&self, key: &Self::Key) -> usize;
}

/// For any award: all its places.
pub(super) struct Tuples<'p> {
    parts: &'p [Formula],
    /// Turns the order of numbers round if the lowest is the best.
    flip: u64,
}

impl<'p> Tuples<'p> {
    pub fn new(plan: &Plan, parts: &'p [Formula]) -> Tuples<'p> {
        Tuples { parts, flip: if matches!(plan.technique.best, Best::Lowest) { u64::MAX } else { 0 } }
    }

    #[inline]
    fn place(&self, part: &Formula, progress: &Progress, test: usize) -> u64 {
        let bits = progress.value(part, test).to_bits();
        (if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }) ^ self.flip
    }

    fn places(&self, progress: &Progress, test: usize) -> Box<[u64]> {
        self.parts.iter().map(|part| self.place(part, progress, test)).collect()
    }
}

impl Keys for Tuples<'_> {
    type Key = (Box<[u64]>, Reverse<usize>);

    fn key(&self, progress: &Progress, test: usize) -> Self::Key {
        (self.places(progress, test), Reverse(test))
    }

    fn test(&self, key: &Self::Key) -> usize {
        key.1.0
    }
}

/// For an award with at most one place that moves: one integer, with the fixed places before and after it as ranks.
pub(super) struct Packed<'p> {
    moving: Tuples<'p>,
    /// Each test's key without the moving place.
    ranks: Vec<u128>,
    /// The test for each value of a key's lowest 32 bits.
    tests: Vec<u32>,
}

impl<'p> Packed<'p> {
    pub fn new(plan: &'p Plan, progress: &Progress) -> Option<Packed<'p>> {
        let moving = plan.award.iter().positions(|part| part.uses(|slot| plan.moves[slot])).at_most_one().ok()?;
        let moving = moving.map_or(0..0, |at| at..at + 1);
        let sorted = |parts: &[Formula]| {
            let tuples = Tuples::new(plan, parts);
            (0..plan.tests).rev().map(|test| tuples.key(progress, test)).sorted_unstable().collect_vec()
        };
        let mut ranks = vec![0; plan.tests];
        for (rank, equals) in sorted(&plan.award[..moving.start]).chunk_by(|a, b| a.0 == b.0).enumerate() {
            equals.iter().for_each(|(_, Reverse(test))| ranks[*test] = (rank as u128) << 96);
        }
        let tests = sorted(&plan.award[moving.end..]).into_iter().map(|(_, Reverse(test))| test as u32).collect_vec();
        tests.iter().enumerate().for_each(|(rank, &test)| ranks[test as usize] |= rank as u128);
        Some(Packed { moving: Tuples::new(plan, &plan.award[moving]), ranks, tests })
    }
}

impl Keys for Packed<'_> {
    type Key = u128;

    #[inline]
    fn key(&self, progress: &Progress, test: usize) -> u128 {
        let moving = self.moving.parts.first().map_or(0, |part| self.moving.place(part, progress, test));
        self.ranks[test] | u128::from(moving) << 32
    }

    #[inline]
    fn test(&self, key: &u128) -> usize {
        self.tests[*key as u32 as usize] as usize
    }
}
