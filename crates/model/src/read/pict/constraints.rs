//! The grammar of PICT's constraints. As in PICT, keywords ignore case and need no space around them.

use fewest_logic::{Comparison, Expr, Value};
use winnow::Parser;
use winnow::ascii::{Caseless, digit0, digit1};
use winnow::combinator::{alt, opt};
use winnow::error::EmptyError;
use winnow::token::one_of;

use super::is_comment;
use super::terms::{Literal, Terms};
use crate::read::conditional::Condition;
use crate::read::draft::{Draft, MOST_DEPTH, Step, too_deep};
use crate::read::values::joined;
use crate::{Choice, Constraint, Diagnostic, Diagnostics, Span};

const COMPARISONS: [(&str, Comparison); 6] = [
    ("=", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

/// Reads the constraints, which fill the source from `start` on.
pub(super) fn read(draft: &mut Draft, written: &[Vec<Choice>], start: usize) -> Result<(), Diagnostics> {
    let text = &draft.source.text()[start..];
    if text.is_empty() {
        return Ok(());
    }
    let blanked = |line: &str| if is_comment(line) { " ".repeat(line.len()) } else { line.to_owned() };
    let text = itertools::join(text.split('\n').map(blanked), "\n");
    let mut reader = Reader { rest: &text, end: start + text.len(), terms: Terms::new(draft, written) };
    while !reader.rest.trim_start_matches(is_blank).is_empty() {
        reader.rest = reader.rest.trim_start_matches(is_blank);
        let statement = reader.rest;
        let step = reader.statement();
        if step.is_err() {
            reader.rest = after_statement(statement);
        }
        reader.terms.draft.note(step)?;
    }
    Ok(())
}

/// Skips a faulty statement: up to a `;` that ends a line, as quotes may not be paired.
fn after_statement(text: &str) -> &str {
    let mut rests = text.match_indices(';').map(|(at, _)| text[at + 1..].trim_start_matches([' ', '\t']));
    rests.find(|rest| rest.starts_with('\n')).unwrap_or_default()
}

struct Reader<'t, 'd, 's> {
    rest: &'t str,
    /// Where `rest` ends in the source.
    end: usize,
    terms: Terms<'d, 's>,
}

impl<'t> Reader<'t, '_, '_> {
    fn statement(&mut self) -> Step {
        let (text, start) = (self.rest, self.next_offset());
        let conditional = self.conditional_parameter()?;
        let holds = if conditional.is_none() && self.eat("IF") { self.implication()? } else { self.any(0)? };
        self.expect(";", "`AND`, `OR` or the `;` that ends a constraint")?;
        let span = start..self.offset();
        let draft = &mut *self.terms.draft;
        let origin = draft.source.origin(start, &itertools::join(text[..span.len()].lines().map(str::trim), " "));
        if let Some(parameter) = conditional {
            return draft.conditionals.add(parameter, Condition { holds, origin, written: (draft.source, span) });
        }
        draft.space.constraints.push(Constraint { condition: holds, origin });
        Ok(())
    }

    /// Reads `[Name] APPLIES IF`, if that comes next.
    fn conditional_parameter(&mut self) -> Step<Option<usize>> {
        let before = self.rest;
        if self.rest.starts_with('[') {
            let (parameter, _) = self.parameter()?;
            if self.eat("APPLIES") && self.eat("IF") {
                return Ok(Some(parameter));
            }
        }
        self.rest = before;
        Ok(None)
    }

    fn implication(&mut self) -> Step<Expr> {
        let condition = self.any(0)?;
        self.expect("THEN", "`AND`, `OR` or `THEN`")?;
        let then = condition.clone().implies(self.any(0)?);
        Ok(if self.eat("ELSE") { Expr::And(vec![then, Expr::Or(vec![condition, self.any(0)?])]) } else { then })
    }

    fn any(&mut self, depth: usize) -> Step<Expr> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.eat("OR") {
            let mut factors = Vec::new();
            while factors.is_empty() || self.eat("AND") {
                factors.push(self.factor(depth)?);
            }
            alternatives.push(joined(factors, Expr::And));
        }
        Ok(joined(alternatives, Expr::Or))
    }

    fn factor(&mut self, depth: usize) -> Step<Expr> {
        if depth > MOST_DEPTH {
            Err(self.terms.draft.source.error(self.offset()..self.offset(), too_deep()))
        } else if self.eat("NOT") {
            Ok(!self.factor(depth + 1)?)
        } else if self.eat("(") {
            let inner = self.any(depth + 1)?;
            self.expect(")", "`AND`, `OR` or `)`").map(|()| inner)
        } else if self.eat("IsNegative") {
            self.is_negative()
        } else if self.eat("IsPositive") {
            Ok(!self.is_negative()?)
        } else {
            self.term()
        }
    }

    fn is_negative(&mut self) -> Step<Expr> {
        self.expect("(", "`(`")?;
        self.rest = self.rest.trim_start_matches(is_blank);
        let start = self.offset();
        let name = self.until(')', start)?;
        let parameter = (!name.is_empty()).then(|| self.terms.draft.require(&name, start..self.offset() - 1));
        Ok(self.terms.is_negative(parameter.transpose()?))
    }

    fn term(&mut self) -> Step<Expr> {
        let (parameter, span) = self.parameter()?;
        if self.eat("APPLIES") {
            let draft = &mut *self.terms.draft;
            return Ok(!draft.conditionals.is_absent(parameter, (draft.source, span)));
        }
        if let Some(&(_, comparison)) = COMPARISONS.iter().find(|(sign, _)| self.eat(sign)) {
            if self.rest.trim_start().starts_with('[') {
                let (other, span) = self.parameter()?;
                return self.terms.compare_parameters(parameter, comparison, other, span);
            }
            let literal = self.literal()?;
            return self.terms.compare(parameter, comparison, &literal);
        }
        let is_negated = self.eat("NOT");
        let term = if self.eat("IN") {
            let literals = self.set()?;
            self.terms.among(parameter, &literals)?
        } else {
            self.expect(
                "LIKE",
                if is_negated { "`IN` or `LIKE`" } else { "`=`, `<>`, `<`, `<=`, `>`, `>=`, `IN` or `LIKE`" },
            )?;
            let pattern = self.literal()?;
            self.terms.like(parameter, &pattern)?
        };
        Ok(if is_negated { !term } else { term })
    }

    fn parameter(&mut self) -> Step<(usize, Span)> {
        let start = self.next_offset();
        let head = self.rest.trim_start().split(['\n', '[', '"']).next().unwrap_or_default();
        self.expect("[", "a parameter in brackets, such as `[Name]`").map_err(|error| {
            if head.contains(':') {
                error.with_help("declare all parameters above the first constraint")
            } else {
                error
            }
        })?;
        let name = self.until(']', start)?;
        let span = start..self.offset();
        Ok((self.terms.draft.require(&name, span.clone())?, span))
    }

    fn set(&mut self) -> Step<Vec<Literal>> {
        self.expect("{", "`{`")?;
        let mut literals = vec![self.literal()?];
        while self.eat(",") {
            literals.push(self.literal()?);
        }
        self.expect("}", "`,` or `}`").map(|()| literals)
    }

    fn literal(&mut self) -> Step<Literal> {
        let start = self.next_offset();
        let key = if self.eat("\"") {
            let text = self.until('"', start)?;
            Value::Text(self.terms.draft.folded(&text))
        } else {
            let sign = || opt(one_of(['+', '-']));
            let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
            let number = (sign(), digits, opt((one_of(['e', 'E']), sign(), digit1))).take().parse_to();
            Value::Real(self.attempt(number).ok_or_else(|| self.expected("a number, or text in double quotes"))?)
        };
        Ok(Literal { key, span: start..self.offset() })
    }

    /// The text up to `close`, with its escapes undone. The opening mark stands at `start`.
    fn until(&mut self, close: char, start: usize) -> Step<String> {
        let mut text = String::new();
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next() {
            match character {
                _ if character == close => {
                    self.rest = characters.as_str();
                    return Ok(text);
                }
                '\n' => {}
                '\\' => {
                    let at = self.end - characters.as_str().len() - 1;
                    text.push(characters.next().filter(|next| "\\\"]".contains(*next)).ok_or_else(|| {
                        let error =
                            self.terms.draft.source.error(at..at + 1, "`\\` must come before `\\`, `\"` or `]`");
                        error.with_help("write `\\\\` for a backslash")
                    })?);
                }
                _ => text.push(character),
            }
        }
        Err(self.terms.draft.source.error(start..self.end, format!("no `{close}` closes this")))
    }

    /// Runs `parser` after any space, and moves on only if it succeeds.
    fn attempt<T>(&mut self, mut parser: impl Parser<&'t str, T, EmptyError>) -> Option<T> {
        let (rest, found) = parser.parse_peek(self.rest.trim_start_matches(is_blank)).ok()?;
        self.rest = rest;
        Some(found)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.attempt(Caseless(word)).is_some()
    }

    fn expect(&mut self, word: &str, wanted: &str) -> Step {
        if self.eat(word) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let span = match self.rest.split(is_blank).find(|word| !word.is_empty()) {
            Some(word) => self.next_offset()..self.next_offset() + word.len(),
            None => self.offset()..self.offset(),
        };
        self.terms.draft.source.error(span, format!("expected {wanted}"))
    }

    fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    fn next_offset(&self) -> usize {
        self.end - self.rest.trim_start_matches(is_blank).len()
    }
}

/// Control characters count as space, such as the Ctrl-Z that ends old DOS files.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character.is_control()
}
