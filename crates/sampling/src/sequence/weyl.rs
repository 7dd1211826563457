//! Weyl's sequence, in fixed point so that late points are as exact as early ones.

use rand::RngExt;

use super::{BITS, Generator, Random, fraction, primes};

/// The binary digits of each root that are worked out. The remainder of a longer root would overflow.
const ROOT_BITS: u32 = 112;

pub(super) struct Weyl {
    /// For each dimension the step, and the random shift that scrambles it, in units of 2^-128.
    steps: Vec<(u128, u128)>,
}

impl Weyl {
    pub fn new(dimensions: usize, mut scrambler: Option<&mut Random>) -> Weyl {
        let mut shift = || scrambler.as_mut().map_or(0, |random| random.random());
        Weyl { steps: primes().take(dimensions).map(|prime| (fraction_of_root(prime), shift())).collect() }
    }
}

impl Generator for Weyl {
    fn fill(&mut self, first: u64, points: &mut [f64]) {
        for (point, factor) in points.chunks_exact_mut(self.steps.len()).zip(first + 1..) {
            for (coordinate, (step, shift)) in point.iter_mut().zip(&self.steps) {
                *coordinate = fraction((step.wrapping_mul(factor.into()).wrapping_add(*shift) >> (128 - BITS)) as u64);
            }
        }
    }
}

/// The schoolbook square root, a binary digit at a time.
fn fraction_of_root(number: u32) -> u128 {
    let mut root = u128::from(number.isqrt());
    let mut remainder = u128::from(number) - root * root;
    for _ in 0..ROOT_BITS {
        let (trial, shifted) = (4 * root + 1, 4 * remainder);
        (root, remainder) = if shifted >= trial { (2 * root + 1, shifted - trial) } else { (2 * root, shifted) };
    }
    root << (128 - ROOT_BITS)
}
