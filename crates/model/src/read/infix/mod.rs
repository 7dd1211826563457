//! The infix constraints of TOML models, sheets, ACTS and CTWedge.

mod grammar;
mod meaning;
mod tokens;

use fewest_logic::{Expr, Value};
use grammar::Grammar;
use meaning::Meaning;
pub(super) use tokens::{Kind, Tokens};

use super::conditional::Condition;
use super::draft::{Draft, Step};
use super::values::number;
use crate::source::span_within;
use crate::{Constraint, Diagnostic, Source, Span};

/// The differences between the languages that share the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// `=>` groups to the right and binds tighter than `<=>`. A value that a parameter lacks is an error.
    Own,
    /// The same in a sheet with semicolons, where a number may have a decimal comma.
    OwnWithCommas,
    /// As in CTWedge, `=>` and `<=>` group to the left. A value that a parameter lacks is a warning.
    Foreign,
}

/// Text that holds constraints, after its file's escapes are undone.
pub(super) struct Passage<'s, 't> {
    pub source: &'s Source,
    /// Where the text is written.
    pub written: Span,
    pub text: &'t str,
    pub dialect: Dialect,
}

impl<'s, 't> Passage<'s, 't> {
    /// Adds the passage to the model: a constraint, or `NAME applies if CONDITION`.
    pub fn add_statement(&self, draft: &mut Draft<'s>) -> Step {
        let mut tokens = Tokens::new(self.text);
        if !(tokens.ahead().sees("applies") && tokens.ahead().ahead().sees("if")) {
            let condition = self.condition_to_end(draft, tokens)?;
            let origin = self.source.origin(self.written.start, self.text);
            draft.space.constraints.push(Constraint { condition, origin });
            return Ok(());
        }
        let subject = tokens.take();
        let name = if let Kind::Name(name) = &subject.kind { name } else { subject.text };
        let parameter = draft.require_with(name, |message| self.error(subject.text, message))?;
        self.add_condition_from(draft, parameter, tokens.ahead().ahead(), self.text)
    }

    /// Makes the passage the condition under which `parameter` applies.
    pub fn add_condition(&self, draft: &mut Draft<'s>, parameter: usize) -> Step {
        let stated = format!("{} applies if {}", draft.space.parameters[parameter].name, self.text.trim());
        self.add_condition_from(draft, parameter, Tokens::new(self.text), &stated)
    }

    /// Reads one condition from `tokens`, which come from this passage.
    pub fn condition(&self, draft: &mut Draft<'s>, tokens: &mut Tokens<'t>) -> Step<Expr> {
        let node = Grammar { tokens, passage: self, is_in_list: false }.expression(0, 0)?;
        Meaning { draft, passage: self }.condition(&node)
    }

    /// The number that `text` spells. `1,250` spells none, as its comma may as well mark thousands.
    fn number(&self, text: &str) -> Option<Value> {
        number(text).or_else(|| {
            let (whole, fraction) = text.split_once(',').filter(|_| self.dialect == Dialect::OwnWithCommas)?;
            let digits = whole.trim_start_matches(['-', '+']);
            let may_be_grouped = digits.len() <= 3 && !digits.starts_with('0') && fraction.len() == 3;
            number(&format!("{whole}.{fraction}")).filter(|_| !may_be_grouped)
        })
    }

    /// Whether `text` may be a number with a decimal comma.
    fn has_decimal_comma(&self, text: &str) -> bool {
        self.dialect == Dialect::OwnWithCommas && text.contains(',') && number(&text.replace(',', ".")).is_some()
    }

    /// Whether the comma of a number could as well mark thousands.
    fn is_ambiguous(&self, text: &str) -> bool {
        self.has_decimal_comma(text) && self.number(text).is_none()
    }

    /// An error at `part`, a slice of the passage.
    pub fn error(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.locate(part), message)
    }

    /// The error that the next token is not `wanted`.
    pub fn unexpected(&self, tokens: &Tokens, wanted: &str) -> Diagnostic {
        self.error(tokens.next.text, tokens.complaint(wanted))
    }

    fn add_condition_from(&self, draft: &mut Draft<'s>, parameter: usize, tokens: Tokens<'t>, stated: &str) -> Step {
        let holds = self.condition_to_end(draft, tokens)?;
        let origin = self.source.origin(self.written.start, stated);
        draft.conditionals.add(parameter, Condition { holds, origin, written: (self.source, self.written.clone()) })
    }

    fn condition_to_end(&self, draft: &mut Draft<'s>, mut tokens: Tokens<'t>) -> Step<Expr> {
        let starts_with_if = tokens.sees("if") && draft.find(tokens.next.text).is_none();
        if starts_with_if {
            return Err(self.error(tokens.next.text, "there is no `if`").with_help("write `CONDITION => CONSEQUENCE`"));
        }
        let node = Grammar { tokens: &mut tokens, passage: self, is_in_list: false }.expression(0, 0)?;
        tokens.eat(";");
        if tokens.next.kind != Kind::End {
            let error = self.unexpected(&tokens, "an operator");
            let help = "a value with spaces goes in \"quotes\", and such a name in `backticks`";
            return Err(if tokens.next.kind == Kind::Unclosed { error } else { error.with_help(help) });
        }
        Meaning { draft, passage: self }.condition(&node)
    }

    /// Where `part` is written. If escapes have moved it, that is found by counting its occurrences.
    fn locate(&self, part: &str) -> Span {
        let within = span_within(self.text, part);
        let written = &self.source.text()[self.written.clone()];
        let start = written.find(self.text).map(|start| start + within.start).or_else(|| {
            let before = self.text[..within.start].matches(part).count();
            written.match_indices(part).nth(before).map(|(start, _)| start).filter(|_| !part.is_empty())
        });
        start.map_or(self.written.clone(), |start| self.written.start + start..self.written.start + start + part.len())
    }
}
