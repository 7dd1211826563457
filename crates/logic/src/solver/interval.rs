//! Interval reasoning for comparisons that have no circuit: from one assignment to a whole box of like ones.
//!
//! Rounding keeps order, so `f64` operations on the corners of a box bound the results inside it exactly.

use std::collections::HashMap;

use itertools::Itertools;

use crate::evaluate::EXACT_BELOW;
use crate::{Arithmetic, Comparison, Expr, Level, Value};

/// What is known of a value.
#[derive(Clone)]
enum Bounds {
    Anything,
    /// A number from the first to the second.
    Between(f64, f64),
    /// This value, which is not a number or is too large a one.
    Exactly(Value),
}

impl Bounds {
    fn of(value: &Value) -> Bounds {
        small_number(value).map_or_else(|| Bounds::Exactly(value.clone()), |number| Bounds::Between(number, number))
    }
}

fn small_number(value: &Value) -> Option<f64> {
    value.real().filter(|number| number.abs() < EXACT_BELOW)
}

/// Values of which an assignment needs one for `comparison` to come out otherwise than in `row`.
///
/// `variables` are those of the comparison. The last of them are given the widest ranges.
pub(super) fn escapes(
    comparison: &Expr,
    domains: &[Vec<Value>],
    row: &[Level],
    variables: &[usize],
) -> Vec<(usize, Level)> {
    let value = |variable: usize| &domains[variable][usize::from(row[variable])];
    let mut ranges: HashMap<_, _> = variables.iter().map(|&variable| (variable, Bounds::of(value(variable)))).collect();
    let mut escapes = Vec::new();
    for &variable in variables.iter().rev() {
        let range = widest(&domains[variable], value(variable), |range| {
            ranges.insert(variable, range);
            matches!(bounds(comparison, &ranges), Bounds::Exactly(_))
        });
        let is_inside = |level: &Level| match range {
            Bounds::Anything => true,
            Bounds::Between(least, most) => {
                small_number(&domains[variable][usize::from(*level)]).is_some_and(|at| (least..=most).contains(&at))
            }
            Bounds::Exactly(_) => *level == row[variable],
        };
        let outside = (0..domains[variable].len() as Level).filter(|level| !is_inside(level));
        escapes.extend(outside.map(|level| (variable, level)));
        ranges.insert(variable, range);
    }
    escapes
}

/// Wide bounds around `value` that `is_decided` accepts, or else the value alone.
fn widest(domain: &[Value], value: &Value, mut is_decided: impl FnMut(Bounds) -> bool) -> Bounds {
    if is_decided(Bounds::Anything) {
        return Bounds::Anything;
    }
    let Some(number) = small_number(value).filter(|_| is_decided(Bounds::of(value))) else {
        return Bounds::Exactly(value.clone());
    };
    let numbers = domain.iter().filter_map(small_number).sorted_by(f64::total_cmp).collect_vec();
    let least = numbers[numbers.partition_point(|&at| at < number && !is_decided(Bounds::Between(at, number)))];
    let end = numbers.partition_point(|&at| at <= number || is_decided(Bounds::Between(least, at)));
    Bounds::Between(least, numbers[end - 1])
}

fn bounds(expr: &Expr, ranges: &HashMap<usize, Bounds>) -> Bounds {
    match expr {
        Expr::Const(value) => Bounds::of(value),
        Expr::Var(variable) => ranges[variable].clone(),
        Expr::Compute(operation, left, right) => compute(*operation, bounds(left, ranges), bounds(right, ranges)),
        Expr::Compare(test, left, right) => compare(*test, bounds(left, ranges), bounds(right, ranges))
            .map_or(Bounds::Anything, |truth| Bounds::Exactly(Value::Bool(truth))),
        _ => Bounds::Anything,
    }
}

fn compute(operation: Arithmetic, left: Bounds, right: Bounds) -> Bounds {
    if [&left, &right].iter().any(|operand| matches!(operand, Bounds::Exactly(value) if value.real().is_none())) {
        return Bounds::Exactly(Value::Null);
    }
    let (Bounds::Between(a, b), Bounds::Between(c, d)) = (left, right) else { return Bounds::Anything };
    let size = c.abs().max(d.abs());
    let corners = match operation {
        Arithmetic::Add => vec![a + c, b + d],
        Arithmetic::Subtract => vec![a - d, b - c],
        Arithmetic::Multiply => vec![a * c, a * d, b * c, b * d],
        _ if c == 0.0 && d == 0.0 => return Bounds::Exactly(Value::Null),
        _ if (c..=d).contains(&0.0) => return Bounds::Anything,
        // The operands may be whole numbers or not.
        Arithmetic::Divide => [a / c, a / d, b / c, b / d].into_iter().flat_map(|at| [at, at.trunc()]).collect(),
        Arithmetic::Remainder => vec![a.clamp(-size, 0.0), b.clamp(0.0, size)],
    };
    match corners.into_iter().minmax().into_option() {
        Some((least, most)) if -EXACT_BELOW < least && most < EXACT_BELOW => Bounds::Between(least, most),
        _ => Bounds::Anything,
    }
}

fn compare(test: Comparison, left: Bounds, right: Bounds) -> Option<bool> {
    let ends = |bounds| match bounds {
        Bounds::Anything => None,
        Bounds::Between(least, most) => Some([Value::Real(least), Value::Real(most)]),
        Bounds::Exactly(value) => Some([value.clone(), value]),
    };
    let ([left_least, left_most], [right_least, right_most]) = (ends(left)?, ends(right)?);
    let truth = test.holds(&left_least, &right_most);
    let is_ordering = !matches!(test, Comparison::Equal | Comparison::NotEqual);
    let is_same_throughout = left_least.order(&right_most) == left_most.order(&right_least);
    (is_same_throughout || is_ordering && truth == test.holds(&left_most, &right_least)).then_some(truth)
}
