//! Unary tests: what input cells hold, and what follows `in`.

use fewest_logic::Comparison;

use super::{Dialect, Parsed, Parser};
use crate::functions::Function;
use crate::graph::{Id, Loop, Op};
use crate::value::{Kind, Value};

impl Parser<'_, '_> {
    pub(super) fn cell(&mut self, subject: Id) -> Parsed {
        let inner = self.rest.strip_prefix("not").map(str::trim_start).filter(|rest| rest.starts_with('('));
        if let Some(inner) =
            inner.filter(|inner| enclosed(inner).is_some_and(|own| own.len() == inner.trim_end().len()))
        {
            self.rest = inner;
            self.advance(1);
            let tests = self.alternatives(subject)?;
            self.expect(")")?;
            return Ok(self.graph.not(tests));
        }
        self.alternatives(subject)
    }

    fn alternatives(&mut self, subject: Id) -> Parsed {
        let mut tests = Vec::new();
        while tests.is_empty() || self.eat(",") {
            let (start, uses) = (self.rest, self.subject_uses);
            let test = self.logic(|parser| parser.test(subject, uses))?;
            let is_simple = matches!(self.graph[test].op, Op::Compare(..) | Op::And);
            tests.push(if is_simple { test } else { self.label(test, start)? });
        }
        Ok(self.graph.join(Op::Or, &tests))
    }

    /// One test. An expression is a condition of its own if the subject has been named since it had `uses`.
    fn test(&mut self, subject: Id, uses: usize) -> Parsed {
        if let Some(test) = self.comparison_with(subject)?.map_or_else(|| self.range(subject), |test| Ok(Some(test)))? {
            return Ok(test);
        }
        let value = self.comparison()?;
        let is_condition = match &self.graph[value].op {
            Op::Compare(..) | Op::And | Op::Or | Op::Not | Op::Loop(Loop::Some | Loop::Every) => true,
            Op::Call(function) => function.result() == Some(Kind::Bool),
            _ => false,
        };
        // In FEEL a boolean column may be compared with the outcome of a condition.
        let is_boolean =
            || self.graph.declarations.iter().any(|own| own.place == subject && own.kind == Some(Kind::Bool));
        if self.subject_uses > uses || is_condition && (self.is_zen() || !is_boolean()) {
            return Ok(value);
        }
        Ok(self.among(subject, value))
    }

    pub(super) fn membership(&mut self, subject: Id) -> Parsed {
        if let Some(range) = self.range(subject)? {
            return Ok(range);
        }
        if !self.is_zen() && self.eat("(") {
            let tests = self.alternatives(subject)?;
            return self.expect(")").map(|()| tests);
        }
        let comparison = self.comparison_sign();
        let value = self.sum()?;
        Ok(match comparison {
            Some(comparison) => self.graph.compare(comparison, subject, value),
            None if self.is_zen() && self.graph.value(value).is_none() && self.graph[value].op != Op::List => {
                self.graph.add(Op::Call(Function::known(Dialect::Feel, "list contains")), &[value, subject])
            }
            None => self.among(subject, value),
        })
    }

    /// That the subject is the value, or one of its items. A list is no item of a flat list, but may equal it.
    fn among(&mut self, subject: Id, value: Id) -> Id {
        let is_flat =
            |list: &Value| list.kind() == Kind::List && list.items().iter().all(|own| own.kind() != Kind::List);
        let value = self.graph.as_list(value);
        let items = match self.graph.value(value).cloned() {
            Some(list) if is_flat(&list) && !self.is_zen() && self.graph.is_list(subject) => vec![value],
            Some(list) if list.kind() == Kind::List => {
                list.items().iter().map(|own| self.graph.constant(own.clone())).collect()
            }
            None if self.graph[value].op == Op::List => self.graph[value].operands.to_vec(),
            None if self.graph.is_list(value) => {
                return self.graph.add(Op::Call(Function::known(Dialect::Feel, "list contains")), &[value, subject]);
            }
            _ => vec![value],
        };
        let tests: Vec<Id> =
            items.into_iter().map(|item| self.graph.compare(Comparison::Equal, subject, item)).collect();
        self.graph.join(Op::Or, &tests)
    }

    /// Reads an interval such as `[1..5)`, if one starts here.
    fn range(&mut self, subject: Id) -> Parsed<Option<Id>> {
        if !self.rest.starts_with(['[', '(', ']']) || !has_dots(&self.rest[1..]) {
            return Ok(None);
        }
        let above = if self.advance(1) == "[" { Comparison::GreaterOrEqual } else { Comparison::Greater };
        let (low, _, high) = (self.sum()?, self.expect("..")?, self.sum()?);
        let below = match () {
            _ if self.eat("]") => Comparison::LessOrEqual,
            _ if self.eat(")") || self.eat("[") => Comparison::Less,
            _ => return Err(self.unexpected("`]` or `)`")),
        };
        Ok(Some(self.interval(subject, (above, low), (below, high))))
    }

    pub(super) fn interval(&mut self, subject: Id, low: (Comparison, Id), high: (Comparison, Id)) -> Id {
        let ends = [low, high].map(|(comparison, limit)| self.graph.compare(comparison, subject, limit));
        self.graph.add(Op::And, &ends)
    }
}

/// The characters outside quotes, each with its place and the number of brackets that are open before it.
fn structure(text: &str) -> impl Iterator<Item = (usize, char, i32)> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    text.char_indices().filter_map(move |(at, character)| {
        let before = depth;
        match (quote, character) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(own), _) if own == character => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(character),
            (None, _) => {
                depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
                return Some((at, character, before));
            }
        }
        None
    })
}

/// Whether `..` comes before the bracket that is open is closed.
fn has_dots(text: &str) -> bool {
    let mut own = structure(text).take_while(|&(_, character, depth)| depth > 0 || !")]},".contains(character));
    own.any(|(at, _, depth)| depth == 0 && text[at..].starts_with(".."))
}

/// The text from an opening bracket to the one that closes it. Intervals such as `]1..5[` defeat counting, so a cell
/// whose brackets never balance is taken to be enclosed as a whole.
fn enclosed(text: &str) -> Option<&str> {
    let has_reversed = text[1..].trim_start().starts_with(']');
    let end = structure(text).find(|&(_, character, depth)| depth == 1 && character == ')' && !has_reversed);
    end.map(|(at, ..)| &text[..=at]).or_else(|| Some(text.trim_end()).filter(|text| text.ends_with(')')))
}
