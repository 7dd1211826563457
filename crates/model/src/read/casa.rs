//! CASA: a file of domain sizes, and beside it a file of clauses.

use std::path::Path;
use std::str::SplitWhitespace;

use fewest_logic::{Expr, Level};

use super::Model;
use super::draft::{Draft, Step};
use super::values::counting;
use crate::source::has_ending;
use crate::{Diagnostic, Diagnostics, Source, Span};

/// Reads the file at `path`, whose text is `given`, with the other file of its pair.
pub(super) fn read_files(path: &Path, given: Source) -> Result<Model, Diagnostics> {
    let beside = |endings: &[&str]| endings.iter().map(|ending| path.with_extension(ending)).find(|path| path.exists());
    if has_ending(path, "constraints") {
        let model = beside(&["model", "citmodel", "casa", "MODEL"]).unwrap_or_else(|| path.with_extension("model"));
        return read(&Source::read(&model)?, Some(&given));
    }
    let constraints = beside(&["constraints", "CONSTRAINTS"]).map(|path| Source::read(&path)).transpose()?;
    read(&given, constraints.as_ref())
}

pub(super) fn read(model: &Source, constraints: Option<&Source>) -> Result<Model, Diagnostics> {
    let mut draft = Draft::new(model);
    parameters(&mut draft)?;
    if let Some(constraints) = constraints.filter(|source| !source.text().trim().is_empty()) {
        draft.source = constraints;
        clauses(&mut draft)?;
    }
    draft.finish()
}

fn parameters(draft: &mut Draft) -> Step {
    let mut words = Words::new(draft.source);
    let strength = words.number("the strength")?;
    if strength == 0 {
        return Err(words.error("the strength must be at least 1"));
    }
    draft.space.strength = Some(strength);
    for number in 0..words.number("the number of parameters")? {
        let count = words.number("a parameter's number of values")?;
        draft.check_size(count as u128, words.last.clone())?;
        draft.declare(counting(format!("p{number}"), count), words.last.clone())?;
    }
    words.end("parameters")
}

fn clauses(draft: &mut Draft) -> Step {
    let sizes = draft.space.parameters.iter().map(|parameter| parameter.choices.len()).enumerate();
    let ids: Vec<(usize, usize)> =
        sizes.flat_map(|(parameter, size)| (0..size).map(move |level| (parameter, level))).collect();
    let mut words = Words::new(draft.source);
    for _ in 0..words.number("the number of clauses")? {
        let mut literals = Vec::new();
        let mut start = None;
        for _ in 0..words.number("the length of a clause")? {
            let (is_positive, id) = words.literal(&mut start)?;
            let &(parameter, level) = ids
                .get(id)
                .ok_or_else(|| words.error(format!("there is no value {id}: the model has {} values", ids.len())))?;
            literals.push(if is_positive {
                Expr::Among(parameter, vec![level as Level])
            } else {
                !Expr::Among(parameter, vec![level as Level])
            });
        }
        draft.constrain(Expr::Or(literals), start.unwrap_or(words.last.start)..words.last.end);
    }
    words.end("clauses")
}

struct Words<'s> {
    source: &'s Source,
    rest: SplitWhitespace<'s>,
    last: Span,
}

impl<'s> Words<'s> {
    fn new(source: &'s Source) -> Words<'s> {
        Words { source, rest: source.text().split_whitespace(), last: 0..0 }
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.last.clone(), message)
    }

    fn next(&mut self, what: &str) -> Step<&'s str> {
        let word = self.rest.next().ok_or_else(|| self.error(format!("the file ends before {what}")))?;
        self.last = self.source.span_of(word);
        Ok(word)
    }

    fn number(&mut self, what: &str) -> Step<usize> {
        self.next(what)?.parse().map_err(|_| self.error(format!("expected {what}, a whole number")))
    }

    /// A sign and the id of a value, with or without space between. Sets `start` if this is the clause's first.
    fn literal(&mut self, start: &mut Option<usize>) -> Step<(bool, usize)> {
        let word = self.next("the clause does")?;
        start.get_or_insert(self.last.start);
        let id = match word.strip_prefix(['+', '-']) {
            Some("") => self.number("the id of a value")?,
            id => {
                id.and_then(|id| id.parse().ok()).ok_or_else(|| self.error("expected `+` or `-`, then a value's id"))?
            }
        };
        Ok((word.starts_with('+'), id))
    }

    fn end(&mut self, what: &str) -> Step {
        match self.next(what) {
            Ok(_) => Err(self.error(format!("there are more {what} than the file announces"))),
            Err(_) => Ok(()),
        }
    }
}
