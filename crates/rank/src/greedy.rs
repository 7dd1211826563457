//! The lazy greedy method, and the additional-coverage order of any [`Coverage`].

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use fewest_model::Coverage;

/// Takes the best entry from a queue that holds upper bounds, and asks `current` for as few true values as it can.
///
/// An entry that is still as good as when it entered the queue is the best, and the others need no new look (Minoux's
/// lazy greedy). An entry for which `current` has no value leaves the queue.
pub(crate) fn pop_best<K: Ord>(queue: &mut BinaryHeap<K>, mut current: impl FnMut(&K) -> Option<K>) -> Option<K> {
    while let Some(mut top) = queue.peek_mut() {
        match current(&top) {
            Some(now) if now < *top => *top = now,
            Some(_) => return Some(PeekMut::pop(top)),
            None => drop(PeekMut::pop(top)),
        }
    }
    None
}

/// Orders the tests so that each adds as much as any later one would in its place.
///
/// The first `fixed` tests stay where they are, and ties keep their input order.
pub fn best_first(coverage: &mut impl Coverage, fixed: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..fixed).collect();
    for &test in &order {
        coverage.take(test);
    }
    let mut queue: BinaryHeap<_> = (fixed..coverage.tests()).map(|test| (coverage.gain(test), Reverse(test))).collect();
    while let Some((_, Reverse(test))) = pop_best(&mut queue, |&(_, test)| Some((coverage.gain(test.0), test))) {
        coverage.take(test);
        order.push(test);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Masks {
        tests: Vec<u32>,
        met: u32,
    }

    impl Coverage for Masks {
        fn tests(&self) -> usize {
            self.tests.len()
        }
        fn gain(&self, test: usize) -> u64 {
            (self.tests[test] & !self.met).count_ones().into()
        }
        fn take(&mut self, test: usize) {
            self.met |= self.tests[test];
        }
    }

    #[test]
    fn the_order_is_that_of_the_plain_greedy_method() {
        for seed in 1..200_u32 {
            let scrambled = |test: u32| (seed * 31 + test).wrapping_mul(0x9E37_79B9);
            let tests: Vec<u32> = (0..12).map(|test| scrambled(test) & scrambled(test + 40).rotate_left(9)).collect();
            let fixed = seed as usize % 3;
            let mut plain = Masks { tests: tests.clone(), met: 0 };
            let mut expected = Vec::new();
            for place in 0..tests.len() {
                let left = (0..tests.len()).filter(|test| !expected.contains(test));
                let next =
                    if place < fixed { place } else { left.min_by_key(|&test| Reverse(plain.gain(test))).unwrap() };
                plain.take(next);
                expected.push(next);
            }
            assert_eq!(best_first(&mut Masks { tests, met: 0 }, fixed), expected);
        }
    }
}
