//! The one random generator. Its algorithm is fixed, so that a seed gives the same suite on every machine.

use rand::{RngExt, SeedableRng};

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// One of many independent generators for a seed.
pub fn stream(seed: u64, stream: u64) -> Random {
    Random::seed_from_u64(seed ^ stream.wrapping_mul(0xD134_2543_DE82_EF95))
}

/// True with a chance of about `exp(-setback)`, as in simulated annealing.
///
/// It multiplies instead of calling `exp`, whose last bits differ between platforms.
pub fn is_tolerated(setback: f64, random: &mut Random) -> bool {
    let growth = (0..4).fold(1.0 + setback / 16.0, |power, _| power * power);
    random.random::<f64>() * growth < 1.0
}

/// A number below `end`, the same on machines of any word size.
pub fn below(end: usize, random: &mut Random) -> usize {
    random.random_range(0..end as u32) as usize
}
