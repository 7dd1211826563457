//! How a decision's outcome follows from its conditions.

use std::fmt;

use fewest_logic::{Expr, Value};
use itertools::Itertools;

use crate::evaluation::{Bits, first};
use crate::{Evaluation, MOST_CONDITIONS};

/// A Boolean formula over numbered conditions. It prints, and parses, as `c0 & (c1 | ~c2)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// True or false.
    Constant(bool),
    /// A condition, which may occur several times.
    Condition(usize),
    /// The opposite.
    Not(Box<Formula>),
    /// Whether all operands hold.
    And(Vec<Formula>),
    /// Whether any operand holds.
    Or(Vec<Formula>),
    /// Whether an odd number of operands hold.
    Xor(Vec<Formula>),
}

/// Three-valued truth in many lanes at once. A lane in neither set is unknown.
#[derive(Clone, Copy)]
struct Lanes {
    yes: Bits,
    no: Bits,
}

impl Lanes {
    fn all(value: Option<bool>) -> Lanes {
        let filled = |wanted| if value == Some(wanted) { Bits::MAX } else { 0 };
        Lanes { yes: filled(true), no: filled(false) }
    }
}

impl Formula {
    /// The outcome, if the evaluated conditions settle it.
    pub fn outcome(&self, evaluation: Evaluation) -> Option<bool> {
        let Lanes { yes, no } = self.lanes(&|condition| Lanes::all(evaluation.get(condition)));
        (yes != no).then_some(yes != 0)
    }

    /// The evaluated conditions that no other masks: had one of them been otherwise, the outcome might have been too.
    ///
    /// Lane i holds the evaluation with condition i flipped, so one pass answers for all conditions.
    pub(crate) fn unmasked(&self, evaluation: Evaluation, outcome: bool) -> Bits {
        let flipped = self.lanes(&|condition| {
            let (own, flip) = (Lanes::all(evaluation.get(condition)), evaluation.known & 1 << condition);
            Lanes { yes: own.yes ^ flip, no: own.no ^ flip }
        });
        evaluation.known & !if outcome { flipped.yes } else { flipped.no }
    }

    /// The conditions whose flip changes the outcome, where all `count` are evaluated.
    pub(crate) fn deciding(&self, truths: Bits, count: usize) -> Bits {
        let flipped = self.flipped(truths);
        let outcome = match count {
            MOST_CONDITIONS => self.outcome(Evaluation::whole(truths, count)) == Some(true),
            _ => flipped >> count & 1 == 1,
        };
        first(count) & if outcome { !flipped } else { flipped }
    }

    /// Bit i is the outcome with condition i flipped. With nothing unknown, that is half the work of [`Formula::lanes`].
    fn flipped(&self, truths: Bits) -> Bits {
        let lanes = |operand: &Formula| match operand {
            Formula::Condition(at) => (truths >> at & 1).wrapping_neg() ^ 1 << at,
            _ => operand.flipped(truths),
        };
        match self {
            Formula::Constant(truth) => Bits::from(*truth).wrapping_neg(),
            Formula::Condition(_) => lanes(self),
            Formula::Not(operand) => !lanes(operand),
            Formula::And(operands) => operands.iter().fold(Bits::MAX, |all, own| all & lanes(own)),
            Formula::Or(operands) => operands.iter().fold(0, |any, own| any | lanes(own)),
            Formula::Xor(operands) => operands.iter().fold(0, |odd, own| odd ^ lanes(own)),
        }
    }

    fn lanes(&self, leaf: &impl Fn(usize) -> Lanes) -> Lanes {
        let fold = |operands: &[Formula], start: bool, join: fn(Lanes, Lanes) -> Lanes| {
            operands.iter().fold(Lanes::all(Some(start)), |sum, operand| join(sum, operand.lanes(leaf)))
        };
        match self {
            Formula::Constant(truth) => Lanes::all(Some(*truth)),
            Formula::Condition(condition) => leaf(*condition),
            Formula::Not(operand) => {
                let Lanes { yes, no } = operand.lanes(leaf);
                Lanes { yes: no, no: yes }
            }
            Formula::And(operands) => fold(operands, true, |a, b| Lanes { yes: a.yes & b.yes, no: a.no | b.no }),
            Formula::Or(operands) => fold(operands, false, |a, b| Lanes { yes: a.yes | b.yes, no: a.no & b.no }),
            Formula::Xor(operands) => fold(operands, false, |a, b| Lanes {
                yes: a.yes & b.no | a.no & b.yes,
                no: a.yes & b.yes | a.no & b.no,
            }),
        }
    }

    /// The formula for the solver, with one condition held at a value. A variable is true at level 1.
    pub(crate) fn expr(&self, held: (usize, bool)) -> Expr {
        let all = |operands: &[Formula]| operands.iter().map(|operand| operand.expr(held)).collect_vec();
        match self {
            Formula::Constant(truth) => Expr::Const(Value::Bool(*truth)),
            Formula::Condition(condition) if *condition == held.0 => Expr::Const(Value::Bool(held.1)),
            Formula::Condition(condition) => Expr::Among(*condition, vec![1]),
            Formula::Not(operand) => !operand.expr(held),
            Formula::And(operands) => Expr::And(all(operands)),
            Formula::Or(operands) => Expr::Or(all(operands)),
            Formula::Xor(operands) => {
                let differ = |a, b| !Expr::Iff(Box::new(a), Box::new(b));
                all(operands).into_iter().tree_reduce(differ).unwrap_or(Expr::Const(Value::Bool(false)))
            }
        }
    }

    /// One more than the greatest number of a condition.
    pub(crate) fn width(&self) -> usize {
        match self {
            Formula::Constant(_) => 0,
            Formula::Condition(condition) => condition + 1,
            Formula::Not(operand) => operand.width(),
            Formula::And(all) | Formula::Or(all) | Formula::Xor(all) => {
                all.iter().map(Formula::width).max().unwrap_or(0)
            }
        }
    }

    pub(crate) fn operands(&self) -> &[Formula] {
        match self {
            Formula::Constant(_) | Formula::Condition(_) => &[],
            Formula::Not(operand) => std::slice::from_ref(operand),
            Formula::And(all) | Formula::Or(all) | Formula::Xor(all) => all,
        }
    }

    /// Whether `holds` does for all parts without operands.
    pub(crate) fn all_leaves(&self, holds: &mut impl FnMut(&Formula) -> bool) -> bool {
        match self.operands() {
            [] => holds(self),
            operands => operands.iter().all(|own| own.all_leaves(holds)),
        }
    }

    fn as_operand(&self) -> String {
        match self {
            Formula::And(_) | Formula::Or(_) | Formula::Xor(_) => format!("({self})"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (operands, sign) = match self {
            Formula::Constant(truth) => return truth.fmt(out),
            Formula::Condition(condition) => return write!(out, "c{condition}"),
            Formula::Not(operand) => return write!(out, "~{}", operand.as_operand()),
            Formula::And(operands) => (operands, " & "),
            Formula::Or(operands) => (operands, " | "),
            Formula::Xor(operands) => (operands, " ^ "),
        };
        match operands.is_empty() {
            true => matches!(self, Formula::And(_)).fmt(out),
            false => operands.iter().map(Formula::as_operand).format(sign).fmt(out),
        }
    }
}

impl std::str::FromStr for Formula {
    type Err = String;

    fn from_str(text: &str) -> Result<Formula, String> {
        let number = |name: &str| {
            let number = name.strip_prefix('c').and_then(|digits| digits.parse().ok());
            number.filter(|&number| number < MOST_CONDITIONS).ok_or_else(|| format!("`{name}` is no condition"))
        };
        crate::parse::formula(text, number).map_err(|mistake| mistake.message)
    }
}

impl serde::Serialize for Formula {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Formula {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Formula, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
