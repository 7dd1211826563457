//! A parameter that is given by `min` and `max`.

use fewest_logic::Value;
use itertools::Itertools;

use super::item::Item;
use crate::range::by_size;
use crate::read::draft::{Draft, MOST_VALUES, Step};
use crate::read::values::integers;
use crate::{Choice, Range, Span};

/// The range, and the numbers that it lists in ascending order. Its default is one even if no step lands on it.
pub(super) fn read(draft: &Draft, name: Span, item: &Item) -> Step<(Range, Vec<Choice>)> {
    let (min, max, step, default) = (item.require("min")?, item.require("max")?, item.get("step"), item.get("default"));
    let bounds = min.real()?..=max.real()?;
    if bounds.is_empty() {
        return Err(max.error("`max` is less than `min`"));
    }
    if let Some(default) = default.as_ref().filter(|default| default.real().is_ok_and(|real| !bounds.contains(&real))) {
        return Err(default.error("the default lies outside the range"));
    }
    let is_logarithmic = item.get("scale").map_or(Ok(false), |scale| is_logarithmic(&scale))?;
    if is_logarithmic && *bounds.start() <= 0.0 {
        return Err(min.error("a logarithmic range must start above 0"));
    }
    let is_whole = [&min, &max].into_iter().chain(&step).chain(&default).all(|number| number.value.is_integer());
    // Adding zero turns -0.0 into 0.0.
    let number =
        |item: &Item| if is_whole { item.integer().map(Value::Int) } else { Ok(Value::Real(item.real()? + 0.0)) };
    let is_short = is_whole && !is_logarithmic && bounds.end() - bounds.start() < MOST_VALUES as f64;
    let range =
        Range { least: number(&min)?, most: number(&max)?, is_logarithmic, is_dense: step.is_none() && !is_short };

    let mut numbers = match &step {
        None if range.is_dense => vec![range.least.clone(), range.most.clone()],
        Some(step) if is_logarithmic => factors(draft, &range, step)?,
        Some(step) if !is_whole => steps(draft, *bounds.start(), *bounds.end(), step)?,
        _ => {
            let step = step.map_or(Ok(1), |step| step.positive())?;
            integers(draft, min.integer()?..=max.integer()?, step, name)?.into_iter().map(|own| own.value).collect()
        }
    };
    numbers.extend(default.as_ref().map(number).transpose()?);
    Ok((range, numbers.into_iter().sorted_by(by_size).dedup().map(Choice::of_number).collect()))
}

fn is_logarithmic(scale: &Item) -> Step<bool> {
    match scale.text()? {
        "log" | "logarithmic" => Ok(true),
        "linear" => Ok(false),
        other => Err(scale.error(format!("there is no scale `{other}`")).with_nearest(other, ["linear", "log"])),
    }
}

/// Rounds to as many decimals as the start and the step have, so that three steps of 0.1 give 0.3.
fn steps(draft: &Draft, least: f64, most: f64, item: &Item) -> Step<Vec<Value>> {
    let step = Some(item.real()?).filter(|&step| step > 0.0).ok_or_else(|| item.error("expected a step above 0"))?;
    let count = ((most - least) / step).round() + 1.0;
    draft.check_size(count as u128, item.span.clone())?;
    let decimals = |real: f64| real.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let decimals = decimals(least).max(decimals(step));
    let rounded = |real: f64| format!("{real:.decimals$}").parse().unwrap_or(real) + 0.0;
    let reals = (0..count as u32).map(|steps| rounded(least + f64::from(steps) * step));
    Ok(reals.filter(|&real| real <= most).map(Value::Real).collect())
}

/// On a logarithmic scale a step multiplies. Rounding to 12 digits hides the errors of that.
fn factors(draft: &Draft, range: &Range, item: &Item) -> Step<Vec<Value>> {
    let too_small = || item.error("on a logarithmic scale the step is a factor, so it must be above 1");
    let factor = Some(item.real()?).filter(|&factor| factor > 1.0).ok_or_else(too_small)?;
    let numbers = std::iter::successors(Some(range.least.clone()), |number| match number {
        Value::Int(whole) => whole.checked_mul(factor as i64).map(Value::Int),
        _ => Some(Value::Real(number.real()? * factor)),
    });
    let rounded = |number| match number {
        Value::Real(real) => Value::Real(format!("{real:.11e}").parse().unwrap_or(real)),
        whole => whole,
    };
    let numbers = numbers.map(rounded).take_while(|number| by_size(number, &range.most).is_le());
    let numbers = numbers.take(MOST_VALUES + 1).collect_vec();
    draft.check_size(numbers.len() as u128, item.span.clone()).map(|()| numbers)
}
