//! Random constrained models with known causes of failure.

use fewest_logic::{Expr, Level};
use fewest_model::Space;
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::{Combination, plain_space};

/// A model, and the combinations that make a test of it fail.
#[derive(Clone, Debug)]
pub struct Planted {
    /// 10 to 100 parameters of 2 to 5 values, whose defaults are valid together.
    pub space: Space,
    /// The combinations that its constraints forbid.
    pub bans: Vec<Combination>,
    /// 1 to 3 causes of 1 to 4 values that are no defaults. Each is valid among defaults, and none is inside another.
    pub causes: Vec<Combination>,
}

impl Planted {
    /// The same seed gives the same model and causes.
    pub fn new(seed: u64) -> Planted {
        let random = &mut Random::seed_from_u64(seed);
        let sizes: Vec<usize> = (0..random.random_range(10..=100)).map(|_| random.random_range(2..=5)).collect();
        let bans: Vec<Combination> =
            (0..random.random_range(2..=sizes.len() / 3)).map(|_| ban(random, &sizes)).collect();
        let holds =
            |ban: &Combination| Expr::And(ban.iter().map(|&(at, level)| Expr::Among(at, vec![level])).collect());
        let space = plain_space(&sizes, bans.iter().map(|ban| !holds(ban)).collect::<Vec<_>>());
        let mut planted = Planted { space, bans, causes: Vec::new() };
        let count = random.random_range(1..=3);
        while planted.causes.len() < count {
            let size = random.random_range(1..=4);
            let mut cause = settings(random, &sizes, size);
            cause.sort_unstable();
            let is_inside = |inner: &Combination, outer: &Combination| inner.iter().all(|own| outer.contains(own));
            let is_apart = planted.causes.iter().all(|other| !is_inside(other, &cause) && !is_inside(&cause, other));
            if is_apart && planted.is_valid(&planted.row_with(&cause)) {
                planted.causes.push(cause);
            }
        }
        planted
    }

    /// The defaults, but for `settings`.
    pub fn row_with(&self, settings: &[(usize, Level)]) -> Vec<Level> {
        let mut row = vec![0; self.space.parameters.len()];
        settings.iter().for_each(|&(parameter, level)| row[parameter] = level);
        row
    }

    /// Whether `row` meets the constraints.
    pub fn is_valid(&self, row: &[Level]) -> bool {
        let domains = self.space.domains();
        self.space.constraints.iter().all(|constraint| constraint.condition.holds(&domains, row))
    }

    /// Whether `row` holds a cause.
    pub fn fails(&self, row: &[Level]) -> bool {
        self.causes.iter().any(|cause| cause.iter().all(|&(parameter, level)| row[parameter] == level))
    }
}

fn settings(random: &mut Random, sizes: &[usize], count: usize) -> Combination {
    let parameters = sample(random, sizes.len(), count);
    parameters.into_iter().map(|at| (at, random.random_range(1..sizes[at] as Level))).collect()
}

/// Forbids two or three values together, or makes one need another parameter off its default.
fn ban(random: &mut Random, sizes: &[usize]) -> Combination {
    let count = random.random_range(2..=3);
    let mut banned = settings(random, sizes, count);
    if random.random() {
        banned[0].1 = 0;
    }
    banned
}
