//! A parser for the C++ that models hold. It never fails: a statement or declaration that it does not know is kept as
//! unread, and the next is parsed. Each rule gives `None` where the tokens do not fit it.

mod declarations;
mod expressions;
mod statements;

use std::rc::Rc;

use itertools::Itertools;

use super::syntax::{Excerpt, Expression, Item, Passage, Snippet, Statement, StatementKind, TypeName};
use super::tokens::{Cursor, Kind, Token};

/// How deep a syntax tree may be. What is deeper is left unread.
pub(super) const MOST_NESTING: usize = 150;

/// Words that cannot name anything.
const KEYWORDS: &str = "alignof asm break case catch class const constexpr continue decltype default delete do else enum \
    extern for friend goto if inline mutable namespace new operator private protected public return sizeof static struct \
    switch template throw try typedef typename union using virtual volatile while";

/// The words that built-in types are made of.
const BUILT_IN: &str = "signed unsigned short long char int bool float double void auto";

pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

pub(super) struct Parser<'t> {
    code: &'t Rc<Snippet>,
    cursor: Cursor<'t>,
    /// Tells `(T) - x` from `(y) - x`.
    is_type: &'t dyn Fn(&str) -> bool,
    depth: usize,
}

impl<'t> Parser<'t> {
    pub fn new(passage: &'t Passage, is_type: &'t dyn Fn(&str) -> bool) -> Parser<'t> {
        Parser { code: &passage.code, cursor: Cursor::new(&passage.tokens), is_type, depth: 0 }
    }

    pub fn declarations(mut self) -> Vec<Item> {
        self.items()
    }

    /// A function's body. A jump to a label leaves all of it unread.
    pub fn body(mut self) -> Vec<Statement> {
        let tokens = self.cursor.rest();
        if tokens.iter().any(|token| token.is("goto")) {
            return vec![Statement { kind: StatementKind::Unread(tokens.to_vec()), at: self.excerpt(tokens) }];
        }
        self.statements()
    }

    /// A guard is a function's body, or a bare expression.
    pub fn guard(mut self) -> Vec<Statement> {
        let tokens = self.cursor.rest();
        let bare = self.attempt(|parser| {
            let expression = parser.expression()?;
            parser.cursor.take(";");
            parser.cursor.peek().is_none().then_some(expression)
        });
        match bare {
            Some(bare) => vec![Statement { kind: StatementKind::Return(Some(bare)), at: self.excerpt(tokens) }],
            None => self.body(),
        }
    }

    pub fn whole_type(mut self) -> Option<TypeName> {
        self.within(self.cursor.rest(), Parser::type_with_arrays)
    }

    pub fn whole_expression(mut self) -> Option<Expression> {
        self.within(self.cursor.rest(), Parser::expression)
    }

    /// Follows a rule, and goes back if it does not fit.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (cursor, depth) = (self.cursor, self.depth);
        let result = self.deepen().and_then(|()| rule(self));
        if result.is_none() {
            self.cursor = cursor;
        }
        self.depth = depth;
        result
    }

    fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= MOST_NESTING).then_some(())
    }

    /// Follows a rule that has to use up `tokens`.
    fn within<T>(&mut self, tokens: &'t [Token], rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = std::mem::replace(&mut self.cursor, Cursor::new(tokens));
        let result = self.attempt(rule).filter(|_| self.cursor.peek().is_none());
        self.cursor = outer;
        result
    }

    /// Follows a rule for what is between `opener` and its partner.
    fn bracketed<T>(&mut self, opener: &str, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let tokens = self.group(opener)?;
        self.within(tokens, rule)
    }

    fn group(&mut self, opener: &str) -> Option<&'t [Token]> {
        self.cursor.is_at(opener).then(|| self.cursor.take_group())?
    }

    /// Follows a rule to the end of the tokens, with commas between.
    fn listed<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut list = Vec::new();
        while self.cursor.peek().is_some() {
            list.push(rule(self)?);
            if !self.cursor.take(",") {
                break;
            }
        }
        Some(list)
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.cursor.take(text).then_some(())
    }

    fn word(&mut self) -> Option<&'t str> {
        let word = self.cursor.ahead(0);
        if is_among(word, KEYWORDS) || is_among(word, BUILT_IN) {
            return None;
        }
        self.cursor.take_kind(Kind::Word).map(|_| word)
    }

    /// A name with its scopes. In an expression, `<` opens template arguments only if `(`, `{` or `::` follows them.
    fn name(&mut self, is_type: bool) -> Option<String> {
        let mut name = String::from(if self.cursor.take("::") { "::" } else { "" });
        loop {
            if self.cursor.take("operator") {
                let mark = self.cursor.advance().filter(|mark| mark.kind == Kind::Mark && self.cursor.is_at("("))?;
                return Some(format!("{name}operator{}", mark.text));
            }
            name.push_str(self.word()?);
            let may_be_template = is_type || name.contains("::") || (self.is_type)(&name);
            let arguments = |parser: &mut Self| {
                parser.template_arguments()?;
                (is_type || matches!(parser.cursor.ahead(0), "(" | "{" | "::")).then_some(())
            };
            let start = self.cursor;
            if may_be_template && self.cursor.is_at("<") && self.attempt(arguments).is_some() {
                name.push_str(&self.cursor.since(start).iter().map(|token| &token.text).join(" "));
            }
            if self.cursor.ahead(1) == "~" || !self.cursor.take("::") {
                return Some(name);
            }
            name.push_str("::");
        }
    }

    fn template_arguments(&mut self) -> Option<()> {
        const MOST_TOKENS: usize = 100;
        self.expect("<")?;
        let mut depth = 1;
        for _ in 0..MOST_TOKENS {
            match &*self.cursor.advance()?.text {
                "<" => depth += 1,
                ">" if depth == 1 => return Some(()),
                ">" => depth -= 1,
                ";" | "{" | "}" | "&&" | "||" | "?" => return None,
                _ => {}
            }
        }
        None
    }

    fn skip_attributes(&mut self) {
        while self.cursor.is_at("[") && self.cursor.ahead(1) == "[" || self.cursor.take("__attribute__") {
            self.cursor.skip();
        }
    }

    /// Moves past something that could not be parsed: to a semicolon, or the end of a body in braces.
    fn recover(&mut self) -> &'t [Token] {
        let start = self.cursor;
        while let Some(token) = self.cursor.peek() {
            self.cursor.skip();
            let goes_on = matches!(self.cursor.ahead(0), "else" | "catch")
                || token.is("{") && matches!(self.cursor.ahead(0), ";" | "," | "." | "(");
            if (token.is(";") || token.is("{")) && !goes_on {
                break;
            }
        }
        self.cursor.since(start)
    }

    fn excerpt(&self, tokens: &[Token]) -> Excerpt {
        Excerpt::of(self.code, tokens)
    }
}
