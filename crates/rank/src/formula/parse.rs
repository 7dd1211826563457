//! Reads a formula. Comparisons and `and`, `or` and `not` give 1 or 0.

use std::collections::BTreeMap;

use fewest_model::{Diagnostic, Span};

use super::{Binary, Formula, Function, Unary};

/// Keeps the recursion over a formula shallow.
const MOST_TOKENS: usize = 400;

const FUNCTIONS: [&str; 7] = ["abs", "sqrt", "log", "exp", "min", "max", "if"];

/// A name in a formula.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    /// Whether it was written `picked.NAME`.
    pub of_pick: bool,
    pub span: Span,
}

type Parsed = Result<Formula<Name>, Diagnostic>;

/// Reads `text`. `error` makes a diagnostic for a part of it.
pub(crate) fn parse(
    text: &str,
    functions: &BTreeMap<String, Function>,
    error: &dyn Fn(Span, String) -> Diagnostic,
) -> Parsed {
    let mut parser = Parser { text, token: 0..0, tokens: 0, functions, error };
    parser.advance()?;
    let formula = parser.above(0)?;
    if parser.token.is_empty() { Ok(formula) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    text: &'a str,
    /// The next token, which is empty at the end.
    token: Span,
    tokens: usize,
    functions: &'a BTreeMap<String, Function>,
    error: &'a dyn Fn(Span, String) -> Diagnostic,
}

impl<'a> Parser<'a> {
    fn next(&self) -> &'a str {
        &self.text[self.token.clone()]
    }

    fn advance(&mut self) -> Result<(), Diagnostic> {
        let rest = self.text[self.token.end..].trim_start();
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let ends_word = |&(at, c): &(usize, char)| {
            let is_exponent_sign = is_number && matches!(c, '+' | '-') && rest[..at].ends_with(['e', 'E']);
            !(c.is_alphanumeric() || matches!(c, '_' | '.') || is_exponent_sign)
        };
        let length = match rest.char_indices().find(ends_word) {
            Some((0, _)) if ["<=", ">=", "==", "!="].iter().any(|pair| rest.starts_with(pair)) => 2,
            Some((0, c)) => c.len_utf8(),
            end => end.map_or(rest.len(), |(at, _)| at),
        };
        let start = self.text.len() - rest.len();
        (self.token, self.tokens) = (start..start + length, self.tokens + 1);
        if self.tokens > MOST_TOKENS {
            return Err((self.error)(self.token.clone(), format!("a formula holds at most {MOST_TOKENS} symbols")));
        }
        Ok(())
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found =
            if self.token.is_empty() { "the formula ends".to_owned() } else { format!("found `{}`", self.next()) };
        (self.error)(self.token.clone(), format!("expected {what}, but {found}"))
    }

    fn take(&mut self, token: &str) -> Result<(), Diagnostic> {
        if self.next() == token { self.advance() } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// A formula whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: u8) -> Parsed {
        let mut left = self.operand()?;
        let mut has_compared = false;
        loop {
            let operator = self.next();
            let strength = match operator {
                "or" => 1,
                "and" => 2,
                "<" | "<=" | ">" | ">=" | "==" | "!=" => 4,
                "+" | "-" => 5,
                "*" | "/" => 6,
                "^" => 8,
                _ => 0,
            };
            if strength <= floor {
                return Ok(left);
            }
            if strength == 4 && std::mem::replace(&mut has_compared, true) {
                return Err((self.error)(self.token.clone(), "join two comparisons with `and`".to_owned()));
            }
            self.advance()?;
            let right = self.above(strength - u8::from(operator == "^"))?;
            left = match operator {
                "or" => Formula::binary(Binary::Max, truth(left), truth(right)),
                "and" => Formula::binary(Binary::Min, truth(left), truth(right)),
                "<" => Formula::binary(Binary::Less, left, right),
                "<=" => Formula::binary(Binary::AtMost, left, right),
                ">" => Formula::binary(Binary::Less, right, left),
                ">=" => Formula::binary(Binary::AtMost, right, left),
                "==" => Formula::binary(Binary::Equal, left, right),
                "!=" => not(Formula::binary(Binary::Equal, left, right)),
                "+" => Formula::binary(Binary::Add, left, right),
                "-" => Formula::binary(Binary::Subtract, left, right),
                "*" => Formula::binary(Binary::Multiply, left, right),
                "/" => Formula::binary(Binary::Divide, left, right),
                _ => Formula::binary(Binary::Power, left, right),
            };
        }
    }

    fn operand(&mut self) -> Parsed {
        let (word, span) = (self.next(), self.token.clone());
        if !word.starts_with(|c: char| c.is_alphanumeric() || "_.-(".contains(c)) || matches!(word, "and" | "or") {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.advance()?;
        match word {
            "-" => Ok(Formula::Unary(Unary::Negate, Box::new(self.above(7)?))),
            "not" => Ok(not(self.above(3)?)),
            "(" => self.above(0).and_then(|inner| self.take(")").map(|()| inner)),
            _ if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
                let number = word.parse().ok().filter(|number: &f64| number.is_finite());
                number.map(Formula::Number).ok_or_else(|| (self.error)(span, format!("`{word}` is no finite number")))
            }
            _ if self.next() == "(" => self.call(word, span),
            _ => {
                let own = word.strip_prefix("picked.");
                Ok(Formula::Variable(Name { text: own.unwrap_or(word).to_owned(), of_pick: own.is_some(), span }))
            }
        }
    }

    fn call(&mut self, name: &str, span: Span) -> Parsed {
        let mut parts = Vec::new();
        while parts.is_empty() || self.next() == "," {
            self.advance()?;
            parts.push(self.above(0)?);
        }
        self.take(")")?;
        if let Some(function) = self.functions.get(name) {
            return Ok(Formula::Call(function.clone(), parts));
        }
        let needs = |count: &str| (self.error)(span.clone(), format!("`{name}` takes {count}"));
        let unary = match name {
            "abs" => Unary::Abs,
            "sqrt" => Unary::Sqrt,
            "log" => Unary::Log,
            "exp" => Unary::Exp,
            "if" => return parts.try_into().map(Formula::If).map_err(|_| needs("a condition and two values")),
            "min" | "max" if parts.len() > 1 => {
                let operator = if name == "min" { Binary::Min } else { Binary::Max };
                let first = parts.remove(0);
                return Ok(parts.into_iter().fold(first, |left, right| Formula::binary(operator, left, right)));
            }
            "min" | "max" => return Err(needs("two or more arguments")),
            _ => {
                let error = (self.error)(span, format!("there is no function `{name}`"));
                return Err(match name {
                    "sum" | "mean" => error.with_help(format!("write a group with `condense = \"{name}\"`")),
                    _ => error.with_nearest(name, FUNCTIONS.into_iter().chain(self.functions.keys().map(|own| &**own))),
                });
            }
        };
        let [part] = parts.try_into().map_err(|_| needs("one argument"))?;
        Ok(Formula::Unary(unary, Box::new(part)))
    }
}

fn not(formula: Formula<Name>) -> Formula<Name> {
    Formula::binary(Binary::Equal, formula, Formula::Number(0.0))
}

fn truth(formula: Formula<Name>) -> Formula<Name> {
    not(not(formula))
}
