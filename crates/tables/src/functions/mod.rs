//! Arithmetic, and the built-in functions of FEEL and ZEN. Whatever has no result gives `None`.

mod feel;
mod patterns;
mod zen;

use std::cmp::Ordering;

use bigdecimal::{RoundingMode, Zero};
use itertools::Itertools;

pub(crate) use self::patterns::pattern;
use crate::language::Dialect;
use crate::value::{Kind, Number, Value, number};

/// The longest text that an operation gives, in bytes, and the longest list. Doubling would soon take all memory.
const MOST_LENGTH: usize = 1 << 20;

/// The most values and bytes in all levels of a result. Lists share their items, so they can double in size at no cost.
const MOST_SIZE: usize = 4 * MOST_LENGTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// With the sign of the dividend.
    Remainder,
    Power,
}

impl Operator {
    pub fn apply(self, left: &Value, right: &Value) -> Option<Value> {
        use Value::{Number as N, Temporal as T};
        match (self, left, right) {
            (_, N(left), N(right)) => self.on_numbers(left, right).map(N),
            (Operator::Add, Value::Text(left), Value::Text(right)) => {
                (left.len() + right.len() <= MOST_LENGTH).then(|| format!("{left}{right}").into())
            }
            (Operator::Add, T(left), T(right)) => left.add(*right).map(T),
            (Operator::Subtract, T(left), T(right)) => left.subtract(*right).map(T),
            (Operator::Multiply, T(length), N(factor)) | (Operator::Multiply, N(factor), T(length)) => {
                length.scaled(factor).map(T)
            }
            (Operator::Divide, T(length), N(divisor)) => length.scaled(&number::divide(&1.into(), divisor)?).map(T),
            (Operator::Divide, T(left), T(right)) if left.kind() == right.kind() && left.kind() >= Kind::Seconds => {
                number::divide(&left.position(), &right.position()).map(N)
            }
            _ => None,
        }
    }

    fn on_numbers(self, left: &Number, right: &Number) -> Option<Number> {
        match self {
            Operator::Add => number::rounded(left + right),
            Operator::Subtract => number::rounded(left - right),
            Operator::Multiply => number::rounded(left * right),
            Operator::Divide => number::divide(left, right),
            Operator::Remainder => (!right.is_zero()).then(|| left % right),
            Operator::Power => number::power(left, right),
        }
    }
}

/// What a function takes or gives, as far as that tells the type of an input or which results can occur.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Any,
    Of(Kind),
    /// A whole number.
    Whole,
    /// A whole number that is not negative.
    Count,
    /// Numbers, one by one or in a list.
    Numbers,
    TextOrList,
}

const BOOL: Sort = Sort::Of(Kind::Bool);
const NUMBER: Sort = Sort::Of(Kind::Number);
const TEXT: Sort = Sort::Of(Kind::Text);
const LIST: Sort = Sort::Of(Kind::List);
const DATE: Sort = Sort::Of(Kind::Date);
const MOMENT: Sort = Sort::Of(Kind::DateTime);

/// A name, the fewest and most arguments, the sorts of the first argument and of the result, and the function itself.
struct Builtin(&'static str, (usize, usize), Sort, Sort, fn(&[Value]) -> Option<Value>);

const MANY: usize = usize::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Function(Dialect, usize);

impl Function {
    pub fn all(dialect: Dialect) -> impl Iterator<Item = Function> {
        (0..builtins(dialect).len()).map(move |at| Function(dialect, at))
    }

    /// A function that the readers themselves rely on.
    pub fn known(dialect: Dialect, name: &str) -> Function {
        Function::all(dialect).find(|own| own.name() == name).expect("the function is built in")
    }

    fn builtin(self) -> &'static Builtin {
        &builtins(self.0)[self.1]
    }

    pub fn name(self) -> &'static str {
        self.builtin().0
    }

    pub fn takes(self, count: usize) -> bool {
        (self.builtin().1.0..=self.builtin().1.1).contains(&count)
    }

    pub fn argument_sort(self) -> Sort {
        self.builtin().2
    }

    pub fn result_sort(self) -> Sort {
        self.builtin().3
    }

    pub fn result(self) -> Option<Kind> {
        match self.result_sort() {
            Sort::Of(kind) => Some(kind),
            Sort::Whole | Sort::Count => Some(Kind::Number),
            _ => None,
        }
    }

    pub fn apply(self, arguments: &[Value]) -> Option<Value> {
        (self.builtin().4)(arguments).filter(is_small)
    }
}

/// Whether an operation may give this value.
pub(crate) fn is_small(value: &Value) -> bool {
    fn room_after(room: usize, value: &Value) -> Option<usize> {
        let room = room.checked_sub(1 + value.text().map_or(0, str::len))?;
        value.items().iter().chain(value.fields().iter().map(|field| &field.1)).try_fold(room, room_after)
    }
    value.items().len().max(value.text().map_or(0, str::len)) <= MOST_LENGTH && room_after(MOST_SIZE, value).is_some()
}

fn builtins(dialect: Dialect) -> &'static [Builtin] {
    match dialect {
        Dialect::Feel => feel::BUILTINS,
        Dialect::Zen => zen::BUILTINS,
    }
}

/// The arguments of a function that takes either a list or its items.
fn spread(arguments: &[Value]) -> &[Value] {
    if let [Value::List(items)] = arguments { items } else { arguments }
}

fn list(value: &Value) -> Option<&[Value]> {
    (value.kind() == Kind::List).then(|| value.items())
}

pub(crate) fn sum(values: &[Value]) -> Option<Value> {
    values.iter().try_fold(0.into(), |sum, value| Operator::Add.apply(&sum, value))
}

/// The value that is in this order to all others.
pub(crate) fn extreme(values: &[Value], order: Ordering) -> Option<Value> {
    let better = |best, value| Some(if Value::order(value, best)? == order { value } else { best });
    values.iter().try_fold(values.first()?, better).cloned()
}

fn mean(values: &[Value]) -> Option<Value> {
    Operator::Divide.apply(&sum(values)?, &(values.len() as i64).into())
}

fn median(values: &[Value]) -> Option<Value> {
    let sorted = values.iter().cloned().sorted().collect_vec();
    sum(values).and_then(|_| mean(&sorted[values.len().checked_sub(1)? / 2..=values.len() / 2]))
}

/// The first argument rounded to as many decimals as the second says, or to none.
fn round(arguments: &[Value], mode: RoundingMode) -> Option<Value> {
    let decimals = arguments.get(1).map_or(Some(0), Value::whole).filter(|decimals| decimals.abs() <= 6000)?;
    number::rounded(arguments[0].number()?.with_scale_round(decimals, mode)).map(Value::Number)
}

fn absolute(value: &Value) -> Option<Value> {
    value.at(value.position()?.abs()).filter(|_| matches!(value.kind(), Kind::Number | Kind::Seconds | Kind::Months))
}

fn on_texts<T: Into<Value>>(arguments: &[Value], function: fn(&str, &str) -> T) -> Option<Value> {
    Some(function(arguments[0].text()?, arguments[1].text()?).into())
}

fn matches(arguments: &[Value]) -> Option<Value> {
    Some(pattern(&arguments[1], arguments.get(2))?.is_match(arguments[0].text()?).into())
}

fn count(count: usize) -> Option<Value> {
    Some((count as i64).into())
}
