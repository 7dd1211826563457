//! Expressions, by precedence climbing.

use super::{BUILT_IN, Parser, is_among};
use crate::cpp::syntax::{Brackets, Expression, TypeName};
use crate::cpp::tokens::Kind;

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const COMPOUNDED: [&str; 10] = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
const UNARY: [&str; 6] = ["-", "+", "!", "~", "*", "&"];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Expression> {
        self.attempt(|parser| {
            let mut expression = parser.assignment()?;
            while parser.cursor.take(",") {
                parser.deepen()?;
                expression = Expression::Binary(",", expression.into(), parser.assignment()?.into());
            }
            Some(expression)
        })
    }

    /// An expression with no comma at its top.
    pub(super) fn assignment(&mut self) -> Option<Expression> {
        self.attempt(|parser| {
            let left = parser.binary(0)?;
            if parser.cursor.take("?") {
                let then = parser.expression()?;
                parser.expect(":")?;
                return Some(Expression::Conditional(left.into(), then.into(), parser.assignment()?.into()));
            }
            let mark = parser.mark();
            let operator = COMPOUNDED.into_iter().find(|operator| mark.strip_suffix('=') == Some(operator));
            if operator.is_none() && mark != "=" {
                return Some(left);
            }
            parser.take_mark();
            Some(Expression::Assign(operator, left.into(), parser.assignment()?.into()))
        })
    }

    /// The next mark, with the two tokens of `>>` and `>>=` joined.
    fn mark(&self) -> &str {
        match self.cursor.rest() {
            [first, second, ..] if first.is(">") && !second.is_spaced && second.is(">") => ">>",
            [first, second, ..] if first.is(">") && !second.is_spaced && second.is(">=") => ">>=",
            _ => self.cursor.ahead(0),
        }
    }

    fn take_mark(&mut self) {
        if self.mark().starts_with(">>") {
            self.cursor.advance();
        }
        self.cursor.advance();
    }

    fn binary(&mut self, loosest: usize) -> Option<Expression> {
        let depth = self.depth;
        let mut left = self.unary()?;
        loop {
            let mark = self.mark();
            let mut levels = LEVELS.iter().enumerate().skip(loosest);
            let found = levels.find_map(|(level, marks)| Some((level, *marks.iter().find(|own| **own == mark)?)));
            let Some((level, operator)) = found else {
                self.depth = depth;
                return Some(left);
            };
            self.take_mark();
            self.deepen()?;
            left = Expression::Binary(operator, left.into(), self.binary(level + 1)?.into());
        }
    }

    fn unary(&mut self) -> Option<Expression> {
        self.attempt(|parser| {
            if let Some(ty) = parser.attempt(Parser::cast) {
                return Some(Expression::Cast(ty, parser.unary()?.into()));
            }
            let mark = parser.cursor.ahead(0);
            let operator = UNARY.into_iter().find(|operator| *operator == mark);
            if operator.is_none() && !matches!(mark, "++" | "--" | "sizeof" | "new" | "delete") {
                return parser.postfix();
            }
            parser.cursor.advance();
            match mark {
                "++" | "--" => {
                    let one = Expression::Number("1".into());
                    Some(Expression::Assign(Some(sign(mark)), parser.unary()?.into(), one.into()))
                }
                "sizeof" => {
                    let ty = parser.attempt(|parser| parser.bracketed("(", Parser::certain_type));
                    let object =
                        ty.map(|ty| Expression::Cast(ty, Expression::List(Vec::new(), Brackets::Round).into()));
                    Some(Expression::SizeOf(object.or_else(|| parser.unary())?.into()))
                }
                "new" => {
                    parser.type_with_arrays()?;
                    let has_arguments = matches!(parser.cursor.ahead(0), "(" | "{");
                    Some(Expression::New(if has_arguments { parser.arguments()? } else { Vec::new() }))
                }
                "delete" => {
                    parser.group("[");
                    Some(Expression::New(vec![parser.unary()?]))
                }
                _ => Some(Expression::Unary(operator?, parser.unary()?.into())),
            }
        })
    }

    /// The `(T)` of a cast. An unknown name is a type if an operand follows at once.
    fn cast(&mut self) -> Option<TypeName> {
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(")")?;
        let next = self.cursor.peek()?;
        let starts_operand = next.kind != Kind::Mark || next.is("!") || next.is("~");
        (starts_operand || self.is_certain(&ty)).then_some(ty)
    }

    fn certain_type(&mut self) -> Option<TypeName> {
        self.type_name().filter(|ty| self.is_certain(ty))
    }

    fn is_certain(&self, ty: &TypeName) -> bool {
        match ty {
            TypeName::Named(name) => name.split(' ').any(|word| is_among(word, BUILT_IN)) || (self.is_type)(name),
            _ => true,
        }
    }

    fn postfix(&mut self) -> Option<Expression> {
        let mut expression = self.primary()?;
        loop {
            let mark = self.cursor.ahead(0);
            expression = match mark {
                "(" => Expression::Call(expression.into(), self.arguments()?),
                "[" => Expression::Index(expression.into(), self.bracketed("[", Parser::expression)?.into()),
                "." | "->" | "++" | "--" => {
                    self.cursor.advance();
                    match mark {
                        "." => Expression::Member(expression.into(), self.name(false)?),
                        "->" => Expression::Member(Expression::Unary("*", expression.into()).into(), self.name(false)?),
                        _ => Expression::Postfix(sign(mark), expression.into()),
                    }
                }
                _ => return Some(expression),
            };
            self.deepen()?;
        }
    }

    pub(super) fn list(&mut self) -> Option<Expression> {
        let brackets = if self.cursor.is_at("{") { Brackets::Curly } else { Brackets::Round };
        Some(Expression::List(self.arguments()?, brackets))
    }

    /// The values between the next parentheses or braces.
    fn arguments(&mut self) -> Option<Vec<Expression>> {
        let tokens = self.cursor.take_group()?;
        self.within(tokens, |parser| {
            parser.listed(|parser| {
                let is_designated = parser.cursor.take(".");
                let value = parser.assignment()?;
                Some(if is_designated { Expression::Unary(".", value.into()) } else { value })
            })
        })
    }

    fn primary(&mut self) -> Option<Expression> {
        let (start, token) = (self.cursor, self.cursor.peek()?);
        match (token.kind, &*token.text) {
            (Kind::Number, _) => self.cursor.advance().map(|_| Expression::Number(token.text.clone())),
            (Kind::Quoted, _) => self.quoted(),
            (_, "(") => self.bracketed("(", Parser::expression),
            (_, "{") => self.list(),
            (_, "[") => {
                while self.group("{").is_none() {
                    self.cursor.peek().filter(|token| !token.is(";"))?;
                    self.cursor.skip();
                }
                Some(Expression::Lambda(self.cursor.since(start).to_vec()))
            }
            (_, "static_cast" | "reinterpret_cast" | "const_cast" | "dynamic_cast") => {
                self.cursor.advance();
                self.expect("<")?;
                let ty = self.type_name()?;
                self.expect(">")?;
                Some(Expression::Cast(ty, self.bracketed("(", Parser::expression)?.into()))
            }
            (_, word) if is_among(word, BUILT_IN) => {
                self.cursor.advance();
                Some(Expression::Cast(TypeName::Named(word.into()), self.list()?.into()))
            }
            _ => {
                let name = self.name(false)?;
                if self.cursor.is_at("{") {
                    return Some(Expression::Cast(TypeName::Named(name), self.list()?.into()));
                }
                Some(Expression::Name(name))
            }
        }
    }

    /// A character, or strings that stand side by side.
    fn quoted(&mut self) -> Option<Expression> {
        let mut text = Some(String::new());
        while let Some(token) = self.cursor.take_kind(Kind::Quoted) {
            if let Some(inner) = token.text.strip_prefix('\'') {
                return Some(match unescape(inner.strip_suffix('\'')?).as_deref() {
                    Some(&[byte]) => Expression::Character((byte as i8).into()),
                    _ => Expression::Unknown,
                });
            }
            token.text.split_once('"')?.1.find('"')?;
            let inner = token.text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"'));
            let piece = inner.and_then(unescape).and_then(|bytes| String::from_utf8(bytes).ok());
            text = text.zip(piece.filter(|piece| !piece.contains('\0'))).map(|(text, piece)| text + &piece);
        }
        Some(text.map_or(Expression::Unknown, Expression::Text))
    }
}

fn sign(step: &str) -> &'static str {
    if step == "++" { "+" } else { "-" }
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 8));
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if length > 0 {
            bytes.push(u8::from_str_radix(&digits[..length], radix).ok()?);
            rest = &digits[length..];
        } else {
            bytes.push(b"\n\t\r\x07\x08\x0c\x0b\\'\"?"["ntrabfv\\'\"?".find(escape.chars().next()?)?]);
            rest = &escape[1..];
        }
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
