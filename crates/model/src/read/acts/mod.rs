//! ACTS, as text or XML.

mod text;
mod xml;

use fewest_logic::{Level, Value};

use super::Model;
use super::draft::{Draft, Step};
use super::values::{infer_type, integers, levels_meaning, number, text_choice, truth};
use crate::{Choice, Diagnostics, Parameter, Range, Source, Span};

/// Whether `text` looks like an ACTS model of either form.
pub(super) fn is_acts(text: &str) -> bool {
    let is_heading = |line: &str| ["[System]", "[Parameter]"].iter().any(|own| own.eq_ignore_ascii_case(line.trim()));
    (is_xml(text) && text.contains("<System")) || text.lines().any(is_heading)
}

pub(super) fn read(source: &Source) -> Result<Model, Diagnostics> {
    if is_xml(source.text()) { xml::read(source) } else { text::read(source) }
}

fn is_xml(text: &str) -> bool {
    text.trim_start().starts_with('<')
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Number,
    Enum,
    Boolean,
    Unstated,
}

/// Text with the place where it is written.
#[derive(Clone)]
struct Written<'t> {
    text: &'t str,
    span: Span,
}

/// A parameter as either form states it.
struct Declaration<'t> {
    name: Written<'t>,
    kind: Type,
    valid: Vec<Written<'t>>,
    invalid: Vec<&'t str>,
    /// The first base choice, which becomes the default.
    base: Option<&'t str>,
}

impl Declaration<'_> {
    fn add_to(self, draft: &mut Draft) -> Step {
        let mut choices = Vec::new();
        for value in self.valid.iter().filter(|value| !self.invalid.contains(&value.text)) {
            choices.extend(self.valid_choices(draft, value)?);
            draft.check_size(choices.len() as u128, self.name.span.clone())?;
        }
        if self.kind == Type::Unstated {
            infer_type(&mut choices);
        }
        let range = Range::of_listed(&choices).filter(|_| self.valid.len() == 1 && choices.len() > 2);
        // An invalid value may well be of the wrong type.
        let invalid =
            |text: &&str| Choice { is_negative: true, ..self.typed(text).unwrap_or_else(|| text_choice(text)) };
        choices.extend(self.invalid.iter().map(invalid));
        let default = self.base.and_then(|base| levels_meaning(&choices, base).first().copied()).unwrap_or(0);
        draft.declare(Parameter { default, range, ..Parameter::new(self.name.text, choices) }, self.name.span).map(drop)
    }

    fn valid_choices(&self, draft: &Draft, value: &Written) -> Step<Vec<Choice>> {
        if let Some(choice) = self.typed(value.text) {
            return Ok(vec![choice]);
        }
        match bounds(value.text).filter(|_| self.kind == Type::Number) {
            Some((least, most)) => integers(draft, least..=most, 1, value.span.clone()),
            None if self.kind == Type::Boolean => {
                Err(draft.source.error(value.span.clone(), "expected `true` or `false`"))
            }
            None => Err(draft.source.error(value.span.clone(), "expected a number, or a range such as `1..9`")),
        }
    }

    fn typed(&self, text: &str) -> Option<Choice> {
        let value = match self.kind {
            Type::Number => number(text)?,
            Type::Boolean => truth(text)?,
            Type::Enum | Type::Unstated => Value::Text(text.to_owned()),
        };
        Some(Choice::new(value, text))
    }
}

/// The ends of `1..9` or `1-9`.
fn bounds(text: &str) -> Option<(i64, i64)> {
    let dash = || text.match_indices('-').find(|&(at, _)| at > 0).map(|(at, _)| (&text[..at], &text[at + 1..]));
    let (least, most) = text.split_once("..").or_else(dash)?;
    least.trim().parse().ok().zip(most.trim().parse().ok())
}

/// The parameter of each column of a test set. Outputs and parameters that have gone have none.
fn columns(draft: &mut Draft, header: &[Written]) -> Vec<Option<usize>> {
    let mut column = |name: &Written| {
        let parameter = draft.find(name.text);
        if parameter.is_none() && !name.text.is_empty() {
            draft.warn(|draft| {
                draft.unknown_parameter(name.text, |message| draft.source.error(name.span.clone(), message))
            });
        }
        parameter
    };
    header.iter().map(&mut column).collect()
}

/// Adds a test, written at `span`, that the suite must hold. `*` leaves a cell open.
fn add_seed(draft: &mut Draft, columns: &[Option<usize>], cells: &[Written], span: Span) -> Step {
    if cells.len() != columns.len() {
        let message = format!("this test has {} values, but there are {} columns", cells.len(), columns.len());
        return Err(draft.source.error(span, message));
    }
    let mut seed: Vec<Option<Level>> = vec![None; draft.space.parameters.len()];
    for (parameter, cell) in columns.iter().zip(cells).filter_map(|(column, cell)| Some(((*column)?, cell))) {
        seed[parameter] = levels_meaning(&draft.space.parameters[parameter].choices, cell.text).first().copied();
        if seed[parameter].is_none() && !matches!(cell.text, "*" | "") {
            draft.warn(|draft| {
                draft.space.parameters[parameter].unknown_value(draft.source, cell.text, cell.span.clone())
            });
        }
    }
    draft.space.seeds.extend(seed.iter().any(Option::is_some).then_some(seed));
    Ok(())
}
