//! Fractions from digits in a prime base, with a random permutation of the digits for each place (Owen, 2017).

use rand::RngExt;

use super::Random;

/// Larger bases are permuted by a random linear map, as tables for thousands of dimensions would take gigabytes.
pub(super) const LARGEST_TABULATED_BASE: u32 = 2048;

enum Permutation {
    Table(Vec<u16>),
    Linear { factor: u64, shift: u64 },
}

pub(super) struct Places {
    pub base: u32,
    /// Each place's permutation and worth, down to where a digit no longer shows in an `f64`.
    places: Vec<(Permutation, f64)>,
    /// What the places from each on add if their digits are all 0.
    tails: Vec<f64>,
}

impl Places {
    pub fn new(base: u32, mut scrambler: Option<&mut Random>) -> Places {
        let worths = std::iter::successors(Some(1.0), |worth| Some(worth / f64::from(base)));
        let worths = worths.take_while(|&worth| worth > f64::EPSILON / 4.0).map(|worth| worth / f64::from(base));
        let places = worths.map(|worth| (Permutation::new(base, scrambler.as_deref_mut()), worth)).collect();
        let mut own = Places { base, places, tails: Vec::new() };
        own.tails = vec![0.0; own.places.len() + 1];
        for place in (0..own.places.len()).rev() {
            own.tails[place] = own.tails[place + 1] + own.term(place, 0);
        }
        own
    }

    /// What `digit` adds at `place`, counted from 0 behind the point.
    pub fn term(&self, place: usize, digit: u32) -> f64 {
        let (permutation, worth) = &self.places[place];
        let permuted = match permutation {
            Permutation::Table(table) => u32::from(table[digit as usize]),
            Permutation::Linear { factor, shift } => {
                ((factor * u64::from(digit) + shift) % u64::from(self.base)) as u32
            }
        };
        f64::from(permuted) * worth
    }

    /// The terms of the fraction that has `digits` from `place` on, and zeros after them.
    pub fn terms(&self, mut place: usize, mut digits: impl Iterator<Item = u32>) -> impl Iterator<Item = f64> {
        let mut is_done = false;
        std::iter::from_fn(move || match digits.next() {
            Some(digit) => {
                place += 1;
                Some(self.term(place - 1, digit))
            }
            None => (!std::mem::replace(&mut is_done, true)).then(|| self.tails[place]),
        })
    }
}

impl Permutation {
    fn new(base: u32, scrambler: Option<&mut Random>) -> Permutation {
        let Some(random) = scrambler else { return Permutation::Linear { factor: 1, shift: 0 } };
        if base > LARGEST_TABULATED_BASE {
            let [factor, shift] = [1, 0].map(|least| random.random_range(least..base).into());
            return Permutation::Linear { factor, shift };
        }
        let mut table: Vec<u16> = (0..base as u16).collect();
        (1..base).rev().for_each(|last| table.swap(last as usize, random.random_range(0..=last) as usize));
        Permutation::Table(table)
    }
}

/// The digits of `number`, from the least significant.
pub(super) fn digits(mut number: u64, base: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let digit = (number > 0).then(|| (number % u64::from(base)) as u32);
        number /= u64::from(base);
        digit
    })
}
