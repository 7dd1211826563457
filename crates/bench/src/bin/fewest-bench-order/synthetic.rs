//! The scale case: 100,000 tests over a million elements, a few of which most tests run.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

/// The text of its matrix. Test t has 1 to 15 runs of 25 elements, each starting at the cube of a random share.
pub fn matrix(tests: u64) -> String {
    let hash = |state: u64| SplitMix64::seed_from_u64(state).next_u64();
    let row = |test: u64| {
        let start = |run: u64| {
            let share = (hash(16 * test + run) >> 11) as f64 / (1_u64 << 53) as f64;
            (share * share * share * (10 * tests - 24) as f64) as u32
        };
        let elements = (0..1 + hash(16 * test + 15) % 15).map(start).flat_map(|start| start..start + 25);
        format!("{}\t{}\n", test + 1, elements.sorted().dedup().join(" "))
    };
    (0..tests).map(row).collect()
}
