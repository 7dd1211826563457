//! One entry of `[parameters]`.

use fewest_logic::{Level, Value};
use itertools::Itertools;

use super::item::{Item, Key};
use crate::read::draft::{Draft, Step};
use crate::read::values::{integer_choice, integers, levels_meaning, text_choice};
use crate::{Choice, Parameter, Span};

/// The keys that each give the values; a parameter has one of them.
const FORMS: [&str; 4] = ["values", "args", "flag", "min"];

const KEYS: [&str; 12] =
    ["values", "args", "flag", "min", "max", "step", "default", "when", "strength", "negative", "weights", "aliases"];

pub(super) fn declare(draft: &mut Draft, name: &Key, item: &Item) -> Step {
    let mut parameter = Parameter::new(*name.get_ref(), Vec::new());
    if item.value.is_table() {
        item.allow_only(&KEYS)?;
        parameter.choices = choices(draft, name.span(), item)?;
        draft.check_size(parameter.choices.len() as u128, name.span())?;
        qualify(&mut parameter, item)?;
    } else if item.value.is_array() && !["constraints", "command"].contains(name.get_ref()) {
        parameter.choices = item.elements()?.iter().map(Item::choice).try_collect()?;
    } else if super::KEYS.contains(name.get_ref()) {
        let name = name.get_ref();
        let help =
            format!("move it above `[parameters]`, or write `{name}.values = [...]` for a parameter of that name");
        return Err(item.error(format!("`{name}` stands among the parameters")).with_help(help));
    } else {
        return Err(item.mismatch("a list of values, or a table"));
    }
    draft.declare(parameter, name.span()).map(drop)
}

fn choices(draft: &Draft, name: Span, item: &Item) -> Step<Vec<Choice>> {
    let is_range = ["min", "max", "step"].iter().any(|key| item.get(key).is_some());
    let forms = FORMS.into_iter().filter(|&form| if form == "min" { is_range } else { item.get(form).is_some() });
    match forms.collect_vec()[..] {
        ["values"] => item.list("values")?.iter().map(Item::choice).collect(),
        ["args"] => {
            item.table("args")?.iter().map(|(key, args)| standing_for(text_choice(key.get_ref()), args)).collect()
        }
        ["flag"] => {
            let [off, on] = [false, true].map(|truth| Choice::new(Value::Bool(truth), truth.to_string()));
            Ok(vec![Choice { args: Some(Vec::new()), ..off }, standing_for(on, &item.require("flag")?)?])
        }
        ["min"] => range(draft, name, item),
        _ => Err(item.source.error(name, "a parameter needs just one of `values`, `args`, `flag`, or `min` and `max`")),
    }
}

fn standing_for(choice: Choice, args: &Item) -> Step<Choice> {
    Ok(Choice { args: Some(args.texts()?.into_iter().map(str::to_owned).collect()), ..choice })
}

/// The values of a range, in ascending order. Its default is one of them even if no step lands on it.
fn range(draft: &Draft, name: Span, item: &Item) -> Step<Vec<Choice>> {
    let (min, max, step, default) = (item.require("min")?, item.require("max")?, item.get("step"), item.get("default"));
    let bounds = min.real()?..=max.real()?;
    if bounds.is_empty() {
        return Err(max.error("`max` is less than `min`"));
    }
    if let Some(default) = default.as_ref().filter(|default| default.real().is_ok_and(|real| !bounds.contains(&real))) {
        return Err(default.error("the default lies outside the range"));
    }
    if [&min, &max].into_iter().chain(&step).chain(&default).all(|number| number.value.is_integer()) {
        let step = step.map_or(Ok(1), |step| step.positive())?;
        let mut choices = integers(draft, min.integer()?..=max.integer()?, step, name)?;
        if let Some(default) = default.map(|default| default.integer()).transpose()?
            && let Err(place) = choices
                .binary_search_by_key(&default, |choice| if let Value::Int(own) = choice.value { own } else { 0 })
        {
            choices.insert(place, integer_choice(default));
        }
        return Ok(choices);
    }
    let mut reals = match step {
        Some(step) => steps(draft, *bounds.start(), *bounds.end(), &step)?,
        None => vec![*bounds.start(), *bounds.end()],
    };
    reals.extend(default.map(|default| default.real()).transpose()?);
    // Adding zero turns -0.0 into 0.0.
    let reals = reals.into_iter().map(|real| real + 0.0).sorted_by(f64::total_cmp).dedup();
    Ok(reals.map(|real| Choice::new(Value::Real(real), format!("{real:?}"))).collect())
}

/// Rounds to as many decimals as the start and the step have, so that three steps of 0.1 give 0.3.
fn steps(draft: &Draft, least: f64, most: f64, item: &Item) -> Step<Vec<f64>> {
    let step = Some(item.real()?).filter(|&step| step > 0.0).ok_or_else(|| item.error("expected a step above 0"))?;
    let count = ((most - least) / step).round() + 1.0;
    draft.check_size(count as u128, item.span.clone())?;
    let decimals = |real: f64| real.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let decimals = decimals(least).max(decimals(step));
    let rounded = |real: f64| format!("{real:.decimals$}").parse().unwrap_or(real);
    Ok((0..count as u32).map(|steps| rounded(least + f64::from(steps) * step)).filter(|&real| real <= most).collect())
}

/// Applies the keys that say more about the values.
fn qualify(parameter: &mut Parameter, item: &Item) -> Step {
    for negative in item.list("negative")? {
        let choice = Choice { is_negative: true, ..negative.choice()? };
        match levels_meaning(&parameter.choices, &choice.spellings[0]).first() {
            Some(&level) => parameter.choices[usize::from(level)].is_negative = true,
            None => parameter.choices.push(choice),
        }
    }
    let level = |parameter: &Parameter, written: &str, span: Span| {
        let level = levels_meaning(&parameter.choices, written).first().map(|&level| usize::from(level));
        level.ok_or_else(|| parameter.unknown_value(item.source, written, span))
    };
    for (value, weight) in item.table("weights")? {
        let level = level(parameter, value.get_ref(), value.span())?;
        parameter.choices[level].weight = weight.positive()?;
    }
    for (value, aliases) in item.table("aliases")? {
        let level = level(parameter, value.get_ref(), value.span())?;
        for alias in aliases.texts()? {
            if parameter.choices.iter().flat_map(|choice| &choice.spellings).any(|taken| taken == alias) {
                return Err(aliases.error(format!("`{alias}` already names a value of `{}`", parameter.name)));
            }
            parameter.choices[level].spellings.push(alias.to_owned());
        }
    }
    if let Some(default) = item.get("default") {
        let level = level(parameter, &default.choice()?.spellings[0], default.span.clone())?;
        if parameter.choices[level].is_negative {
            return Err(default.error("the default cannot be a negative value"));
        }
        parameter.default = level as Level;
    }
    parameter.strength = item.get("strength").map(|strength| strength.positive()).transpose()?;
    Ok(())
}
