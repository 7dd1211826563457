//! Statements.

use super::Parser;
use crate::cpp::syntax::{Case, Expression, Statement, StatementKind as Kind};
use crate::cpp::tokens::Cursor;

impl Parser<'_> {
    pub(super) fn statements(&mut self) -> Vec<Statement> {
        std::iter::from_fn(|| self.cursor.peek().map(|_| self.statement())).collect()
    }

    fn statement(&mut self) -> Statement {
        self.attempt(Parser::known_statement).unwrap_or_else(|| {
            let tokens = self.recover();
            Statement { kind: Kind::Unread(tokens.to_vec()), at: self.excerpt(tokens) }
        })
    }

    fn known_statement(&mut self) -> Option<Statement> {
        self.skip_attributes();
        let (start, word) = (self.cursor, self.cursor.ahead(0));
        if matches!(word, "if" | "while" | "switch" | "for") {
            return self.headed();
        }
        let kind = match word {
            "{" => Kind::Block(self.bracketed("{", |parser| Some(parser.statements()))?),
            ";" | "using" | "static_assert" if word != "using" || self.cursor.ahead(2) != "=" => {
                self.recover();
                Kind::Block(Vec::new())
            }
            "do" | "break" | "continue" | "return" => {
                self.cursor.advance();
                let kind = match word {
                    "break" => Kind::Break,
                    "continue" => Kind::Continue,
                    "return" => Kind::Return(self.expression()),
                    _ => {
                        let body = self.statement().into();
                        self.expect("while")?;
                        let condition = Some(self.bracketed("(", Parser::expression)?);
                        Kind::Loop { condition, tests_first: false, step: None, body }
                    }
                };
                self.end()?;
                kind
            }
            _ => return self.simple(),
        };
        Some(self.ending_here(start, kind))
    }

    /// The tools add the semicolon that the last statement may lack.
    fn end(&mut self) -> Option<()> {
        (self.cursor.take(";") || self.cursor.peek().is_none()).then_some(())
    }

    fn ending_here(&self, start: Cursor, kind: Kind) -> Statement {
        Statement { kind, at: self.excerpt(self.cursor.since(start)) }
    }

    /// A declaration or an expression.
    fn simple(&mut self) -> Option<Statement> {
        let start = self.cursor;
        let variables = self.attempt(|parser| parser.local_variables().filter(|_| parser.end().is_some()));
        let kind = match variables {
            Some(variables) => Kind::Variables(variables),
            None => Kind::Expression(self.expression().filter(|_| self.end().is_some())?),
        };
        Some(self.ending_here(start, kind))
    }

    /// A statement with a head in parentheses. What the head declares goes into a block around the statement.
    fn headed(&mut self) -> Option<Statement> {
        let start = self.cursor;
        let word = &*self.cursor.advance()?.text;
        self.cursor.take("constexpr");
        let head = self.group("(")?;
        let at = self.excerpt(self.cursor.since(start));
        let mut block = Vec::new();
        let kind = match word {
            "while" => {
                let condition = Some(self.within(head, Parser::expression)?);
                Kind::Loop { condition, tests_first: true, step: None, body: self.statement().into() }
            }
            "for" if !head.iter().any(|token| token.is(";")) => {
                let (variable, range) = self.within(head, |parser| {
                    let variable = parser.parameter()?;
                    parser.expect(":")?;
                    Some((variable, parser.expression()?))
                })?;
                Kind::Each(variable, range, self.statement().into())
            }
            "for" => {
                let (condition, step) = self.within(head, |parser| {
                    block.push(parser.known_statement()?);
                    let condition = parser.expression();
                    parser.expect(";")?;
                    Some((condition, parser.expression()))
                })?;
                Kind::Loop { condition, tests_first: true, step, body: self.statement().into() }
            }
            _ => {
                let subject = self.within(head, |parser| parser.condition(&mut block))?;
                if word == "switch" {
                    Kind::Switch(subject, self.bracketed("{", Parser::cases)?)
                } else {
                    let then = self.statement().into();
                    Kind::If(subject, then, self.cursor.take("else").then(|| self.statement().into()))
                }
            }
        };
        if block.is_empty() {
            return Some(Statement { kind, at });
        }
        block.push(Statement { kind, at: at.clone() });
        Some(Statement { kind: Kind::Block(block), at })
    }

    /// The head of an `if` or a `switch`.
    fn condition(&mut self, declared: &mut Vec<Statement>) -> Option<Expression> {
        if self.cursor.rest().iter().any(|token| token.is(";")) {
            declared.push(self.simple()?);
        }
        let start = self.cursor;
        let initialized = |parser: &mut Self| parser.local_variables().filter(|own| own[0].initial.is_some());
        let has_equals = self.cursor.rest().iter().any(|token| token.is("="));
        let Some(variables) = has_equals.then(|| self.attempt(initialized)).flatten() else { return self.expression() };
        let name = Expression::Name(variables[0].name.clone());
        declared.push(self.ending_here(start, Kind::Variables(variables)));
        Some(name)
    }

    fn cases(&mut self) -> Option<Vec<Case>> {
        let mut cases: Vec<Case> = Vec::new();
        while self.cursor.peek().is_some() {
            if matches!(self.cursor.ahead(0), "case" | "default") {
                let label = if self.cursor.advance()?.is("case") { Some(self.assignment()?) } else { None };
                self.expect(":")?;
                cases.push(Case { label, body: Vec::new() });
            } else {
                let statement = self.statement();
                // A label inside a statement is a jump into it.
                if hides_label(&statement) {
                    return None;
                }
                cases.last_mut()?.body.push(statement);
            }
        }
        Some(cases)
    }
}

fn hides_label(statement: &Statement) -> bool {
    match &statement.kind {
        Kind::Unread(tokens) => tokens.iter().any(|token| token.is("case") || token.is("default")),
        Kind::Block(block) => block.iter().any(hides_label),
        Kind::If(_, then, otherwise) => hides_label(then) || otherwise.as_deref().is_some_and(hides_label),
        Kind::Loop { body, .. } | Kind::Each(_, _, body) => hides_label(body),
        _ => false,
    }
}
