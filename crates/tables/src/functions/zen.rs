//! The built-in functions of ZEN, the language of JDM. Its dates, times and durations are numbers of seconds.

use std::cmp::Ordering::{Greater, Less};

use bigdecimal::RoundingMode;

use super::Sort::{Any, Count, Numbers, Of, TextOrList, Whole};
use super::{
    BOOL, Builtin, LIST, MOMENT, NUMBER, TEXT, absolute, count, extreme, list, matches, mean, median, on_texts, round,
    sum,
};
use crate::value::{Kind, Number, Temporal, Value, number};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("abs", (1, 1), NUMBER, NUMBER, |a| absolute(&a[0])),
    Builtin("floor", (1, 1), NUMBER, Whole, |a| round(a, RoundingMode::Floor)),
    Builtin("ceil", (1, 1), NUMBER, Whole, |a| round(a, RoundingMode::Ceiling)),
    Builtin("round", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::HalfUp)),
    Builtin("trunc", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::Down)),
    Builtin("min", (1, 1), Numbers, NUMBER, |a| extreme(list(&a[0])?, Less)),
    Builtin("max", (1, 1), Numbers, NUMBER, |a| extreme(list(&a[0])?, Greater)),
    Builtin("sum", (1, 1), Numbers, NUMBER, |a| sum(list(&a[0])?)),
    Builtin("avg", (1, 1), Numbers, NUMBER, |a| mean(list(&a[0])?)),
    Builtin("median", (1, 1), Numbers, NUMBER, |a| median(list(&a[0])?)),
    Builtin("len", (1, 1), TextOrList, Count, |a| {
        count(a[0].text().map(str::len).or_else(|| Some(list(&a[0])?.len()))?)
    }),
    Builtin("contains", (2, 2), TextOrList, BOOL, |a| match list(&a[0]) {
        Some(items) => Some(items.contains(&a[1]).into()),
        None => on_texts(a, |text, part| text.contains(part)),
    }),
    Builtin("flatten", (1, 1), LIST, LIST, |a| {
        Some(Value::list(list(&a[0])?.iter().flat_map(|own| list(own).unwrap_or(std::slice::from_ref(own))).cloned()))
    }),
    Builtin("[]", (2, 2), LIST, Any, |a| match &a[1] {
        Value::Text(name) => a[0].get(name).cloned(),
        index => {
            let at = usize::try_from(index.whole()?).ok()?;
            a[0].text().map_or_else(|| list(&a[0])?.get(at).cloned(), |text| text.get(at..=at).map(Value::from))
        }
    }),
    Builtin("startsWith", (2, 2), TEXT, BOOL, |a| on_texts(a, |text, part| text.starts_with(part))),
    Builtin("endsWith", (2, 2), TEXT, BOOL, |a| on_texts(a, |text, part| text.ends_with(part))),
    Builtin("matches", (2, 2), TEXT, BOOL, matches),
    Builtin("upper", (1, 1), TEXT, TEXT, |a| Some(a[0].text()?.to_uppercase().into())),
    Builtin("lower", (1, 1), TEXT, TEXT, |a| Some(a[0].text()?.to_lowercase().into())),
    Builtin("trim", (1, 1), TEXT, TEXT, |a| Some(a[0].text()?.trim().into())),
    Builtin("split", (2, 2), TEXT, LIST, |a| Some(Value::list(a[0].text()?.split(a[1].text()?).map(Value::from)))),
    Builtin("string", (1, 1), Any, TEXT, |a| Some(a[0].plain().into())),
    Builtin("number", (1, 1), NUMBER, NUMBER, |a| match &a[0] {
        Value::Bool(truth) => Some(i64::from(*truth).into()),
        other => number::parse(other.plain().trim()).map(Value::Number),
    }),
    Builtin("date", (1, 1), MOMENT, Whole, |a| Some(Value::Number(moment(&a[0])?.position()))),
    Builtin("time", (1, 1), Of(Kind::Time), Count, |a| {
        Some(Value::Number(temporal(&a[0])?.converted(Kind::Time)?.position()))
    }),
    Builtin("duration", (1, 1), TEXT, Count, |a| seconds(a[0].text()?).map(Value::Number)),
    Builtin("year", (1, 1), MOMENT, Count, |a| moment(&a[0])?.property("year")),
    Builtin("monthOfYear", (1, 1), MOMENT, Count, |a| moment(&a[0])?.property("month")),
    Builtin("dayOfMonth", (1, 1), MOMENT, Count, |a| moment(&a[0])?.property("day")),
    Builtin("dayOfWeek", (1, 1), MOMENT, Count, |a| moment(&a[0])?.property("weekday")),
];

fn temporal(value: &Value) -> Option<Temporal> {
    match value {
        Value::Number(seconds) => Temporal::example(Kind::DateTime).at(seconds),
        _ => value.temporal().or_else(|| Temporal::parse(value.text()?)),
    }
}

fn moment(value: &Value) -> Option<Temporal> {
    temporal(value)?.converted(Kind::DateTime)
}

/// Reads `1h 30m`.
fn seconds(text: &str) -> Option<Number> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
    let term = |term: &str| {
        units.iter().find_map(|&(unit, worth)| Some(number::parse(term.strip_suffix(unit)?.trim())? * worth))
    };
    text.trim().split_inclusive(char::is_alphabetic).map(term).sum()
}
