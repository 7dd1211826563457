//! The one expression type that every constraint syntax lowers into.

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
/// Values of different kinds are unequal and have no order, and `Null` equals only itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// An operation on numbers. Whole numbers divide towards zero.
///
/// Overflow, division by zero and operands that are not numbers give `Null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Expr::Not(Box::new(self))
    }
}
