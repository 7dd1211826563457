//! The operations that terms are made of: what each gives for values, and for ranges of values.

use super::real;
use super::scalar::{Scalar, Sort};
use crate::Arithmetic;
use crate::range::Range;

/// An operation on the two's complement bits of whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

/// A change of a number's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// To the nearest double.
    Double,
    /// From a double to the nearest single-precision number, held as a double.
    Single,
    /// Towards zero to an `i64`, or the nearest one; NaN gives 0.
    Whole,
}

/// An operation with its operands, which are positions of earlier nodes. The operands of one node are of one kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Constant(Scalar),
    Variable(u32, Sort),
    Not(u32),
    And(u32, u32),
    Choose(u32, u32, u32),
    Less(u32, u32),
    Equal(u32, u32),
    /// Multiples of whole numbers, by ascending operand, and a constant. Their sizes add up within `i128`.
    Sum(Box<[(i128, u32)]>, i128),
    Compute(Arithmetic, u32, u32),
    Bitwise(Bitwise, u32, u32),
    ShiftRight(u32, u32),
    /// The number's lowest bits, and whether they are read as signed.
    Wrap(u32, u32, bool),
    Convert(Conversion, u32),
}

impl Bitwise {
    fn apply(self, left: i128, right: i128) -> i128 {
        match self {
            Bitwise::And => left & right,
            Bitwise::Or => left | right,
            Bitwise::Xor => left ^ right,
        }
    }

    fn range(self, left: Range, right: Range) -> Range {
        if let Some((left, right)) = left.single().zip(right.single()) {
            return Range::only(self.apply(left, right));
        }
        let signed = Range::of_type(left.joined(right).width() as u32, true);
        let mask = [left, right].into_iter().filter(|range| range.least >= 0).map(|range| range.most).min();
        match mask {
            Some(most) if self == Bitwise::And => Range::new(0, most),
            _ if left.least >= 0 && right.least >= 0 => Range::new(0, signed.most),
            _ => signed,
        }
    }
}

impl Conversion {
    fn apply(self, value: Scalar) -> Scalar {
        match self {
            Conversion::Double => Scalar::Real(value.real()),
            Conversion::Single => Scalar::Real((value.real() as f32).into()),
            Conversion::Whole => Scalar::Int((value.real() as i64).into()),
        }
    }

    fn range(self, operand: Range) -> Range {
        let at = |place| if self == Conversion::Double { Scalar::Int(place) } else { Sort::Real.at(place) };
        if self == Conversion::Whole && operand.contains(real::NAN) {
            return Range::of_type(64, true);
        }
        Range::new(self.apply(at(operand.least)).place(), self.apply(at(operand.most)).place())
    }
}

fn wrapped(number: i128, bits: u32, signed: bool) -> i128 {
    if signed { number << (128 - bits) >> (128 - bits) } else { number & Range::of_type(bits, false).most }
}

/// The range of wrapped numbers, if wrapping moves all of `operand` by the same amount.
pub(super) fn wrapped_alike(operand: Range, bits: u32, signed: bool) -> Option<Range> {
    let moved = Range::new(wrapped(operand.least, bits, signed), wrapped(operand.most, bits, signed));
    (!moved.is_empty() && moved.most.abs_diff(moved.least) == operand.most.abs_diff(operand.least)).then_some(moved)
}

impl Node {
    /// Shows each operand to `visit`, which may replace it.
    pub fn map_operands(&self, mut visit: impl FnMut(u32) -> u32) -> Node {
        match *self {
            Node::Constant(_) | Node::Variable(..) => self.clone(),
            Node::Not(operand) => Node::Not(visit(operand)),
            Node::And(left, right) => Node::And(visit(left), visit(right)),
            Node::Choose(test, then, otherwise) => Node::Choose(visit(test), visit(then), visit(otherwise)),
            Node::Less(left, right) => Node::Less(visit(left), visit(right)),
            Node::Equal(left, right) => Node::Equal(visit(left), visit(right)),
            Node::Sum(ref parts, constant) => {
                Node::Sum(parts.iter().map(|&(factor, part)| (factor, visit(part))).collect(), constant)
            }
            Node::Compute(operation, left, right) => Node::Compute(operation, visit(left), visit(right)),
            Node::Bitwise(operation, left, right) => Node::Bitwise(operation, visit(left), visit(right)),
            Node::ShiftRight(operand, bits) => Node::ShiftRight(visit(operand), bits),
            Node::Wrap(operand, bits, signed) => Node::Wrap(visit(operand), bits, signed),
            Node::Convert(conversion, operand) => Node::Convert(conversion, visit(operand)),
        }
    }

    pub fn for_operands(&self, mut visit: impl FnMut(u32)) {
        match *self {
            Node::Constant(_) | Node::Variable(..) => {}
            Node::Not(one) | Node::ShiftRight(one, _) | Node::Wrap(one, ..) | Node::Convert(_, one) => visit(one),
            Node::And(left, right)
            | Node::Less(left, right)
            | Node::Equal(left, right)
            | Node::Compute(_, left, right)
            | Node::Bitwise(_, left, right) => [left, right].into_iter().for_each(visit),
            Node::Choose(test, then, otherwise) => [test, then, otherwise].into_iter().for_each(visit),
            Node::Sum(ref parts, _) => parts.iter().for_each(|part| visit(part.1)),
        }
    }

    /// What is divided, if it is a quotient or a remainder.
    pub fn dividend(&self) -> Option<u32> {
        if let Node::Compute(Arithmetic::Divide | Arithmetic::Remainder, left, _) = *self { Some(left) } else { None }
    }

    /// The meaning of the node: every answer of the prover is checked against this.
    pub fn value(&self, operand: impl Fn(u32) -> Scalar, variable: impl FnOnce(u32, Sort) -> Scalar) -> Scalar {
        let place = |at| operand(at).place();
        match *self {
            Node::Constant(value) => value,
            Node::Variable(index, sort) => variable(index, sort),
            Node::Not(at) => Scalar::Bool(place(at) == 0),
            Node::And(left, right) => Scalar::Bool(place(left) != 0 && place(right) != 0),
            Node::Choose(test, then, otherwise) => operand(if place(test) != 0 { then } else { otherwise }),
            Node::Less(left, right) => Scalar::Bool(match operand(left) {
                Scalar::Real(left) => left < operand(right).real(),
                left => left.place() < place(right),
            }),
            Node::Equal(left, right) => Scalar::Bool(match operand(left) {
                Scalar::Real(left) => left == operand(right).real(),
                left => left.place() == place(right),
            }),
            Node::Sum(ref parts, constant) => {
                Scalar::Int(parts.iter().fold(constant, |sum, &(factor, part)| sum + factor * place(part)))
            }
            Node::Compute(operation, left, right) => match (operand(left), place(right)) {
                (Scalar::Real(left), _) => Scalar::Real(real::apply(operation, left, operand(right).real())),
                (left, right) => Scalar::Int(match operation {
                    Arithmetic::Add => left.place() + right,
                    Arithmetic::Subtract => left.place() - right,
                    Arithmetic::Multiply => left.place() * right,
                    Arithmetic::Divide => left.place().checked_div(right).unwrap_or(0),
                    Arithmetic::Remainder => left.place().checked_rem(right).unwrap_or(0),
                }),
            },
            Node::Bitwise(operation, left, right) => Scalar::Int(operation.apply(place(left), place(right))),
            Node::ShiftRight(at, bits) => Scalar::Int(place(at) >> bits),
            Node::Wrap(at, bits, signed) => Scalar::Int(wrapped(place(at), bits, signed)),
            Node::Convert(conversion, at) => conversion.apply(operand(at)),
        }
    }

    /// Bounds on the node's place, given those of its operands; none if they do not fit.
    pub fn range(&self, operand: impl Fn(u32) -> Range, is_real: impl Fn(u32) -> bool) -> Option<Range> {
        let truth = |always: bool, never: bool| Range::new((always && !never).into(), (!never).into());
        let may_be_nan = |at| is_real(at) && operand(at).contains(real::NAN);
        Some(match *self {
            Node::Constant(value) => Range::only(value.place()),
            Node::Variable(_, sort) => sort.range(),
            Node::Not(at) => Range::new(1 - operand(at).most, 1 - operand(at).least),
            Node::And(left, right) => {
                Range::new(operand(left).least & operand(right).least, operand(left).most & operand(right).most)
            }
            Node::Choose(test, then, otherwise) => match operand(test).single() {
                Some(truth) => operand(if truth == 1 { then } else { otherwise }),
                None => operand(then).joined(operand(otherwise)),
            },
            Node::Less(left, right) if left == right => Range::only(0),
            Node::Equal(left, right) if left == right => truth(!may_be_nan(left), false),
            Node::Less(left, right) => {
                let always = operand(left).most < operand(right).least && !may_be_nan(right);
                truth(always, operand(left).least >= operand(right).most)
            }
            Node::Equal(left, right) => {
                let always = operand(left).joined(operand(right)).single().is_some() && !may_be_nan(right);
                truth(always, operand(left).common(operand(right)).is_empty())
            }
            Node::Sum(ref parts, constant) => {
                parts.iter().try_fold(Range::only(constant), |sum, &(factor, part)| {
                    sum.compute(Arithmetic::Add, scaled(operand(part), factor)?)
                })?
            }
            Node::Compute(Arithmetic::Multiply, left, right) if left == right && is_real(left) => {
                real::square(operand(left))
            }
            Node::Compute(operation, left, right) if is_real(left) => {
                real::compute(operation, operand(left), operand(right))
            }
            Node::Compute(Arithmetic::Multiply, left, right) if left == right => {
                operand(left).sizes()?.compute(Arithmetic::Multiply, operand(left).sizes()?)?
            }
            Node::Compute(operation, left, right) => operand(left).compute(operation, operand(right))?,
            Node::Bitwise(operation, left, right) => operation.range(operand(left), operand(right)),
            Node::ShiftRight(at, bits) => Range::new(operand(at).least >> bits, operand(at).most >> bits),
            Node::Wrap(at, bits, signed) => {
                wrapped_alike(operand(at), bits, signed).unwrap_or(Range::of_type(bits, signed))
            }
            Node::Convert(conversion, at) => conversion.range(operand(at)),
        })
    }
}

pub(super) fn scaled(range: Range, factor: i128) -> Option<Range> {
    if factor == 1 {
        return Some(range);
    }
    let (one, other) = (range.least.checked_mul(factor)?, range.most.checked_mul(factor)?);
    Some(Range::new(one.min(other), one.max(other)))
}
