//! Sobol's sequence. Scrambling is Matoušek's: a random triangular matrix and a digital shift for each dimension.

use ::sobol::params::JoeKuoD6;
use rand::RngExt;

use super::{BITS, Generator, Random, fraction};

/// About how many coordinates a block holds: enough for long vector loops, few enough for the nearest cache.
const BLOCK: usize = 512;

type Directions = [u64; BITS as usize];

/// A point is the XOR of the directions that the Gray code of its number selects. The code is linear, so each point
/// of an aligned block is the block's first point XOR a fixed offset, and no coordinate waits for another.
pub(super) struct Sobol {
    /// Each dimension's direction numbers.
    directions: Vec<Directions>,
    /// The offsets of a block's points, one point after the other.
    offsets: Vec<u64>,
    /// The first point of the current block, repeated to the length of `offsets`.
    corner: Vec<u64>,
    /// The number of that point.
    corner_number: u64,
}

impl Sobol {
    pub fn new(dimensions: usize, scrambler: Option<&mut Random>) -> Sobol {
        let table = match dimensions {
            ..=100 => JoeKuoD6::minimal(),
            101..=1000 => JoeKuoD6::standard(),
            _ => JoeKuoD6::extended(),
        };
        let van_der_corput = std::array::from_fn(|bit| 1 << (BITS as usize - 1 - bit));
        let others = table.dim_params.iter().map(|entry| recurrence(entry.a, &entry.m));
        let mut directions: Vec<Directions> = std::iter::once(van_der_corput).chain(others).take(dimensions).collect();
        let shifts = match scrambler {
            Some(random) => directions.iter_mut().map(|own| scramble(own, random)).collect(),
            None => vec![0; dimensions],
        };
        let rows = (BLOCK / dimensions.max(1)).next_power_of_two();
        let offsets = (0..rows as u64).flat_map(|row| directions.iter().map(move |own| selected(own, row))).collect();
        Sobol { directions, offsets, corner: shifts.repeat(rows), corner_number: 0 }
    }

    fn move_corner(&mut self, number: u64) {
        let change = self.corner_number ^ number;
        if change == 0 {
            return;
        }
        self.corner_number = number;
        self.corner.iter_mut().zip(&self.directions).for_each(|(digits, own)| *digits ^= selected(own, change));
        let mut filled = self.directions.len();
        while filled < self.corner.len() {
            self.corner.copy_within(..filled, filled);
            filled *= 2;
        }
    }
}

impl Generator for Sobol {
    fn fill(&mut self, mut first: u64, mut points: &mut [f64]) {
        let dimensions = self.directions.len();
        let rows = (self.offsets.len() / dimensions) as u64;
        while !points.is_empty() {
            let within = first % rows;
            self.move_corner(first - within);
            let offsets = &self.offsets[within as usize * dimensions..];
            let (block, rest) = points.split_at_mut(offsets.len().min(points.len()));
            for ((coordinate, offset), corner) in block.iter_mut().zip(offsets).zip(&self.corner) {
                *coordinate = fraction(offset ^ corner);
            }
            (first, points) = (first + rows - within, rest);
        }
    }
}

/// The XOR of the directions that the Gray code of `number` selects.
fn selected(directions: &Directions, number: u64) -> u64 {
    let code = number ^ number >> 1;
    product(directions, code)
}

/// A matrix times a vector, over the field of two elements.
fn product(columns: &Directions, mut vector: u64) -> u64 {
    let mut sum = 0;
    while vector != 0 {
        sum ^= columns[vector.trailing_zeros() as usize];
        vector &= vector - 1;
    }
    sum
}

/// The direction numbers that start with `initial`, for the primitive polynomial with these inner coefficients.
fn recurrence(coefficients: u32, initial: &[u32]) -> Directions {
    let degree = initial.len();
    let mut directions = [0; BITS as usize];
    for bit in 0..BITS as usize {
        directions[bit] = if let Some(&given) = initial.get(bit) {
            u64::from(given) << (BITS as usize - 1 - bit)
        } else {
            let oldest = directions[bit - degree];
            let taps = (1..degree).filter(|back| coefficients >> (degree - 1 - back) & 1 == 1);
            taps.fold(oldest ^ oldest >> degree, |sum, back| sum ^ directions[bit - back])
        };
    }
    directions
}

/// Lets each digit flip a random choice of the less significant ones, and returns a random shift.
fn scramble(directions: &mut Directions, random: &mut Random) -> u64 {
    let matrix = std::array::from_fn(|bit| 1 << bit | random.random::<u64>() & ((1 << bit) - 1));
    directions.iter_mut().for_each(|direction| *direction = product(&matrix, *direction));
    random.random::<u64>() >> (64 - BITS)
}
