//! A unique-cause suite that is put together from those of a formula's operands.

use itertools::Itertools;

use crate::evaluation::Bits;
use crate::{Formula, MOST_CONDITIONS};

/// The least suite for a formula in which no variable repeats; for any other, a start.
///
/// Each operand runs through its own suite while the others rest at a point that lets it decide. The suites of two
/// operands share the point at which both rest.
pub(crate) struct Construction {
    pub points: Vec<Bits>,
    /// One of the points at which the formula is false, and one at which it is true.
    pub examples: [Bits; 2],
}

impl Construction {
    pub fn of(formula: &Formula) -> Construction {
        let join = |operands: &[Formula], rest: bool| {
            let both = |one: Construction, other: Construction| {
                let (own, theirs) = (one.examples[usize::from(rest)], other.examples[usize::from(rest)]);
                let points = one.points.iter().map(|point| point | theirs);
                let points = points.chain(other.points.iter().map(|point| point | own)).unique();
                Construction {
                    points: points.take(4 * MOST_CONDITIONS).collect(),
                    examples: one.examples.map(|own| own | theirs),
                }
            };
            operands
                .iter()
                .map(Construction::of)
                .reduce(both)
                .unwrap_or_else(|| Construction::of(&Formula::Constant(rest)))
        };
        match formula {
            Formula::Constant(_) => Construction { points: vec![0], examples: [0; 2] },
            Formula::Condition(at) => Construction { points: vec![0, 1 << at], examples: [0, 1 << at] },
            Formula::Not(operand) => {
                let Construction { points, examples: [no, yes] } = Construction::of(operand);
                Construction { points, examples: [yes, no] }
            }
            Formula::And(operands) => join(operands, true),
            Formula::Or(operands) | Formula::Xor(operands) => join(operands, false),
        }
    }
}
