//! A formula with single conditions in place of its parts in which no variable repeats.
//!
//! A unique-cause suite for the outline gives one for the formula that is just as far above its lower bound: where a
//! part decides, it runs through its own least suite, which shares two points with the rest.

use itertools::Itertools;

use crate::construction::Construction;
use crate::evaluation::{Bits, each, first};
use crate::{Formula, IndexSet};

pub(crate) struct Outline {
    pub formula: Formula,
    /// For each of its conditions, the suite of the part that it stands for.
    pub parts: Vec<Construction>,
}

impl Outline {
    /// Each part is halved `halvings` times. A finer outline has more ways to a least suite, but takes longer to search.
    pub fn of(formula: &Formula, halvings: u32) -> Outline {
        let (mut seen, mut repeated): (Bits, Bits) = (0, 0);
        formula.all_leaves(&mut |leaf| {
            if let Formula::Condition(at) = leaf {
                (repeated, seen) = (repeated | seen & 1 << at, seen | 1 << at);
            }
            true
        });
        let mut parts = IndexSet::default();
        let formula = Sketch { repeated, halvings, parts: &mut parts }.whole(formula);
        Outline { formula, parts: parts.iter().map(Construction::of).collect() }
    }

    /// The formula's suite, from a point of the outline for each part at which that decides.
    pub fn expand(&self, edges: &[(usize, Bits)]) -> IndexSet<Bits> {
        let points = edges.iter().flat_map(|&(part, point)| {
            let others = each(first(self.parts.len()) & !(1 << part));
            let rest = others.fold(0, |all, own| all | self.parts[own].examples[(point >> own & 1) as usize]);
            self.parts[part].points.iter().map(move |own| own | rest)
        });
        points.collect()
    }
}

struct Sketch<'p> {
    repeated: Bits,
    halvings: u32,
    parts: &'p mut IndexSet<Formula>,
}

impl Sketch<'_> {
    fn whole(&mut self, formula: &Formula) -> Formula {
        let repeated = self.repeated;
        let is_part = |own: &Formula| {
            own.all_leaves(&mut |leaf| matches!(leaf, Formula::Condition(at) if repeated >> at & 1 == 0))
        };
        match formula {
            Formula::Constant(_) => formula.clone(),
            Formula::Condition(_) => self.part(formula, 0),
            Formula::Not(operand) => Formula::Not(Box::new(self.whole(operand))),
            _ => {
                let (free, bound): (Vec<_>, Vec<_>) = flattened(formula).into_iter().partition(|own| is_part(own));
                let mut operands = bound.into_iter().map(|own| self.whole(own)).collect_vec();
                operands.extend((!free.is_empty()).then(|| self.part(&joined(formula, &free), self.halvings)));
                joined(formula, &operands.iter().collect_vec())
            }
        }
    }

    fn part(&mut self, formula: &Formula, halvings: u32) -> Formula {
        match formula {
            Formula::Not(operand) => Formula::Not(Box::new(self.part(operand, halvings))),
            _ if halvings > 0 && formula.operands().len() > 1 => {
                let operands = flattened(formula);
                let halves = operands.chunks(operands.len().div_ceil(2));
                let halves = halves.map(|half| self.part(&joined(formula, half), halvings - 1)).collect_vec();
                joined(formula, &halves.iter().collect_vec())
            }
            _ => Formula::Condition(self.parts.insert_full(formula.clone()).0),
        }
    }
}

/// The operands of a chain of one operator, however it is bracketed.
fn flattened(chain: &Formula) -> Vec<&Formula> {
    let is_link = |own: &Formula| std::mem::discriminant(own) == std::mem::discriminant(chain);
    chain.operands().iter().flat_map(|own| if is_link(own) { flattened(own) } else { vec![own] }).collect()
}

/// `operands` under the operator of `chain`.
fn joined(chain: &Formula, operands: &[&Formula]) -> Formula {
    let all = || operands.iter().copied().cloned().collect();
    match (operands, chain) {
        ([only], _) => (*only).clone(),
        (_, Formula::And(_)) => Formula::And(all()),
        (_, Formula::Or(_)) => Formula::Or(all()),
        _ => Formula::Xor(all()),
    }
}
