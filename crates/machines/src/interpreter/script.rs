//! JavaScript's conversions and operators, on concrete values.

use itertools::Itertools;

use super::places::is_same_object;
use crate::code::Binary;
use crate::value::{Name, Value};

/// Up to this size, every whole number is exact as a float.
pub(super) const EXACT: i128 = 1 << 53;

/// A number as JavaScript values hold it: whole while that is exact.
pub fn number(number: f64) -> Value {
    let is_whole = number.fract() == 0.0 && number.abs() <= EXACT as f64 && number.to_bits() != (-0.0_f64).to_bits();
    if is_whole { Value::Int(number as i128) } else { Value::real(if number.is_nan() { f64::NAN } else { number }) }
}

pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Undefined | Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Int(number) => *number != 0,
        Value::Real(number) => number.0 != 0.0 && !number.0.is_nan(),
        Value::Text(text) => !text.is_empty(),
        _ => true,
    }
}

pub fn to_number(value: &Value) -> f64 {
    match value {
        Value::Null => 0.0,
        Value::Bool(truth) => f64::from(*truth),
        Value::Int(number) => *number as f64,
        Value::Real(number) => number.0,
        Value::Text(_) | Value::List(_) => parse_number(to_text(value).trim()),
        _ => f64::NAN,
    }
}

/// The number that all of `text` spells, or NaN.
pub fn parse_number(text: &str) -> f64 {
    let radix = match text.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ if text.is_empty() => return 0.0,
        _ => {
            let digits = text.trim_start_matches(['+', '-']);
            let is_number = digits == "Infinity" || !digits.starts_with(char::is_alphabetic);
            return text.parse().ok().filter(|_| is_number).unwrap_or(f64::NAN);
        }
    };
    u128::from_str_radix(&text[2..], radix).map_or(f64::NAN, |number| number as f64)
}

pub fn to_text(value: &Value) -> Name {
    match value {
        Value::Text(text) => text.clone(),
        Value::Undefined => "undefined".into(),
        Value::Null => "null".into(),
        Value::Bool(truth) => truth.to_string().into(),
        Value::Int(number) => number.to_string().into(),
        Value::Real(number) => spell(number.0).into(),
        Value::List(items) => join(items, ",").into(),
        Value::Record(_) => "[object Object]".into(),
        Value::Symbolic(_) | Value::Unknown(_) => "?".into(),
    }
}

pub(super) fn join(items: &[Value], separator: &str) -> String {
    let text = |item: &Value| if matches!(item, Value::Undefined | Value::Null) { "".into() } else { to_text(item) };
    items.iter().map(text).join(separator)
}

fn spell(number: f64) -> String {
    match number.abs() {
        0.0 => "0".to_owned(),
        f64::INFINITY => if number < 0.0 { "-Infinity" } else { "Infinity" }.to_owned(),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        ..1e-6 => format!("{number:e}"),
        _ => number.to_string(),
    }
}

/// The items of a list, or the UTF-16 units of a text.
pub(super) fn length(value: &Value) -> usize {
    if let Value::Text(text) = value { text.encode_utf16().count() } else { value.parts().count() }
}

pub(super) fn from_units(units: &[u16]) -> Value {
    Value::text(String::from_utf16_lossy(units))
}

pub(super) fn to_int32(value: &Value) -> i32 {
    let number = to_number(value);
    if number.is_finite() { (number.trunc() % 4_294_967_296.0) as i64 as i32 } else { 0 }
}

fn is_object(value: &Value) -> bool {
    matches!(value, Value::List(_) | Value::Record(_))
}

pub(super) fn is_strictly_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Int(_) | Value::Real(_), Value::Int(_) | Value::Real(_)) => to_number(left) == to_number(right),
        _ if is_object(left) => is_same_object(left, right),
        _ => left == right,
    }
}

pub(super) fn operate(operator: Binary, left: &Value, right: &Value) -> Value {
    let is_text = |value: &Value| matches!(value, Value::Text(_)) || is_object(value);
    let is_nothing = |value: &Value| matches!(value, Value::Undefined | Value::Null);
    let numbers = || (to_number(left), to_number(right));
    let order = || match is_text(left) && is_text(right) {
        true => Some(to_text(left).encode_utf16().cmp(to_text(right).encode_utf16())),
        false => to_number(left).partial_cmp(&to_number(right)),
    };
    let bits = |operate: fn(i32, i32) -> i32| Value::Int(operate(to_int32(left), to_int32(right)).into());
    match operator {
        Binary::Add if is_text(left) || is_text(right) => Value::text([to_text(left), to_text(right)].concat()),
        Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide | Binary::Remainder => {
            number(super::operators::compute_real(operator, numbers()))
        }
        Binary::BitAnd => bits(|left, right| left & right),
        Binary::BitOr => bits(|left, right| left | right),
        Binary::BitXor => bits(|left, right| left ^ right),
        Binary::ShiftLeft => bits(|left, right| left.wrapping_shl(right as u32)),
        Binary::ShiftRight => bits(|left, right| left.wrapping_shr(right as u32)),
        Binary::Equal => Value::Bool(is_strictly_equal(left, right)),
        Binary::LooselyEqual => Value::Bool(match (is_nothing(left), is_nothing(right)) {
            (false, false) if is_object(left) && is_object(right) => is_same_object(left, right),
            (false, false) => order().is_some_and(|order| order.is_eq()),
            (left, right) => left && right,
        }),
        _ => Value::Bool(super::operators::is_ordered(operator, order())),
    }
}
