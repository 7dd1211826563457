//! Pseudorandom points, whose coordinates are the successive numbers of one stream.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::{BITS, Generator, Random, fraction};

/// What SplitMix64 adds to its state for each number, so that any number of them is skipped by one product.
const STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

const MULTIPLIER: u64 = 16_807;
const MODULUS: u64 = (1 << 31) - 1;

pub(super) struct Independent {
    dimensions: u64,
    start: u64,
}

impl Independent {
    pub fn new(dimensions: usize, random: &mut Random) -> Independent {
        Independent { dimensions: dimensions as u64, start: random.random() }
    }
}

impl Generator for Independent {
    fn fill(&mut self, first: u64, points: &mut [f64]) {
        let state = self.start.wrapping_add(first.wrapping_mul(self.dimensions).wrapping_mul(STRIDE));
        let mut stream = SplitMix64::from_seed(state.to_le_bytes());
        points.fill_with(|| fraction(stream.random::<u64>() >> (64 - BITS)));
    }
}

pub(super) struct Lcg {
    /// What the state is multiplied by from one point to the next.
    per_point: u64,
    start: u64,
}

impl Lcg {
    pub fn new(dimensions: usize, seed: u64, scrambler: Option<&mut Random>) -> Lcg {
        // A small state gives a tiny first number, and a state of 0 gives nothing else.
        let start = scrambler.map_or((seed % MODULUS).max(1), |random| random.random_range(1..MODULUS));
        Lcg { per_point: power(MULTIPLIER, dimensions as u64), start }
    }
}

impl Generator for Lcg {
    fn fill(&mut self, first: u64, points: &mut [f64]) {
        let mut state = self.start * power(self.per_point, first) % MODULUS;
        points.fill_with(|| {
            state = state * MULTIPLIER % MODULUS;
            state as f64 / MODULUS as f64
        });
    }
}

fn power(base: u64, exponent: u64) -> u64 {
    let bits = (0..u64::BITS - exponent.leading_zeros()).rev();
    bits.fold(1, |power, bit| power * power % MODULUS * if exponent >> bit & 1 == 1 { base } else { 1 } % MODULUS)
}
