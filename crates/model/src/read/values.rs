//! Values that are written as plain text.

use std::cmp::Ordering;

use fewest_logic::{Comparison, Expr, Level, Value};

use crate::{Choice, Diagnostic, Parameter, Source, Span};

/// The number that `text` spells in decimal, if it is a finite one.
pub(super) fn number(text: &str) -> Option<Value> {
    let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real);
    text.parse().map(Value::Int).ok().or_else(real)
}

/// The number that `text` spells, if it prints that way again: not `007` or `1.10`.
pub(super) fn faithful_number(text: &str) -> Option<Value> {
    number(text).filter(|number| match number {
        Value::Int(whole) => whole.to_string() == text,
        Value::Real(real) => format!("{real:?}") == text,
        _ => false,
    })
}

/// A whole number that prints in the usual way.
pub(super) fn integer_choice(number: i64) -> Choice {
    Choice::new(Value::Int(number), number.to_string())
}

/// Gives text values the type that `convert` finds, provided that it finds one for all of them.
pub(super) fn retype(choices: &mut [Choice], convert: impl Fn(&str) -> Option<Value>) -> bool {
    let converted = |choice: &Choice| if let Value::Text(text) = &choice.value { convert(text) } else { None };
    let Some(values) = choices.iter().map(converted).collect::<Option<Vec<Value>>>() else { return false };
    choices.iter_mut().zip(values).for_each(|(choice, value)| choice.value = value);
    true
}

/// The levels of the items that pass `test`.
pub(super) fn levels_where<T>(items: &[T], mut test: impl FnMut(&T) -> bool) -> Vec<Level> {
    items.iter().enumerate().filter(|(_, item)| test(item)).map(|(level, _)| level as Level).collect()
}

/// A parameter whose values are the numbers from 0 up to, but without, `count`.
pub(super) fn counting(name: String, count: usize) -> Parameter {
    Parameter::new(name, (0..count as i64).map(integer_choice).collect())
}

/// Joins operands with `And` or `Or`, unless there is only one.
pub(super) fn joined(mut operands: Vec<Expr>, join: fn(Vec<Expr>) -> Expr) -> Expr {
    if operands.len() == 1 { operands.swap_remove(0) } else { join(operands) }
}

/// Whether two values that stand in this order pass the comparison. Values without an order are only unequal.
pub(super) fn passes(comparison: Comparison, order: Option<Ordering>) -> bool {
    match comparison {
        Comparison::Equal => order.is_some_and(Ordering::is_eq),
        Comparison::NotEqual => order.is_none_or(Ordering::is_ne),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}

impl Parameter {
    /// The error for a value, `written` at `span`, that this parameter does not have.
    pub fn unknown_value(&self, source: &Source, written: &str, span: Span) -> Diagnostic {
        let names = self.choices.iter().map(|choice| match &choice.value {
            Value::Text(text) => text.as_str(),
            _ => &choice.spellings[0],
        });
        source.error(span, format!("`{}` has no value `{written}`", self.name)).with_nearest(written, names)
    }
}
