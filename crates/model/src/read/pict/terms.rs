//! What the terms of PICT's constraints mean: each becomes a set of levels.

use fewest_logic::{Comparison, Expr, Level, Value};
use itertools::Itertools;
use wildmatch::WildMatch;

use super::number;
use crate::read::draft::{Draft, Step};
use crate::read::values::levels_where;
use crate::source::as_seen;
use crate::{Choice, Diagnostic, Span};

/// The most pairs of values that a comparison of two parameters is spelt out for.
const MOST_PAIRS: usize = 10_000_000;

/// A constant in a constraint, in the form that PICT compares.
pub(super) struct Literal {
    pub key: Value,
    pub span: Span,
}

/// The parameters as terms see them.
pub(super) struct Terms<'d, 's> {
    pub draft: &'d mut Draft<'s>,
    /// Each value in the form that PICT compares: `Real`, or `Text` that is in capitals unless case matters.
    keys: Vec<Vec<Value>>,
}

impl<'d, 's> Terms<'d, 's> {
    /// `written` holds each parameter's values as text.
    pub fn new(draft: &'d mut Draft<'s>, written: &[Vec<Choice>]) -> Terms<'d, 's> {
        let keys_of = |choices: &Vec<Choice>| {
            let texts = choices.iter().map(|choice| if let Value::Text(text) = &choice.value { text } else { "" });
            let numbers: Option<Vec<Value>> = texts.clone().map(|text| number(text).map(Value::Real)).collect();
            numbers.unwrap_or_else(|| texts.map(|text| Value::Text(draft.folded(text))).collect())
        };
        Terms { keys: written.iter().map(keys_of).collect(), draft }
    }

    /// `[P] < 3`
    pub fn compare(&mut self, parameter: usize, comparison: Comparison, literal: &Literal) -> Step<Expr> {
        if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            let equal = self.among(parameter, std::slice::from_ref(literal))?;
            return Ok(if comparison == Comparison::Equal { equal } else { !equal });
        }
        self.check_type(parameter, &literal.key, &literal.span)?;
        Ok(Expr::Among(parameter, levels_where(&self.keys[parameter], |key| comparison.holds(key, &literal.key))))
    }

    /// `[P] IN {1, 2}`
    pub fn among(&mut self, parameter: usize, literals: &[Literal]) -> Step<Expr> {
        let mut levels = Vec::new();
        for literal in literals {
            self.check_type(parameter, &literal.key, &literal.span)?;
            let mut equal = levels_where(&self.keys[parameter], |key| *key == literal.key);
            if let (true, Value::Text(text)) = (equal.is_empty(), &literal.key) {
                let seen = as_seen(text);
                equal =
                    levels_where(&self.keys[parameter], |key| matches!(key, Value::Text(own) if as_seen(own) == seen));
            }
            if equal.is_empty() {
                self.draft.warn(|draft| unknown_value(draft, parameter, literal.span.clone()));
            }
            levels.extend(equal);
        }
        Ok(Expr::Among(parameter, levels.into_iter().sorted().dedup().collect()))
    }

    /// `[P] LIKE "a*"`
    pub fn like(&mut self, parameter: usize, literal: &Literal) -> Step<Expr> {
        let (Value::Text(pattern), Value::Text(_)) = (&literal.key, &self.keys[parameter][0]) else {
            let message = "`LIKE` needs a parameter of text, and a pattern in quotes";
            return Err(self.draft.source.error(literal.span.clone(), message));
        };
        let pattern = WildMatch::new(pattern);
        let levels =
            levels_where(&self.keys[parameter], |key| matches!(key, Value::Text(text) if pattern.matches(text)));
        if levels.is_empty() {
            self.draft.warn(|draft| {
                let message = format!("no value of `{}` is like this", draft.space.parameters[parameter].name);
                draft.source.error(literal.span.clone(), message)
            });
        }
        Ok(Expr::Among(parameter, levels))
    }

    /// `[P] < [Q]`, where `[Q]` is written at `span`.
    pub fn compare_parameters(&self, left: usize, comparison: Comparison, right: usize, span: Span) -> Step<Expr> {
        self.check_type(left, &self.keys[right][0], &span)?;
        let is_text = |parameter: usize| {
            self.draft.space.parameters[parameter].choices.iter().any(|choice| matches!(choice.value, Value::Text(_)))
        };
        if !is_text(left) && !is_text(right) {
            return Ok(Expr::Compare(comparison, Box::new(Expr::Var(left)), Box::new(Expr::Var(right))));
        }
        // The evaluator compares text exactly, so the pairs that PICT's rules allow are listed.
        if self.keys[left].len() * self.keys[right].len() > MOST_PAIRS {
            return Err(self.draft.source.error(span, format!("this compares more than {MOST_PAIRS} pairs of values")));
        }
        let allowed = |(level, own): (usize, &Value)| {
            let partners = levels_where(&self.keys[right], |other| comparison.holds(own, other));
            Expr::Among(left, vec![level as Level]).implies(Expr::Among(right, partners))
        };
        Ok(Expr::And(self.keys[left].iter().enumerate().map(allowed).collect()))
    }

    /// `IsNegative(P)`, or without a parameter `IsNegative()`.
    pub fn is_negative(&self, parameter: Option<usize>) -> Expr {
        let parameters = &self.draft.space.parameters;
        let negatives = |number: usize| levels_where(&parameters[number].choices, |choice| choice.is_negative);
        match parameter {
            Some(number) => Expr::Among(number, negatives(number)),
            None => {
                let inputs = (0..parameters.len()).filter(|&number| !parameters[number].is_result);
                let with_negatives = inputs.map(|number| (number, negatives(number))).filter(|own| !own.1.is_empty());
                Expr::Or(with_negatives.map(|(number, levels)| Expr::Among(number, levels)).collect())
            }
        }
    }

    fn check_type(&self, parameter: usize, other: &Value, span: &Span) -> Step {
        let (own, other, help) = match (&self.keys[parameter][0], other) {
            (Value::Real(_), Value::Text(_)) => ("numbers", "text", "numbers are written without quotes"),
            (Value::Text(_), Value::Real(_)) => {
                ("text", "a number", "unless all values are numbers, each needs quotes")
            }
            _ => return Ok(()),
        };
        let message =
            format!("`{}` holds {own}, but is compared with {other}", self.draft.space.parameters[parameter].name);
        Err(self.draft.source.error(span.clone(), message).with_help(help))
    }
}

fn unknown_value(draft: &Draft, parameter: usize, span: Span) -> Diagnostic {
    let written = draft.source.text()[span.clone()].trim_matches('"');
    let parameter = &draft.space.parameters[parameter];
    let has_alias =
        |choice: &&Choice| choice.spellings[1..].iter().any(|alias| draft.folded(alias) == draft.folded(written));
    match parameter.choices.iter().find(has_alias) {
        Some(choice) => draft
            .source
            .error(span, format!("`{written}` is an alias, which no constraint matches"))
            .with_help(format!("use the value's first name, `{}`", choice.spellings[0])),
        None => parameter.unknown_value(draft.source, written, span),
    }
}
