//! Parameters that stand for a stretch of numbers.

use std::cmp::Ordering;

use fewest_logic::{Comparison, Value};

use crate::{Choice, Parameter};

/// The numbers between two bounds, which are both whole or both real.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    /// The lower bound.
    pub least: Value,
    /// The upper bound.
    pub most: Value,
    /// Whether equal ratios, not equal differences, count as equal distances.
    pub is_logarithmic: bool,
    /// Whether every number between the bounds is valid, though the parameter lists only a few.
    ///
    /// Constraints then compare the parameter's value, not its level, so that they hold for the others too.
    pub is_dense: bool,
}

impl Range {
    /// The range whose numbers are just these, in ascending order.
    pub(crate) fn of_listed(choices: &[Choice]) -> Option<Range> {
        let (least, most) = (choices.first()?.value.clone(), choices.last()?.value.clone());
        Some(Range { least, most, is_logarithmic: false, is_dense: false })
    }

    /// The number that lies this share of the way from the lower bound to the upper.
    ///
    /// Each whole number has a stretch of its own, so the bounds are no rarer than their neighbours.
    pub fn at(&self, share: f64) -> Value {
        let between = |least: f64, most: f64| match self.is_logarithmic {
            true => least * libm::exp(share * (libm::log(most) - libm::log(least))),
            false if (most - least).is_finite() => least + share * (most - least),
            false => least * (1.0 - share) + most * share,
        };
        match (&self.least, &self.most) {
            _ if share >= 1.0 => self.most.clone(),
            (&Value::Int(least), &Value::Int(most)) if self.is_logarithmic => {
                Value::Int((between(least as f64, most as f64 + 1.0) as i64).clamp(least, most))
            }
            (&Value::Int(least), &Value::Int(most)) => {
                let offset = (share * (most.abs_diff(least) as f64 + 1.0)) as u64;
                Value::Int(least.saturating_add_unsigned(offset).min(most))
            }
            (least, most) => Value::Real(between(size(least), size(most)).clamp(size(least), size(most))),
        }
    }

    /// As [`Range::at`], without the digits that only rounding errors would give a real number.
    pub fn round_number_at(&self, share: f64) -> Value {
        self.rounded_at(share, 11.0)
    }

    /// As [`Range::at`], to about a ten-thousandth of the range, or to four digits if it is logarithmic.
    pub fn short_number_at(&self, share: f64) -> Value {
        self.rounded_at(share, 3.0)
    }

    fn rounded_at(&self, share: f64, digits: f64) -> Value {
        let Value::Real(real) = self.at(share) else { return self.at(share) };
        let scale = if self.is_logarithmic { real } else { size(&self.most) / 2.0 - size(&self.least) / 2.0 };
        let decimals = (digits - libm::log10(scale).floor()).clamp(0.0, 320.0) as usize;
        let rounded = format!("{real:.decimals$}").parse().ok().filter(|_| share > 0.0 && share < 1.0);
        Value::Real(rounded.unwrap_or(real).clamp(size(&self.least), size(&self.most)) + 0.0)
    }

    /// `number` in the range's own type, if it is one of the range's numbers.
    pub fn admit(&self, number: &Value) -> Option<Value> {
        let is_within =
            Comparison::LessOrEqual.holds(&self.least, number) && Comparison::LessOrEqual.holds(number, &self.most);
        match (&self.least, number) {
            _ if !is_within => None,
            (Value::Int(_), &Value::Real(real)) => (real.fract() == 0.0).then_some(Value::Int(real as i64)),
            (Value::Real(_), _) => Some(Value::Real(size(number) + 0.0)),
            _ => Some(number.clone()),
        }
    }
}

impl Parameter {
    /// The range, if it has numbers that the parameter does not list.
    pub fn dense_range(&self) -> Option<&Range> {
        self.range.as_ref().filter(|range| range.is_dense)
    }

    /// The number that `written` spells, if the parameter's range allows it without listing it.
    pub fn unlisted_number(&self, written: &str) -> Option<Value> {
        self.dense_range()?.admit(&crate::read::number(written)?)
    }
}

impl Choice {
    /// A number that prints in the usual way.
    pub fn of_number(number: Value) -> Choice {
        let spelling = spelling(&number);
        Choice::new(number, spelling)
    }

    /// Whether this is a valid number, as the values of a range are.
    pub fn is_valid_number(&self) -> bool {
        !self.is_negative && matches!(self.value, Value::Int(_) | Value::Real(_))
    }
}

/// The shortest text that reads back as `number`, of the same type.
pub(crate) fn spelling(number: &Value) -> String {
    if let Value::Real(real) = number { format!("{real:?}") } else { number.to_string() }
}

pub(crate) fn size(number: &Value) -> f64 {
    number.real().unwrap_or(f64::NAN)
}

pub(crate) fn by_size(left: &Value, right: &Value) -> Ordering {
    left.order(right).unwrap_or(Ordering::Equal)
}
