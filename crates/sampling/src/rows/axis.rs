//! Turns one coordinate into a value of one parameter.

use fewest_logic::{Level, Value};
use fewest_model::Parameter;
use rand::RngExt;

use super::{Drawn, Profile};
use crate::sequence::Random;
use crate::share_of;

/// Divides the unit interval among the default, the boundaries and the values, so that one even coordinate spreads
/// all three evenly.
pub(super) struct Axis<'s> {
    pub parameter: usize,
    declared: &'s Parameter,
    default_chance: f64,
    boundary_chance: f64,
    is_rounded: bool,
    boundaries: Vec<Drawn>,
    /// Each level, or `None` for the numbers of a dense range, with the sum of the weights up to and including its own.
    shares: Vec<(Option<Level>, u64)>,
}

impl<'s> Axis<'s> {
    pub fn new(parameter: usize, declared: &'s Parameter, profile: Profile) -> Axis<'s> {
        let has_boundaries = profile.boundary_chance > 0.0 && (declared.is_continuous() || !profile.keeps_discrete);
        let numbers = [0.0, 0.5, 1.0].into_iter().filter(|_| has_boundaries).filter_map(|at| declared.number_at(at));
        let drawn = |number: Value| {
            let level = declared.choices.iter().position(|choice| choice.value == number);
            level.map_or(Drawn::Number(number), |level| Drawn::Listed(level as Level))
        };
        let boundaries: Vec<Drawn> = numbers.map(drawn).collect();
        let boundary_chance = if boundaries.is_empty() { 0.0 } else { profile.boundary_chance };
        let (default_chance, shares) = (profile.default_chance, shares(declared));
        Axis {
            parameter,
            declared,
            default_chance,
            boundary_chance,
            is_rounded: profile.is_rounded,
            boundaries,
            shares,
        }
    }

    pub fn draw(&self, coordinate: f64) -> Drawn {
        if coordinate < self.default_chance {
            return Drawn::Listed(self.declared.default);
        }
        let coordinate = (coordinate - self.default_chance) / (1.0 - self.default_chance);
        if coordinate < self.boundary_chance {
            let boundary = share_of(coordinate / self.boundary_chance, self.boundaries.len() as u64);
            return self.boundaries[boundary as usize].clone();
        }
        let coordinate = (coordinate - self.boundary_chance) / (1.0 - self.boundary_chance);
        let Some(&(_, total)) = self.shares.last() else { return Drawn::Listed(self.declared.default) };
        let unit = share_of(coordinate, total);
        match (self.shares[self.shares.partition_point(|share| share.1 <= unit)], &self.declared.range) {
            ((None, weight), Some(range)) => {
                let share = coordinate * (total as f64 / weight as f64);
                Drawn::Number(if self.is_rounded { range.short_number_at(share) } else { range.at(share) })
            }
            ((level, _), _) => Drawn::Listed(level.unwrap_or(self.declared.default)),
        }
    }

    /// A value that is not negative.
    pub fn draw_valid(&self, random: &mut Random) -> Drawn {
        const TRIES: usize = 32;
        let is_valid = |drawn: &Drawn| !matches!(drawn, &Drawn::Listed(level) if self.is_negative(level));
        let mut draws = std::iter::repeat_with(|| self.draw(random.random())).take(TRIES);
        draws.find(is_valid).unwrap_or(Drawn::Listed(self.declared.default))
    }

    pub fn is_negative(&self, level: Level) -> bool {
        self.declared.choices.get(usize::from(level)).is_some_and(|choice| choice.is_negative)
    }
}

/// A dense range weighs as much as the unweighted numbers that it lists, for which it stands.
fn shares(parameter: &Parameter) -> Vec<(Option<Level>, u64)> {
    let (mut shares, mut of_range) = (Vec::new(), 0);
    for (choice, level) in parameter.choices.iter().zip(0..).filter(|(choice, _)| choice.value != Value::Null) {
        if parameter.dense_range().is_some() && choice.is_valid_number() && choice.weight == 1 {
            of_range += 1;
        } else {
            shares.push((Some(level), u64::from(choice.weight)));
        }
    }
    if parameter.dense_range().is_some() {
        shares.insert(0, (None, of_range.max(1)));
    }
    // A parameter whose weights are all 0 must still have a value.
    let least = u64::from(shares.iter().all(|share| share.1 == 0));
    let mut sum = 0;
    for (_, weight) in &mut shares {
        sum += least.max(*weight);
        *weight = sum;
    }
    shares
}
