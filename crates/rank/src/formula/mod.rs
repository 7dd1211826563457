//! The arithmetic that a technique's functions are written in.
//!
//! Every operation gives a finite number for finite arguments, and the same one on every machine.

mod analysis;
mod parse;

use std::fmt;
use std::sync::Arc;

pub(crate) use analysis::{Bounds, Trend};
pub(crate) use parse::{Name, parse};

use crate::evidence::finite;

/// A formula over variables of type `V`: names when it has been read, and slots when it is bound to evidence.
#[derive(Clone, Debug)]
pub(crate) enum Formula<V = usize> {
    Number(f64),
    Variable(V),
    Unary(Unary, Box<Formula<V>>),
    Binary(Binary, Box<[Formula<V>; 2]>),
    If(Box<[Formula<V>; 3]>),
    Call(Function, Vec<Formula<V>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Abs,
    Sqrt,
    Log,
    Exp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Less,
    AtMost,
    Equal,
}

type Callable = dyn Fn(&[f64]) -> f64 + Send + Sync;

/// A function in Rust, of which the engine assumes only that equal arguments give equal results.
#[derive(Clone)]
pub(crate) struct Function(pub Arc<Callable>);

impl Function {
    pub fn call(&self, arguments: &[f64]) -> f64 {
        finite(self.0(arguments))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Function")
    }
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Unary::Negate => -x,
            Unary::Abs => x.abs(),
            Unary::Sqrt => x.max(0.0).sqrt(),
            Unary::Log if x <= 0.0 => 0.0,
            Unary::Log => libm::log(x),
            Unary::Exp => libm::exp(x).min(f64::MAX),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, x: f64, y: f64) -> f64 {
        let bounded = |value: f64| value.clamp(f64::MIN, f64::MAX);
        match self {
            Binary::Add => bounded(x + y),
            Binary::Subtract => bounded(x - y),
            Binary::Multiply => bounded(x * y),
            Binary::Divide if y == 0.0 => 0.0,
            Binary::Divide => bounded(x / y),
            Binary::Power if y == 2.0 => bounded(x * x),
            Binary::Power if x == 0.0 && y < 0.0 => 0.0,
            Binary::Power => finite(libm::pow(x, y)),
            Binary::Min => x.min(y),
            Binary::Max => x.max(y),
            Binary::Less => f64::from(x < y),
            Binary::AtMost => f64::from(x <= y),
            Binary::Equal => f64::from(x == y),
        }
    }
}

impl<V> Formula<V> {
    pub fn binary(operator: Binary, left: Formula<V>, right: Formula<V>) -> Formula<V> {
        Formula::Binary(operator, Box::new([left, right]))
    }

    fn parts(&self) -> &[Formula<V>] {
        match self {
            Formula::Number(_) | Formula::Variable(_) => &[],
            Formula::Unary(_, part) => std::slice::from_ref(part),
            Formula::Binary(_, parts) => &parts[..],
            Formula::If(parts) => &parts[..],
            Formula::Call(_, parts) => parts,
        }
    }

    /// Every mention of a variable, from left to right.
    pub fn variables(&self) -> Vec<&V> {
        match self {
            Formula::Variable(variable) => vec![variable],
            _ => self.parts().iter().flat_map(Formula::variables).collect(),
        }
    }

    /// The formula with another in the place of each variable.
    pub fn replace<W>(&self, by: &mut impl FnMut(&V) -> Formula<W>) -> Formula<W> {
        match self {
            Formula::Number(number) => Formula::Number(*number),
            Formula::Variable(variable) => by(variable),
            Formula::Unary(operator, part) => Formula::Unary(*operator, Box::new(part.replace(by))),
            Formula::Binary(operator, parts) => Formula::binary(*operator, parts[0].replace(by), parts[1].replace(by)),
            Formula::If(parts) => Formula::If(Box::new(parts.each_ref().map(|part| part.replace(by)))),
            Formula::Call(function, parts) => {
                Formula::Call(function.clone(), parts.iter().map(|part| part.replace(by)).collect())
            }
        }
    }

    pub fn number(&self) -> Option<f64> {
        if let Formula::Number(number) = self { Some(*number) } else { None }
    }
}

impl Formula {
    /// The value where each slot holds what `read` says.
    #[inline]
    pub fn value(&self, read: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Formula::Number(number) => *number,
            Formula::Variable(slot) => read(*slot),
            _ => self.compound_value(read),
        }
    }

    fn compound_value(&self, read: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Formula::Number(number) => *number,
            Formula::Variable(slot) => read(*slot),
            Formula::Unary(operator, part) => operator.apply(part.value(read)),
            Formula::Binary(operator, parts) => operator.apply(parts[0].value(read), parts[1].value(read)),
            Formula::If(parts) => parts[if parts[0].value(read) != 0.0 { 1 } else { 2 }].value(read),
            Formula::Call(function, parts) => {
                function.call(&parts.iter().map(|part| part.value(read)).collect::<Vec<_>>())
            }
        }
    }

    pub fn uses(&self, is_meant: impl Fn(usize) -> bool) -> bool {
        self.variables().into_iter().any(|&slot| is_meant(slot))
    }

    pub fn is_variable(&self, slot: usize) -> bool {
        matches!(self, Formula::Variable(own) if *own == slot)
    }
}
