//! Text as tokens, and a cursor over them. Art is cut up the same way, with C++ between backticks as one token.

use std::rc::Rc;

use fewest_model::Span;

/// Longest first. `>>` is two tokens, since it may close two templates.
const MARKS: [&str; 22] = [
    "<<=", "...", "::", "->", "++", "--", "<<", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "##",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// In double or single quotes, which the text keeps, as it does a prefix or suffix.
    Quoted,
    Mark,
    /// A line that starts with `#`.
    Directive,
    Backticked,
    /// A comment or a backtick that is never closed.
    Unclosed,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    /// Where it stands. What a macro gives stands where the macro is used.
    pub span: Span,
    /// Whether a space or comment comes before it.
    pub is_spaced: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }
}

pub(crate) fn tokenize(text: &str) -> Vec<Token> {
    let (mut tokens, mut at, mut is_spaced) = (Vec::new(), 0, true);
    let mut starts_line = true;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            '\\' if rest.starts_with("\\\n") => (None, 2),
            '/' if rest.starts_with("//") => (None, line_length(rest)),
            '/' if rest.starts_with("/*") => {
                rest[2..].find("*/").map_or((Some(Kind::Unclosed), rest.len()), |end| (None, end + 4))
            }
            '#' if starts_line => (Some(Kind::Directive), directive_length(rest)),
            '`' => match rest[1..].find('`') {
                Some(end) => (Some(Kind::Backticked), end + 2),
                None => (Some(Kind::Unclosed), rest.len()),
            },
            _ => {
                let (kind, length) = plain_token(rest, first);
                (Some(kind), length)
            }
        };
        if let Some(kind) = kind {
            tokens.push(Token { kind, text: rest[..length].into(), span: at..at + length, is_spaced });
        }
        is_spaced = kind.is_none();
        starts_line = first == '\n' || starts_line && is_spaced;
        at += length;
    }
    tokens
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|character| !is_in_word(character)).unwrap_or(text.len())
}

/// Up to the first end of a line that has no backslash before it.
fn line_length(text: &str) -> usize {
    text.match_indices('\n').map(|(end, _)| end).find(|&end| !text[..end].ends_with('\\')).unwrap_or(text.len())
}

/// A comment that opens on the line may close on a later one.
fn directive_length(text: &str) -> usize {
    let line = &text[..line_length(text)];
    let open = line.rfind("/*").filter(|&open| !line[open..].contains("*/") && !line[open..].contains('"'));
    open.filter(|&open| !line[..open].contains("//")).unwrap_or(line.len())
}

fn plain_token(text: &str, first: char) -> (Kind, usize) {
    let starts_with_digit = |text: &str| text.starts_with(|character: char| character.is_ascii_digit());
    if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        let mut before = first;
        let ends = |character: char| {
            let is_sign = matches!(character, '+' | '-') && matches!(before, 'e' | 'E' | 'p' | 'P');
            before = character;
            !(is_in_word(character) || matches!(character, '.' | '\'') || is_sign)
        };
        return (Kind::Number, text.find(ends).unwrap_or(text.len()));
    }
    let word = word_length(text);
    if matches!(&text[..word], "" | "L" | "u" | "U" | "u8" | "R" | "LR" | "uR" | "UR" | "u8R")
        && let Some(quoted) = quoted_length(&text[word..], text[..word].ends_with('R'))
    {
        return (Kind::Quoted, word + quoted + word_length(&text[word + quoted..]));
    }
    if word > 0 {
        return (Kind::Word, word);
    }
    (Kind::Mark, MARKS.iter().find(|mark| text.starts_with(**mark)).map_or(first.len_utf8(), |mark| mark.len()))
}

fn quoted_length(text: &str, is_raw: bool) -> Option<usize> {
    let quote = text.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    if is_raw {
        let closer = format!("){}\"", &text[1..text.bytes().take(18).position(|byte| byte == b'(')?]);
        return Some(text.find(&closer).map_or(text.len(), |end| end + closer.len()));
    }
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' => return Some(at),
            _ if character == quote => return Some(at + 1),
            _ => {}
        }
    }
    Some(text.len())
}

/// A position in tokens.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'t> {
    tokens: &'t [Token],
    at: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(tokens: &'t [Token]) -> Cursor<'t> {
        Cursor { tokens, at: 0 }
    }

    pub fn rest(&self) -> &'t [Token] {
        &self.tokens[self.at..]
    }

    pub fn peek(&self) -> Option<&'t Token> {
        self.rest().first()
    }

    /// The text of the token that many ahead, or nothing past the end.
    pub fn ahead(&self, distance: usize) -> &'t str {
        self.rest().get(distance).map_or("", |token| &token.text)
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.ahead(0) == text
    }

    pub fn advance(&mut self) -> Option<&'t Token> {
        self.peek().inspect(|_| self.at += 1)
    }

    /// Moves past `text` if it is next.
    pub fn take(&mut self, text: &str) -> bool {
        self.is_at(text) && self.advance().is_some()
    }

    pub fn take_kind(&mut self, kind: Kind) -> Option<&'t Token> {
        self.peek().filter(|token| token.kind == kind).inspect(|_| self.at += 1)
    }

    /// Moves past a bracket and its partner, and gives what is between them. Without a partner it moves to the end.
    pub fn take_group(&mut self) -> Option<&'t [Token]> {
        if !matches!(self.ahead(0), "(" | "[" | "{") {
            return None;
        }
        let (start, mut depth) = (self.at, 0);
        loop {
            match &*self.advance()?.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth == 1 => return Some(&self.tokens[start + 1..self.at - 1]),
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
        }
    }

    /// Moves past one token, or a whole group.
    pub fn skip(&mut self) {
        if self.take_group().is_none() {
            self.advance();
        }
    }

    /// The tokens that were passed since `earlier`.
    pub fn since(&self, earlier: Cursor) -> &'t [Token] {
        &self.tokens[earlier.at..self.at]
    }
}

/// Cuts at the commas that are in no bracket.
pub(crate) fn split_at_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let (mut cursor, mut parts) = (Cursor::new(tokens), Vec::new());
    while cursor.peek().is_some() {
        let start = cursor;
        while !matches!(cursor.ahead(0), "," | "") {
            cursor.skip();
        }
        parts.push(cursor.since(start));
        cursor.advance();
    }
    parts
}
