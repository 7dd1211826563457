//! Values that are written as plain text.

use std::ops::RangeInclusive;

use fewest_logic::{Comparison, Expr, Level, Value};

use super::draft::{Draft, Step};
use crate::source::as_seen;
use crate::{Choice, Diagnostic, Parameter, Source, Span};

/// The number that `text` spells in decimal, if it is a finite one.
pub(crate) fn number(text: &str) -> Option<Value> {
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

/// The truth value that `text` spells, in any case.
pub(super) fn truth(text: &str) -> Option<Value> {
    [("true", true), ("false", false)]
        .into_iter()
        .find(|(own, _)| own.eq_ignore_ascii_case(text))
        .map(|own| Value::Bool(own.1))
}

/// A value that is the text it prints as.
pub(super) fn text_choice(text: &str) -> Choice {
    Choice::new(Value::Text(text.to_owned()), text)
}

/// The values of a range that is written at `span`.
pub(super) fn integers(draft: &Draft, range: RangeInclusive<i64>, step: i64, span: Span) -> Step<Vec<Choice>> {
    if range.is_empty() || step < 1 {
        return Err(draft.source.error(span, "a range must go up, in steps of 1 or more"));
    }
    draft.check_size(u128::from(range.end().abs_diff(*range.start())) / step as u128 + 1, span)?;
    Ok(range.step_by(step as usize).map(integer_choice).collect())
}

/// Makes text values numbers, or truth values, if all of them are.
pub(super) fn infer_type(choices: &mut [Choice]) {
    if !retype(choices, faithful_number) {
        retype(choices, truth);
    }
}

/// The levels that `written` stands for: those spelt so, or failing that those with the same number, truth or look.
pub(super) fn levels_meaning(choices: &[Choice], written: &str) -> Vec<Level> {
    let is_spelt_so = |choice: &Choice| {
        choice.spellings.iter().any(|own| own == written) || matches!(&choice.value, Value::Text(own) if own == written)
    };
    let spelt_so = levels_where(choices, is_spelt_so);
    let typed = |text: &str| number(text).or_else(|| truth(text));
    if !spelt_so.is_empty() {
        return spelt_so;
    }
    let Some(meant) = typed(written) else {
        let seen = as_seen(written);
        return levels_where(choices, |choice| matches!(&choice.value, Value::Text(own) if as_seen(own) == seen));
    };
    levels_where(choices, |choice| match &choice.value {
        Value::Text(text) => typed(text).is_some_and(|own| Comparison::Equal.holds(&own, &meant)),
        own => Comparison::Equal.holds(own, &meant),
    })
}

/// A whole number that prints in the usual way.
pub(super) fn integer_choice(number: i64) -> Choice {
    Choice::new(Value::Int(number), number.to_string())
}

/// Gives text values the type that `convert` finds, provided that it finds one for all the valid ones.
pub(super) fn retype(choices: &mut [Choice], convert: impl Fn(&str) -> Option<Value>) -> bool {
    let converted = |choice: &Choice| {
        let value = if let Value::Text(text) = &choice.value { convert(text) } else { None };
        value.or_else(|| choice.is_negative.then(|| choice.value.clone()))
    };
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
