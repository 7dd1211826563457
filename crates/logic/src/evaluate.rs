//! What an expression means. Clauses and the solver are tested against this.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::{Arithmetic, Comparison, Expr, Level, Value};

/// Below this size whole numbers are exact in `f64`, and do not overflow.
pub(crate) const EXACT_BELOW: f64 = (1u64 << 53) as f64;

impl Expr {
    /// The value of the expression when each variable is at its level in `row`.
    pub fn evaluate(&self, domains: &[Vec<Value>], row: &[Level]) -> Value {
        self.value(domains, &|variable| row[variable]).into_owned()
    }

    /// Whether the condition holds when each variable is at its level in `row`.
    pub fn holds(&self, domains: &[Vec<Value>], row: &[Level]) -> bool {
        self.holds_at(domains, &|variable| row[variable])
    }

    /// The levels of `variable`, the only one that the condition mentions, at which it holds.
    pub(crate) fn levels_that_hold(&self, domains: &[Vec<Value>], variable: usize) -> Vec<Level> {
        (0..domains[variable].len() as Level).filter(|&level| self.holds_at(domains, &|_| level)).collect()
    }

    fn holds_at(&self, domains: &[Vec<Value>], level_of: &impl Fn(usize) -> Level) -> bool {
        let holds = |operand: &Expr| operand.holds_at(domains, level_of);
        match self {
            Expr::Const(_) | Expr::Var(_) => matches!(*self.value(domains, level_of), Value::Bool(true)),
            Expr::Among(variable, levels) => levels.binary_search(&level_of(*variable)).is_ok(),
            Expr::Not(operand) => !holds(operand),
            Expr::And(operands) => operands.iter().all(holds),
            Expr::Or(operands) => operands.iter().any(holds),
            Expr::Iff(left, right) => holds(left) == holds(right),
            Expr::Compare(test, left, right) => {
                test.holds(&left.value(domains, level_of), &right.value(domains, level_of))
            }
            Expr::Compute(..) => false,
        }
    }

    pub(crate) fn value<'a>(&'a self, domains: &'a [Vec<Value>], level_of: &impl Fn(usize) -> Level) -> Cow<'a, Value> {
        match self {
            Expr::Const(value) => Cow::Borrowed(value),
            Expr::Var(variable) => Cow::Borrowed(&domains[*variable][usize::from(level_of(*variable))]),
            Expr::Compute(operation, left, right) => {
                Cow::Owned(operation.apply(&left.value(domains, level_of), &right.value(domains, level_of)))
            }
            _ => Cow::Owned(Value::Bool(self.holds_at(domains, level_of))),
        }
    }
}

impl Comparison {
    /// Whether the test holds between two values.
    pub fn holds(self, left: &Value, right: &Value) -> bool {
        let order = left.order(right);
        let equal = order == Some(Ordering::Equal) || matches!((left, right), (Value::Null, Value::Null));
        match self {
            Comparison::Equal => equal,
            Comparison::NotEqual => !equal,
            Comparison::Less => order.is_some_and(Ordering::is_lt),
            Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
            Comparison::Greater => order.is_some_and(Ordering::is_gt),
            Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }
}

impl Arithmetic {
    /// The result of the operation.
    pub fn apply(self, left: &Value, right: &Value) -> Value {
        let result = match (left, right) {
            (Value::Int(left), Value::Int(right)) => self.on_whole(*left, *right).map(Value::Int),
            _ => left.real().zip(right.real()).and_then(|(left, right)| self.on_real(left, right)).map(Value::Real),
        };
        result.unwrap_or(Value::Null)
    }

    fn on_whole(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div(right),
            Arithmetic::Remainder => (right != 0).then(|| left.wrapping_rem(right)),
        }
    }

    fn on_real(self, left: f64, right: f64) -> Option<f64> {
        let result = match self {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => left % right,
        };
        result.is_finite().then_some(result)
    }
}

impl Value {
    /// The size of a number.
    pub fn real(&self) -> Option<f64> {
        match *self {
            Value::Int(number) => Some(number as f64),
            Value::Real(number) => Some(number),
            _ => None,
        }
    }

    /// How two values of one kind are ordered.
    pub fn order(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
            (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
            (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
            (Value::Real(left), Value::Real(right)) => left.partial_cmp(right),
            // A large whole number rounds on its way to `f64`, so a tie is settled in whole numbers.
            (Value::Int(left), Value::Real(right)) => {
                Some((*left as f64).partial_cmp(right)?.then_with(|| i128::from(*left).cmp(&(*right as i128))))
            }
            (Value::Real(_), Value::Int(_)) => other.order(self).map(Ordering::reverse),
            _ => None,
        }
    }
}
