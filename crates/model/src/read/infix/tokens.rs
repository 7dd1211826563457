//! The words and signs of infix constraints, and of the rest of CTWedge.

use winnow::Parser;
use winnow::ascii::{digit1, till_line_ending};
use winnow::combinator::{alt, delimited, dispatch, not, opt, peek, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, none_of, one_of, take_until, take_while};

use crate::source::span_within;

type Scanned<T> = Result<T, EmptyError>;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::read) enum Kind {
    /// A keyword, a parameter or a value, such as `and`, `net.mode` or `16MP`.
    Word,
    /// A number without a sign.
    Number,
    /// The content of quotes.
    Text(String),
    /// The content of backticks: always a parameter.
    Name(String),
    /// An operator, or any other character.
    Sign,
    /// A quote or comment that nothing closes.
    Unclosed,
    End,
}

#[derive(Clone, Debug)]
pub(in crate::read) struct Token<'t> {
    pub kind: Kind,
    /// The token as written, a slice of the scanned text.
    pub text: &'t str,
}

/// Tokens that are scanned one ahead of the parser.
#[derive(Clone)]
pub(in crate::read) struct Tokens<'t> {
    pub next: Token<'t>,
    /// The text of the token before `next`.
    pub last: &'t str,
    rest: &'t str,
    whole: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Tokens<'t> {
        let start = &text[..0];
        let mut tokens = Tokens { next: Token { kind: Kind::End, text: start }, last: start, rest: text, whole: text };
        tokens.take();
        tokens
    }

    pub fn take(&mut self) -> Token<'t> {
        self.last = self.next.text;
        // The end stands right after the last token, so that a message about it shows that token's line.
        let end = Token { kind: Kind::End, text: &self.last[self.last.len()..] };
        let scanned = preceded(space, kind.with_taken()).parse_next(&mut self.rest);
        std::mem::replace(&mut self.next, scanned.map_or(end, |(kind, text)| Token { kind, text }))
    }

    /// Whether this sign, or this word in any case, comes next.
    pub fn sees(&self, text: &str) -> bool {
        self.next.text.eq_ignore_ascii_case(text)
    }

    /// Takes the next token if [`Tokens::sees`] it.
    pub fn eat(&mut self, text: &str) -> bool {
        self.sees(text).then(|| self.take()).is_some()
    }

    /// Takes the next token, and with it the words and numbers that `sign` joins to it without any space.
    pub fn take_joined(&mut self, sign: &str) -> &'t str {
        let (first, mut length) = (self.next.text, self.next.text.len());
        let is_adjacent = |one: &str, next: &str| one.as_bytes().as_ptr_range().end == next.as_ptr();
        self.take();
        while self.sees(sign) && is_adjacent(self.last, self.next.text) {
            let part = self.ahead().next;
            if !matches!(part.kind, Kind::Word | Kind::Number) || !is_adjacent(self.next.text, part.text) {
                break;
            }
            length += self.take().text.len() + self.take().text.len();
        }
        &self.whole[span_within(self.whole, first).start..][..length]
    }

    /// The tokens after the next one.
    pub fn ahead(&self) -> Tokens<'t> {
        let mut ahead = self.clone();
        ahead.take();
        ahead
    }

    /// The complaint that the next token is not `wanted`.
    pub fn complaint(&self, wanted: &str) -> String {
        match self.next.kind {
            Kind::Unclosed => format!("nothing closes this {}", self.next.text),
            _ => format!("expected {wanted}"),
        }
    }
}

fn space(input: &mut &str) -> Scanned<()> {
    let blanks = take_while(1.., char::is_whitespace).void();
    let comment = alt((("//", till_line_ending).void(), ("/*", take_until(0.., "*/"), "*/").void()));
    repeat(0.., alt((blanks, comment))).parse_next(input)
}

fn kind(input: &mut &str) -> Scanned<Kind> {
    let unclosed = || any.value(Kind::Unclosed);
    dispatch! {peek(any);
        mark @ ('"' | '\'') => alt((quoted(mark).map(Kind::Text), unclosed())),
        // Spreadsheets and word processors curl quotes as they are typed.
        '“' | '„' => alt((delimited(any, take_while(0.., |c| !"”“\n".contains(c)), one_of(['”', '“'])).map(|text: &str| Kind::Text(text.to_owned())), unclosed())),
        '`' => alt((quoted('`').map(Kind::Name), unclosed())),
        first if is_in_word(first) => alt((number.value(Kind::Number), word.value(Kind::Word))),
        _ => alt(("/*".value(Kind::Unclosed), sign.value(Kind::Sign))),
    }
    .parse_next(input)
}

fn sign<'t>(input: &mut &'t str) -> Scanned<&'t str> {
    let comparison = alt(("==", "!=", "<>", "<=", ">="));
    alt(("<=>", "<->", "=>", "->", comparison, "&&", "||", "..", any.take())).parse_next(input)
}

/// A backslash escapes only the quote mark and itself, so a Windows path can be written as it is.
fn quoted<'t>(mark: char) -> impl Parser<&'t str, String, EmptyError> {
    delimited(mark, repeat(0.., alt((preceded('\\', one_of([mark, '\\'])), none_of([mark, '\n'])))), mark)
}

fn number(input: &mut &str) -> Scanned<()> {
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    (digit1, opt(('.', digit1)), opt(exponent), not((opt('.'), one_of(is_in_word)))).void().parse_next(input)
}

fn word(input: &mut &str) -> Scanned<()> {
    let part = || take_while(1.., is_in_word);
    preceded(part(), repeat(0.., ('.', part()).void())).parse_next(input)
}

fn is_in_word(character: char) -> bool {
    match character {
        '_' | '$' => true,
        '“' | '”' | '„' => false,
        _ if character.is_ascii() => character.is_ascii_alphanumeric(),
        _ => !character.is_whitespace(),
    }
}
