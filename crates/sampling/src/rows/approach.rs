//! Moves the numbers of dense ranges into the region that the constraints allow, and about within it.

use fewest_logic::{Expr, Value};
use fewest_model::Range;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Drawn;
use super::trial::Trial;
use crate::sequence::Random;

/// How many times each number is moved before a search gives up.
const ROUNDS: usize = 6;

/// How often a search that is stuck starts afresh.
const RESTARTS: usize = 24;

/// The shortfall of a test that no number can change, so that any alternative which one can change is preferred.
const UNREACHABLE: f64 = 1e100;

/// Constraints, and the dense ranges that they mention.
pub(super) struct Region<'s> {
    pub conditions: Vec<&'s Expr>,
    pub ranges: Vec<(usize, &'s Range)>,
}

impl Region<'_> {
    pub fn holds(&self, trial: &Trial) -> bool {
        self.conditions.iter().all(|condition| trial.holds(condition))
    }

    /// Where mending one constraint would break another, the search is stuck; it then draws one number afresh
    /// and mends one constraint regardless.
    pub fn approach(&self, trial: &mut Trial, random: &mut Random) -> bool {
        for _ in 0..RESTARTS {
            if self.descend(trial, random) {
                return true;
            }
            if self.shortfall(trial) >= UNREACHABLE {
                break;
            }
            let broken: Vec<_> = self.conditions.iter().filter(|condition| !trial.holds(condition)).collect();
            let conditions = vec![*broken[random.random_range(0..broken.len() as u32) as usize]];
            if let Some(&(parameter, range)) = self.ranges.choose(random).filter(|own| is_movable(trial, own.0)) {
                trial.set(parameter, Drawn::Number(range.at(random.random())));
            }
            Region { conditions, ranges: self.ranges.clone() }.descend(trial, random);
        }
        self.holds(trial)
    }

    /// Korel's alternating variable search: one number at a time, in steps that shrink, towards a lesser shortfall.
    fn descend(&self, trial: &mut Trial, random: &mut Random) -> bool {
        let mut least = self.shortfall(trial);
        let first = random.random_range(0..self.ranges.len().max(1) as u32) as usize;
        let mut idle = 0;
        for &(parameter, range) in self.ranges.iter().cycle().skip(first).take(ROUNDS * self.ranges.len()) {
            if least == 0.0 || idle == self.ranges.len() {
                break;
            }
            let before = least;
            let mut step = (real(&range.most) / 2.0 - real(&range.least) / 2.0) * random.random::<f64>();
            let finest = step * f64::EPSILON * f64::EPSILON;
            while least > 0.0 && is_movable(trial, parameter) {
                let (kept, from) = (trial.get(parameter), trial.value(parameter).clone());
                let moves = [step, -step].map(|step| moved(range, &from, step));
                if step <= finest || moves.iter().all(|number| *number == from) {
                    break;
                }
                let improves = moves.into_iter().any(|number| {
                    trial.set(parameter, Drawn::Number(number));
                    let shortfall = self.shortfall(trial);
                    let improves = shortfall < least;
                    least = least.min(shortfall);
                    improves
                });
                if !improves {
                    trial.set(parameter, kept);
                }
                step *= if improves { 0.75 } else { 0.5 };
            }
            idle = if least < before { 0 } else { idle + 1 };
        }
        least == 0.0
    }

    /// Moves a valid test to a random valid one, so that repaired tests do not crowd at the region's edge.
    ///
    /// Each move is a slice sampler's (Neal, 2003): draw from a stretch, and shrink the stretch at each miss. Moves of
    /// two numbers at once follow constraints on their sum or difference.
    pub fn wander(&self, trial: &mut Trial, random: &mut Random) {
        for _ in 0..3 {
            for &one in &self.ranges {
                self.slide(trial, &[(one, 1.0)], random);
                let other = self.ranges[random.random_range(0..self.ranges.len() as u32) as usize];
                if other.0 != one.0 {
                    self.slide(trial, &[(one, 1.0), (other, if random.random() { 1.0 } else { -1.0 })], random);
                }
            }
        }
    }

    fn slide(&self, trial: &mut Trial, direction: &[((usize, &Range), f64)], random: &mut Random) {
        const MOST_MISSES: usize = 48;
        if !direction.iter().all(|((parameter, _), _)| is_movable(trial, *parameter)) {
            return;
        }
        let start: Vec<_> = direction.iter().map(|((at, _), _)| (trial.get(*at), trial.value(*at).clone())).collect();
        let (mut low, mut high) = (f64::MIN / 2.0, f64::MAX / 2.0);
        for (((_, range), sign), (_, from)) in direction.iter().zip(&start) {
            let [down, up] = [&range.least, &range.most].map(|bound| (real(bound) - real(from)) * sign);
            (low, high) = (low.max(down.min(up)), high.min(down.max(up)));
        }
        for _ in 0..MOST_MISSES {
            let step = low + (high - low) * random.random::<f64>();
            for (((parameter, range), sign), (_, from)) in direction.iter().zip(&start) {
                trial.set(*parameter, Drawn::Number(moved(range, from, step * sign)));
            }
            if self.holds(trial) {
                return;
            }
            *(if step < 0.0 { &mut low } else { &mut high }) = step;
        }
        direction.iter().zip(start).for_each(|(((parameter, _), _), (kept, _))| trial.set(*parameter, kept));
    }

    fn shortfall(&self, trial: &Trial) -> f64 {
        self.conditions.iter().map(|condition| shortfall(trial, condition, true)).sum()
    }
}

/// A negative value, or one that does not apply, is not on the range.
fn is_movable(trial: &Trial, parameter: usize) -> bool {
    let choices = &trial.space.parameters[parameter].choices;
    trial.listed_level(parameter).is_none_or(|level| choices[usize::from(level)].is_valid_number())
}

fn real(number: &Value) -> f64 {
    number.real().unwrap_or(0.0)
}

fn moved(range: &Range, from: &Value, step: f64) -> Value {
    match (from, &range.least, &range.most) {
        (Value::Int(from), Value::Int(least), Value::Int(most)) => {
            Value::Int(from.saturating_add(step.round() as i64).clamp(*least, *most))
        }
        _ => Value::Real((real(from) + step).clamp(real(&range.least), real(&range.most))),
    }
}

/// How far `condition` is from coming out as `wanted`; 0 just if it does.
fn shortfall(trial: &Trial, condition: &Expr, wanted: bool) -> f64 {
    match (condition, wanted) {
        (Expr::Not(operand), _) => shortfall(trial, operand, !wanted),
        (Expr::And(operands), true) | (Expr::Or(operands), false) => {
            operands.iter().map(|operand| shortfall(trial, operand, wanted)).sum()
        }
        (Expr::And(operands) | Expr::Or(operands), _) => {
            operands.iter().map(|operand| shortfall(trial, operand, wanted)).fold(UNREACHABLE, f64::min)
        }
        _ if trial.holds(condition) == wanted => 0.0,
        (Expr::Iff(left, right), _) => {
            let flipped = |side: &Expr| shortfall(trial, side, !trial.holds(side));
            flipped(left).min(flipped(right))
        }
        (Expr::Compare(_, left, right), _) => {
            let [left, right] = [left, right].map(|side| side.evaluate(&trial.domains, &trial.row).real());
            left.zip(right).map_or(UNREACHABLE, |(left, right)| (left - right).abs().max(f64::MIN_POSITIVE))
        }
        _ => UNREACHABLE,
    }
}
