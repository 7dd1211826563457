//! Faure's sequence: each dimension's digits are those of the one before, times Pascal's matrix.

use super::digits::{Places, digits};
use super::{BELOW_ONE, Generator, Random, primes};

pub(super) struct Faure {
    axes: Vec<Places>,
}

impl Faure {
    pub fn new(dimensions: usize, mut scrambler: Option<&mut Random>) -> Faure {
        let base = primes().find(|&prime| prime as usize >= dimensions).expect("the primes do not end");
        Faure { axes: (0..dimensions).map(|_| Places::new(base, scrambler.as_deref_mut())).collect() }
    }
}

impl Generator for Faure {
    fn fill(&mut self, first: u64, points: &mut [f64]) {
        let base = self.axes[0].base;
        let mut vector = Vec::new();
        for (point, number) in points.chunks_exact_mut(self.axes.len()).zip(first..) {
            vector.clear();
            vector.extend(digits(number, base));
            for (coordinate, places) in point.iter_mut().zip(&self.axes) {
                *coordinate = places.terms(0, vector.iter().copied()).sum::<f64>().min(BELOW_ONE);
                times_pascal(&mut vector, base);
            }
        }
    }
}

/// The product gives the coefficients of p(x + 1) from those of p(x), which Horner's scheme does by additions alone.
fn times_pascal(vector: &mut [u32], base: u32) {
    for start in 1..vector.len() {
        for place in (start..vector.len()).rev() {
            let sum = vector[place - 1] + vector[place];
            vector[place - 1] = if sum < base { sum } else { sum - base };
        }
    }
}
