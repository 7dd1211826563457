//! One entry of `[parameters]`.

use fewest_logic::{Level, Value};
use itertools::Itertools;

use super::item::{Item, Key};
use crate::read::draft::{Draft, Step};
use crate::read::values::{levels_meaning, text_choice};
use crate::{Choice, Parameter, Range, Span};

/// The keys that each give the values; a parameter has one of them.
const FORMS: [&str; 4] = ["values", "args", "flag", "min"];

const KEYS: [&str; 13] = [
    "values", "args", "flag", "min", "max", "step", "scale", "default", "when", "strength", "negative", "weights",
    "aliases",
];

pub(super) fn declare(draft: &mut Draft, name: &Key, item: &Item) -> Step {
    let mut parameter = Parameter::new(*name.get_ref(), Vec::new());
    if item.value.is_table() {
        item.allow_only(&KEYS)?;
        parameter.choices = choices(draft, name.span(), item, &mut parameter.range)?;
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

fn choices(draft: &Draft, name: Span, item: &Item, range: &mut Option<Range>) -> Step<Vec<Choice>> {
    let is_range = ["min", "max", "step", "scale"].iter().any(|key| item.get(key).is_some());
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
        ["min"] => {
            let (own, choices) = super::range::read(draft, name, item)?;
            *range = Some(own);
            Ok(choices)
        }
        _ => Err(item.source.error(name, "a parameter needs just one of `values`, `args`, `flag`, or `min` and `max`")),
    }
}

fn standing_for(choice: Choice, args: &Item) -> Step<Choice> {
    Ok(Choice { args: Some(args.texts()?.into_iter().map(str::to_owned).collect()), ..choice })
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
    let weights = item.table("weights")?;
    let unit = unit_weight(&weights);
    if let Some((value, _)) = weights.first().filter(|_| unit > 1 && parameter.dense_range().is_some()) {
        return Err(item.source.error(value.span(), "the weights of a range without a step must be whole numbers"));
    }
    parameter.choices.iter_mut().for_each(|choice| choice.weight = unit);
    for (value, weight) in weights {
        let level = level(parameter, value.get_ref(), value.span())?;
        parameter.choices[level].weight = if unit == 1 { weight.positive()? } else { scaled(&weight, unit)? };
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

/// What a weight of 1 becomes: weights are kept as whole numbers, and a profile is often written in fractions.
fn unit_weight(weights: &[(Key, Item)]) -> u32 {
    if weights.iter().any(|(_, weight)| weight.value.is_float()) { 1_000_000 } else { 1 }
}

fn scaled(weight: &Item, unit: u32) -> Step<u32> {
    let scaled = (weight.real()? * f64::from(unit)).round();
    let is_in_reach = (1.0..=4e9).contains(&scaled);
    is_in_reach.then_some(scaled as u32).ok_or_else(|| weight.error("expected a weight from 0.000001 to 4000"))
}
