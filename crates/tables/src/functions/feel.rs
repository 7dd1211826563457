//! The built-in functions of FEEL.

use std::cmp::Ordering::{Greater, Less};

use bigdecimal::{RoundingMode, ToPrimitive};
use itertools::Itertools;

use super::Sort::{Any, Count, Numbers, Of, Whole};
use super::patterns::replace;
use super::{
    BOOL, Builtin, DATE, LIST, MANY, MOMENT, NUMBER, Operator, TEXT, absolute, count, extreme, list, matches, mean,
    median, on_texts, pattern, round, spread, sum,
};
use crate::evaluate::apply;
use crate::graph::Op;
use crate::value::{Kind, Temporal, Value, number};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("abs", (1, 1), NUMBER, Any, |a| absolute(&a[0])),
    Builtin("floor", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::Floor)),
    Builtin("ceiling", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::Ceiling)),
    Builtin("decimal", (2, 2), NUMBER, NUMBER, |a| round(a, RoundingMode::HalfEven)),
    Builtin("round up", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::Up)),
    Builtin("round down", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::Down)),
    Builtin("round half up", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::HalfUp)),
    Builtin("round half down", (1, 2), NUMBER, Whole, |a| round(a, RoundingMode::HalfDown)),
    Builtin("modulo", (2, 2), NUMBER, NUMBER, |a| number::modulo(a[0].number()?, a[1].number()?).map(Value::Number)),
    Builtin("sqrt", (1, 1), NUMBER, NUMBER, |a| number::rounded(a[0].number()?.sqrt()?).map(Value::Number)),
    Builtin("exp", (1, 1), NUMBER, NUMBER, |a| number::of_real(libm::exp(a[0].number()?.to_f64()?)).map(Value::Number)),
    Builtin("log", (1, 1), NUMBER, NUMBER, |a| number::of_real(libm::log(a[0].number()?.to_f64()?)).map(Value::Number)),
    Builtin("odd", (1, 1), NUMBER, BOOL, |a| Some((a[0].whole()? % 2 != 0).into())),
    Builtin("even", (1, 1), NUMBER, BOOL, |a| Some((a[0].whole()? % 2 == 0).into())),
    Builtin("min", (1, MANY), Numbers, Any, |a| extreme(spread(a), Less)),
    Builtin("max", (1, MANY), Numbers, Any, |a| extreme(spread(a), Greater)),
    Builtin("sum", (1, MANY), Numbers, NUMBER, |a| sum(spread(a)).filter(|_| !spread(a).is_empty())),
    Builtin("mean", (1, MANY), Numbers, NUMBER, |a| mean(spread(a))),
    Builtin("median", (1, MANY), Numbers, NUMBER, |a| median(spread(a))),
    Builtin("product", (1, MANY), Numbers, NUMBER, |a| product(spread(a))),
    Builtin("count", (1, 1), LIST, Count, |a| count(list(&a[0])?.len())),
    Builtin("all", (1, MANY), Any, BOOL, |a| Some(apply(&Op::And, spread(a)))),
    Builtin("any", (1, MANY), Any, BOOL, |a| Some(apply(&Op::Or, spread(a)))),
    Builtin("list contains", (2, 2), LIST, BOOL, |a| Some(list(&a[0])?.iter().any(|own| own.equals(&a[1])).into())),
    Builtin("append", (2, MANY), LIST, LIST, |a| Some(Value::list(list(&a[0])?.iter().chain(&a[1..]).cloned()))),
    Builtin("concatenate", (1, MANY), LIST, LIST, |a| Some(Value::list(joined(a)?))),
    Builtin("union", (1, MANY), LIST, LIST, |a| Some(Value::list(joined(a)?.into_iter().unique()))),
    Builtin("distinct values", (1, 1), LIST, LIST, |a| Some(Value::list(list(&a[0])?.iter().unique().cloned()))),
    Builtin("flatten", (1, 1), LIST, LIST, |a| Some(Value::list(flatten(list(&a[0])?)))),
    Builtin("reverse", (1, 1), LIST, LIST, |a| Some(Value::list(list(&a[0])?.iter().rev().cloned()))),
    Builtin("sublist", (2, 3), LIST, LIST, |a| Some(Value::list(part(list(&a[0])?, a)?.iter().cloned()))),
    Builtin("index of", (2, 2), LIST, LIST, |a| {
        Some(Value::list(list(&a[0])?.iter().positions(|own| own.equals(&a[1])).filter_map(|at| count(at + 1))))
    }),
    Builtin("[]", (2, 2), LIST, Any, |a| part(spread(&a[..1]), a)?.first().cloned()),
    Builtin("string", (1, 1), Any, TEXT, |a| (a[0] != Value::Null).then(|| a[0].plain().into())),
    Builtin("number", (1, 3), TEXT, NUMBER, parse_number),
    Builtin("string length", (1, 1), TEXT, Count, |a| count(a[0].text()?.chars().count())),
    Builtin("upper case", (1, 1), TEXT, TEXT, |a| Some(a[0].text()?.to_uppercase().into())),
    Builtin("lower case", (1, 1), TEXT, TEXT, |a| Some(a[0].text()?.to_lowercase().into())),
    Builtin("substring", (2, 3), TEXT, TEXT, |a| {
        Some(String::from_iter(part(&a[0].text()?.chars().collect_vec(), a)?).into())
    }),
    Builtin("substring before", (2, 2), TEXT, TEXT, |a| {
        on_texts(a, |t, at| t.split_once(at).unwrap_or_default().0.to_owned())
    }),
    Builtin("substring after", (2, 2), TEXT, TEXT, |a| {
        on_texts(a, |t, at| t.split_once(at).unwrap_or_default().1.to_owned())
    }),
    Builtin("contains", (2, 2), TEXT, BOOL, |a| on_texts(a, |text, part| text.contains(part))),
    Builtin("starts with", (2, 2), TEXT, BOOL, |a| on_texts(a, |text, part| text.starts_with(part))),
    Builtin("ends with", (2, 2), TEXT, BOOL, |a| on_texts(a, |text, part| text.ends_with(part))),
    Builtin("matches", (2, 3), TEXT, BOOL, matches),
    Builtin("replace", (3, 4), TEXT, TEXT, replace),
    Builtin("split", (2, 2), TEXT, LIST, |a| {
        Some(Value::list(pattern(&a[1], None)?.split(a[0].text()?).map(Value::from)))
    }),
    Builtin("string join", (1, 2), LIST, TEXT, |a| {
        let (texts, between) = (list(&a[0])?, a.get(1).and_then(Value::text).unwrap_or_default());
        let is_short = texts.len().saturating_sub(1).saturating_mul(between.len()) <= super::MOST_LENGTH;
        is_short.then(|| texts.iter().filter_map(Value::text).join(between).into())
    }),
    // What DMN does by itself where a list of one meets a type that is no list, and the other way round.
    Builtin("(item)", (1, 1), LIST, Any, |a| Some(if let [only] = a[0].items() { only } else { &a[0] }.clone())),
    Builtin("(only)", (1, 1), LIST, Any, |a| a[0].items().iter().exactly_one().ok().cloned()),
    Builtin("(list)", (1, 1), Any, LIST, |a| (a[0] != Value::Null).then(|| Value::list(spread(a).iter().cloned()))),
    Builtin("date", (1, 3), DATE, DATE, |a| match a {
        [year, month, day] => Temporal::date(year.whole()?, month.whole()?, day.whole()?).map(Value::Temporal),
        _ => converted(a, Kind::Date),
    }),
    Builtin("time", (1, 4), Of(Kind::Time), Of(Kind::Time), |a| match a {
        [hour, minute, second, offset @ ..] => {
            let offset = offset.first().and_then(Value::position).and_then(|seconds| seconds.to_i32());
            Temporal::time(hour.whole()?, minute.whole()?, second.number()?, offset).map(Value::Temporal)
        }
        _ => converted(a, Kind::Time),
    }),
    Builtin("date and time", (1, 2), MOMENT, MOMENT, |a| match a {
        [date, time] => date.temporal()?.with_time(time.temporal()?).map(Value::Temporal),
        _ => converted(a, Kind::DateTime),
    }),
    Builtin("duration", (1, 1), Of(Kind::Seconds), Any, |a| {
        converted(a, Kind::Seconds).or_else(|| converted(a, Kind::Months))
    }),
    Builtin("years and months duration", (2, 2), DATE, Of(Kind::Months), |a| {
        a[0].temporal()?.months_until(a[1].temporal()?).map(Value::Temporal)
    }),
    Builtin("day of year", (1, 1), DATE, Count, |a| Some(i64::from(a[0].temporal()?.civil()?.day_of_year()).into())),
    Builtin("day of week", (1, 1), DATE, TEXT, |a| Some(a[0].temporal()?.civil()?.strftime("%A").to_string().into())),
    Builtin("month of year", (1, 1), DATE, TEXT, |a| Some(a[0].temporal()?.civil()?.strftime("%B").to_string().into())),
];

fn flatten(values: &[Value]) -> Vec<Value> {
    values.iter().flat_map(|value| list(value).map_or_else(|| vec![value.clone()], flatten)).collect()
}

fn product(values: &[Value]) -> Option<Value> {
    values.first().and_then(|_| values.iter().try_fold(1.into(), |so_far, own| Operator::Multiply.apply(&so_far, own)))
}

fn joined(lists: &[Value]) -> Option<Vec<Value>> {
    let lists = lists.iter().map(list).collect::<Option<Vec<_>>>()?;
    (lists.iter().map(|own| own.len()).sum::<usize>() <= super::MOST_SIZE).then(|| lists.concat())
}

/// The items from the second argument on, counted from 1 or from the end, and as many as the third says.
fn part<'i, T>(items: &'i [T], arguments: &[Value]) -> Option<&'i [T]> {
    let start = arguments[1].whole()?;
    let rest = items.get(usize::try_from(if start < 0 { items.len() as i64 + start } else { start - 1 }).ok()?..)?;
    let length = arguments.get(2).map_or(Some(rest.len()), |length| length.number()?.to_usize())?;
    Some(&rest[..length.min(rest.len())])
}

fn parse_number(arguments: &[Value]) -> Option<Value> {
    let mut text = arguments[0].text()?.to_owned();
    for (separator, replacement) in arguments[1..].iter().zip(["", "."]) {
        text = separator.text().map_or(text.clone(), |separator| text.replace(separator, replacement));
    }
    number::parse(&text).map(Value::Number)
}

fn converted(arguments: &[Value], kind: Kind) -> Option<Value> {
    let [only] = arguments else { return None };
    only.temporal().or_else(|| Temporal::parse(only.text()?))?.converted(kind).map(Value::Temporal)
}
