//! The preprocessor. A model's macros are gathered from all of its code first, since no build says what includes what.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::parse::is_among;
use super::tokens::{Cursor, Kind, Token, split_at_commas, tokenize};

/// The word that stands for the condition of an `#if` that only the build decides.
pub(super) const BUILD_SETTING: &str = "__build_setting";

/// How deep macros may nest, and how many tokens they may give in one piece of code. Past that they stay as written.
const MOST_NESTING: usize = 32;
const MOST_TOKENS: usize = 100_000;

/// Stands for code that is past a limit. No rule of the parser fits it, so it is opaque.
const UNREADABLE: &str = "TOO_LONG() ##";

/// Words that C++ takes for marks.
const SPELLED_MARKS: [(&str, &str); 8] = [
    ("and", "&&"),
    ("or", "||"),
    ("not", "!"),
    ("not_eq", "!="),
    ("bitand", "&"),
    ("bitor", "|"),
    ("xor", "^"),
    ("compl", "~"),
];

struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

impl Macro {
    fn is_like(&self, other: &Macro) -> bool {
        self.parameters == other.parameters
            && self.body.iter().map(|own| &own.text).eq(other.body.iter().map(|other| &other.text))
    }
}

/// By name. `None` marks one whose meaning depends on the file or the build.
pub(super) struct Macros(HashMap<Rc<str>, Option<Macro>>);

/// What the lines of an open `#if` are.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// Not taken, though a later one may be.
    Passed,
    /// Not taken, and no later one is.
    Over,
    Undecided,
}

impl Macros {
    pub fn new() -> Macros {
        let mut macros = Macros(HashMap::new());
        SPELLED_MARKS.iter().for_each(|(word, mark)| macros.define(&format!("{word} {mark}"), true));
        macros
    }

    /// Takes what follows `#define`.
    pub fn define(&mut self, definition: &str, is_certain: bool) {
        let tokens = tokenize(definition);
        let mut cursor = Cursor::new(&tokens);
        let Some(name) = cursor.take_kind(Kind::Word) else { return };
        let has_parameters = cursor.peek().is_some_and(|next| next.is("(") && !next.is_spaced);
        // These mean the same however they are defined, and are built in.
        if has_parameters && is_among(&name.text, "assert ASSERT FAIL PASS") {
            return;
        }
        let list = has_parameters.then(|| cursor.take_group()).flatten();
        let named = |token: &Token| if token.is("...") { "__VA_ARGS__".into() } else { token.text.clone() };
        let parameters = list.map(|list| list.iter().filter(|token| !token.is(",")).map(named).collect());
        let new = Macro { parameters, body: cursor.rest().to_vec() };
        let agrees = self.0.get(&name.text).is_none_or(|old| old.as_ref().is_some_and(|old| old.is_like(&new)));
        self.0.insert(name.text.clone(), (agrees && is_certain).then_some(new));
    }

    pub fn gather(&mut self, text: &str) {
        let mut open = Vec::new();
        let tokens = tokens_of(text);
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Directive) {
            self.follow(&tokens[at..], &mut open);
            if let ("define", definition) = directive(token)
                && is_live(&open)
            {
                self.define(definition, !open.contains(&Branch::Undecided));
            }
        }
    }

    /// The tokens that a compiler would see. Among statements, an undecided `#if` becomes an `if` on an unknown.
    pub fn expand(&self, text: &str) -> Vec<Token> {
        let (mut kept, mut open) = (Vec::new(), Vec::new());
        let tokens = tokens_of(text);
        for (at, token) in tokens.iter().enumerate() {
            if token.kind == Kind::Directive {
                let stand_in = self.follow(&tokens[at..], &mut open);
                if is_live(&open) {
                    kept.extend(tokenize(&stand_in).iter().map(|own| placed(own, token)));
                }
            } else if is_live(&open) {
                kept.push(token.clone());
            }
        }
        let mut expanded = Vec::with_capacity(kept.len());
        self.replace(&kept, &mut Vec::new(), &mut MOST_TOKENS.clone(), &mut expanded);
        expanded
    }

    /// Keeps track of the conditional directive that starts `tokens`, and gives the code that stands for it.
    fn follow(&self, tokens: &[Token], open: &mut Vec<Branch>) -> String {
        let (word, rest) = directive(&tokens[0]);
        let subject = tokenize(rest);
        let subject = if let [only] = &subject[..] { &*only.text } else { "" };
        let defines_it = |next: &Token| matches!(directive(next), ("define", rest) if tokenize(rest).first().is_some_and(|name| name.is(subject)));
        let is_defined = self.0.get(subject).is_some_and(Option::is_some);
        let branch = match (word, subject) {
            ("if" | "elif", "0") => Branch::Passed,
            ("if" | "elif", "1") | ("ifdef", "__cplusplus") | ("else", _) => Branch::Taken,
            ("ifndef", _) if tokens.get(1).is_some_and(defines_it) => Branch::Taken,
            ("ifdef", _) if is_defined => Branch::Taken,
            ("ifndef", _) if is_defined => Branch::Passed,
            _ => Branch::Undecided,
        };
        let before = if matches!(word, "elif" | "else" | "endif") { open.pop() } else { None };
        let (branch, stand_in) = match (word, before) {
            ("endif", Some(Branch::Undecided)) => return "}".into(),
            ("else", Some(Branch::Undecided)) => (Branch::Undecided, "} else {".into()),
            ("elif", Some(Branch::Undecided)) => (Branch::Undecided, format!("}} else if ({BUILD_SETTING}) {{")),
            ("elif" | "else", Some(Branch::Taken | Branch::Over)) => (Branch::Over, String::new()),
            ("if" | "ifdef" | "ifndef", _) | ("elif" | "else", Some(_)) => {
                (branch, if branch == Branch::Undecided { format!("if ({BUILD_SETTING}) {{") } else { String::new() })
            }
            _ => return String::new(),
        };
        open.push(if is_live(open) { branch } else { Branch::Over });
        stand_in
    }

    fn replace(&self, tokens: &[Token], active: &mut Vec<Rc<str>>, budget: &mut usize, expanded: &mut Vec<Token>) {
        let mut cursor = Cursor::new(tokens);
        while let Some(token) = cursor.advance() {
            let may_expand = *budget > 0 && active.len() < MOST_NESTING && !active.contains(&token.text);
            let found = self.0.get(&token.text).and_then(Option::as_ref).filter(|_| may_expand);
            let Some(found) = found.filter(|found| found.parameters.is_none() || cursor.is_at("(")) else {
                expanded.push(token.clone());
                continue;
            };
            let mut arguments = Vec::new();
            if found.parameters.is_some() {
                let written = cursor.take_group().unwrap_or_default();
                *budget = budget.saturating_sub(written.len());
                active.push("".into());
                self.replace(written, active, budget, &mut arguments);
                active.pop();
            }
            let last = &tokens[tokens.len() - cursor.rest().len() - 1];
            let whole = Token { span: token.span.start..last.span.end.max(token.span.end), ..token.clone() };
            let body = substitute(found, &arguments, budget).iter().map(|own| placed(own, &whole)).collect::<Vec<_>>();
            active.push(token.text.clone());
            self.replace(&body, active, budget, expanded);
            active.pop();
        }
    }
}

/// A macro's body with its arguments.
fn substitute(found: &Macro, arguments: &[Token], budget: &mut usize) -> Vec<Token> {
    let (parts, mut body) = (split_at_commas(arguments), Vec::<Token>::new());
    for token in &found.body {
        let piece = match found.parameters.iter().flatten().position(|parameter| *parameter == token.text) {
            Some(at) if token.is("__VA_ARGS__") => {
                arguments.get(parts.iter().take(at).map(|part| part.len() + 1).sum()..).unwrap_or_default()
            }
            Some(at) => parts.get(at).copied().unwrap_or_default(),
            None => std::slice::from_ref(token),
        };
        let Some(left) = budget.checked_sub(piece.iter().map(|token| 1 + token.text.len() / 16).sum()) else {
            *budget = 0;
            return tokenize(UNREADABLE);
        };
        *budget = left;
        let written = || piece.iter().map(|token| &token.text).join(" ");
        match body.pop_if(|last| last.is("#") || last.is("##")) {
            Some(mark) if mark.is("#") => body.extend(tokenize(&format!("{:?}", written()))),
            Some(_) => {
                let left = body.pop().map(|token| token.text).unwrap_or_default();
                body.extend(tokenize(&format!("{left}{}", written())));
            }
            None => body.extend_from_slice(piece),
        }
    }
    body
}

fn tokens_of(text: &str) -> Vec<Token> {
    tokenize(if text.len() > crate::LONGEST_CODE { UNREADABLE } else { text })
}

fn is_live(open: &[Branch]) -> bool {
    open.last().is_none_or(|branch| matches!(branch, Branch::Taken | Branch::Undecided))
}

/// A directive's word, and what follows.
fn directive(token: &Token) -> (&str, &str) {
    let text = token.text.strip_prefix('#').unwrap_or_default().trim_start();
    text.split_at(text.find(|character: char| !character.is_ascii_alphabetic()).unwrap_or(text.len()))
}

fn placed(token: &Token, place: &Token) -> Token {
    Token { span: place.span.clone(), ..token.clone() }
}
