//! Points of the unit cube. The same settings give the same bits on every machine.

mod digits;
mod faure;
mod halton;
mod pseudorandom;
mod sobol;
mod weyl;

use rand::SeedableRng;

pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// The most dimensions, which is how many Joe and Kuo give direction numbers for.
const MOST_DIMENSIONS: usize = 21_201;

/// The most points that can be skipped. It leaves more than anyone can draw below 2^52, where Sobol's digits end.
const MOST_SKIPPED: u64 = 1 << 48;

/// A way to spread points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Independent pseudorandom numbers.
    Random,
    /// The linear congruential generator with multiplier 16807 and modulus 2^31 - 1.
    Lcg,
    /// The radical inverse of the point's number, in a prime base for each dimension.
    Halton,
    /// Sobol's sequence with the direction numbers of Joe and Kuo, in Gray code order.
    Sobol,
    /// Faure's sequence, in the least prime base that is not below the number of dimensions.
    Faure,
    /// The fractions of 1, 2, 3, ... times the square root of a prime for each dimension.
    Weyl,
}

/// Which points to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Points {
    /// The sequence.
    pub method: Method,
    /// Chooses the scrambling, or the pseudorandom stream.
    pub seed: u64,
    /// Without scrambling the points are the textbook's, and the seed is the LCG's first state.
    pub is_scrambled: bool,
    /// How many points to leave out at the start.
    pub skip: u64,
}

impl Points {
    /// Scrambled points from the start of the sequence.
    pub fn scrambled(method: Method, seed: u64) -> Points {
        Points { method, seed, is_scrambled: true, skip: 0 }
    }

    /// The textbook's points from the start of the sequence.
    pub fn textbook(method: Method) -> Points {
        Points { method, seed: 0, is_scrambled: false, skip: 0 }
    }
}

/// Why there is no such sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SequenceError {
    /// Only the pseudorandom methods have any number of dimensions.
    #[error("quasirandom points have at most {MOST_DIMENSIONS} dimensions, not {0}; the method `random` has no limit")]
    TooManyDimensions(usize),
    /// The skip is beyond the limit.
    #[error("at most {MOST_SKIPPED} points can be skipped")]
    SkipsTooMany,
}

trait Generator: Send + Sync {
    /// Writes the points numbered from `first` on, one after the other.
    fn fill(&mut self, first: u64, points: &mut [f64]);
}

/// An endless supply of points whose coordinates are at least 0 and less than 1.
///
/// ```
/// use fewest_sampling::{Method, Points, Sequence};
///
/// let mut points = [0.0; 6];
/// Sequence::new(Points::textbook(Method::Sobol), 2)?.fill(&mut points);
/// assert_eq!(points, [0.0, 0.0, 0.5, 0.5, 0.75, 0.25]);
/// # Ok::<(), fewest_sampling::SequenceError>(())
/// ```
pub struct Sequence {
    generator: Box<dyn Generator>,
    dimensions: usize,
    next: u64,
}

impl Sequence {
    /// A sequence whose points have this many coordinates.
    pub fn new(points: Points, dimensions: usize) -> Result<Sequence, SequenceError> {
        if dimensions > MOST_DIMENSIONS && !matches!(points.method, Method::Random | Method::Lcg) {
            return Err(SequenceError::TooManyDimensions(dimensions));
        }
        if points.skip > MOST_SKIPPED {
            return Err(SequenceError::SkipsTooMany);
        }
        let mut random = Random::seed_from_u64(points.seed);
        let scrambler = points.is_scrambled.then_some(&mut random);
        let generator: Box<dyn Generator> = match points.method {
            Method::Random => Box::new(pseudorandom::Independent::new(dimensions, &mut random)),
            Method::Lcg => Box::new(pseudorandom::Lcg::new(dimensions, points.seed, scrambler)),
            Method::Halton => Box::new(halton::Halton::new(dimensions, scrambler)),
            Method::Sobol => Box::new(sobol::Sobol::new(dimensions, scrambler)),
            Method::Faure => Box::new(faure::Faure::new(dimensions, scrambler)),
            Method::Weyl => Box::new(weyl::Weyl::new(dimensions, scrambler)),
        };
        Ok(Sequence { generator, dimensions, next: points.skip })
    }

    /// Writes the next points, one after the other.
    ///
    /// # Panics
    /// If the length of `points` is not a multiple of the number of dimensions.
    pub fn fill(&mut self, points: &mut [f64]) {
        assert!(points.len().is_multiple_of(self.dimensions), "the buffer must hold whole points");
        if !points.is_empty() {
            self.generator.fill(self.next, points);
            self.next += (points.len() / self.dimensions) as u64;
        }
    }
}

/// Which of `count` equal shares of the unit interval holds `coordinate`.
///
/// A textbook point such as 3/7 lies just on a border, and must not fall short of it by rounding.
pub fn share_of(coordinate: f64, count: u64) -> u64 {
    (((coordinate + 4.0 * f64::EPSILON) * count as f64) as u64).min(count.saturating_sub(1))
}

/// The number of binary digits of a coordinate.
const BITS: u32 = 52;

/// The largest coordinate.
const BELOW_ONE: f64 = 1.0 - f64::EPSILON / 2.0;

/// The binary fraction with these [`BITS`] digits. Unlike a cast, this is done for several numbers at once on any CPU.
fn fraction(digits: u64) -> f64 {
    f64::from_bits(digits | 1f64.to_bits()) - 1.0
}

fn primes() -> impl Iterator<Item = u32> {
    (2u32..).filter(|number| (2..=number.isqrt()).all(|divisor| number % divisor != 0))
}
