//! The one expression type that every constraint syntax lowers into.

use std::fmt;

/// The position of a value in its variable's domain.
pub type Level = u16;

/// A typed constant.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No value: a parameter that does not apply, or arithmetic without a result.
    Null,
    /// A truth value.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A finite number with a fraction.
    Real(f64),
    /// Text, compared exactly.
    Text(String),
}

/// A test between two values. Numbers compare by size whatever their type.
///
/// Values of different kinds are unequal and have no order. `Null` equals only itself and has no order at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// An operation on numbers. Whole numbers divide towards zero; with a `Real` operand it is done in `f64`.
///
/// Overflow, division by zero and operands that are not numbers give `Null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// An expression over numbered variables. As a condition, only `Bool(true)` holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A constant.
    Const(Value),
    /// The value of a variable.
    Var(usize),
    /// Whether a variable is at one of these levels, which are in ascending order.
    Among(usize, Vec<Level>),
    /// Whether the operand does not hold.
    Not(Box<Expr>),
    /// Whether all operands hold.
    And(Vec<Expr>),
    /// Whether any operand holds.
    Or(Vec<Expr>),
    /// Whether both operands hold, or neither.
    Iff(Box<Expr>, Box<Expr>),
    /// A comparison of two values.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// A computed number.
    Compute(Arithmetic, Box<Expr>, Box<Expr>),
}

impl Expr {
    /// The condition that `consequence` holds wherever `self` does.
    pub fn implies(self, consequence: Expr) -> Expr {
        Expr::Or(vec![!self, consequence])
    }

    /// The variables that the expression mentions, ascending and distinct.
    pub fn variables(&self) -> Vec<usize> {
        let mut variables = Vec::new();
        self.collect_variables(&mut variables);
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    fn collect_variables(&self, variables: &mut Vec<usize>) {
        match self {
            Expr::Var(variable) | Expr::Among(variable, _) => variables.push(*variable),
            _ => self.operands().for_each(|operand| operand.collect_variables(variables)),
        }
    }

    /// The expressions directly below this one, in the order in which they are written.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (some, last): (&[Expr], _) = match self {
            Expr::Const(_) | Expr::Var(_) | Expr::Among(..) => (&[], None),
            Expr::Not(operand) => (&[], Some(&**operand)),
            Expr::And(operands) | Expr::Or(operands) => (operands, None),
            Expr::Iff(left, right) | Expr::Compare(_, left, right) | Expr::Compute(_, left, right) => {
                (std::slice::from_ref(left), Some(right))
            }
        };
        some.iter().chain(last)
    }

    /// Lets `change` rewrite the levels of each [`Expr::Among`], whose variable it is told.
    pub fn change_levels(&mut self, change: &impl Fn(usize, &mut Vec<Level>)) {
        match self {
            Expr::Const(_) | Expr::Var(_) => {}
            Expr::Among(variable, levels) => change(*variable, levels),
            Expr::Not(operand) => operand.change_levels(change),
            Expr::And(operands) | Expr::Or(operands) => operands.iter_mut().for_each(|own| own.change_levels(change)),
            Expr::Iff(left, right) | Expr::Compare(_, left, right) | Expr::Compute(_, left, right) => {
                left.change_levels(change);
                right.change_levels(change);
            }
        }
    }

    /// The conditions that must all hold for this one to hold: the operands of nested `And`s, or else itself.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match self {
            Expr::And(operands) => operands.iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self],
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null => out.pad("null"),
            Value::Bool(truth) => truth.fmt(out),
            Value::Int(number) => number.fmt(out),
            Value::Real(number) => number.fmt(out),
            Value::Text(text) => out.pad(text),
        }
    }
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Expr::Not(Box::new(self))
    }
}
