//! Literals, names, calls, and the forms that start with a keyword.

use fewest_model::Diagnostic;
use itertools::Itertools;

use super::{Argument, Binding, Dialect, Parsed, Parser, is_word_character, token_length, unsupported};
use crate::functions::{Function, Sort, pattern};
use crate::graph::{Id, Loop, Op};
use crate::value::{Kind, Temporal, Value, number};

/// The words that end a name which nothing declares.
const KEYWORDS: [&str; 11] =
    ["and", "or", "in", "then", "else", "between", "return", "satisfies", "instance", "not", "if"];

/// ZEN's functions whose second argument is worked out for each item, which it calls `#`.
const CLOSURES: [&str; 8] = ["map", "flatMap", "filter", "count", "one", "some", "none", "all"];

/// Each entry of a context in FEEL is a name, and all names are tried wherever a value starts.
const MOST_ENTRIES: usize = 10_000;

impl Parser<'_, '_> {
    pub(super) fn primary(&mut self) -> Parsed {
        let starts_number = |text: &str| text.starts_with(|character: char| character.is_ascii_digit());
        // A name may start with a digit, as `2nd driver` does.
        if starts_number(self.rest.strip_prefix('.').unwrap_or(self.rest)) && self.known_name().is_none() {
            return self.number();
        }
        if self.rest.starts_with('"') || self.is_zen() && self.rest.starts_with('\'') {
            return self.text().map(|text| self.graph.constant(text));
        }
        if let Some(subject) = self.subject.filter(|_| self.rest.starts_with(if self.is_zen() { '$' } else { '?' })) {
            self.subject_uses += 1;
            self.advance(1);
            return Ok(subject);
        }
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("[") {
            return self.separated("]", Self::expression).map(|items| self.graph.add(Op::List, &items));
        }
        if self.eat("{") {
            return self.record();
        }
        if !self.is_zen() && self.eat("@") {
            let text = self.text()?;
            return Temporal::parse(&text)
                .map(|own| self.graph.constant(Value::Temporal(own)))
                .ok_or_else(|| no_moment(&text));
        }
        if self.is_zen() && self.rest.starts_with('`') {
            return Err(unsupported("text in backticks"));
        }
        self.named()
    }

    fn number(&mut self) -> Parsed {
        let digits =
            |from: usize| from + self.rest[from..].bytes().take_while(|b| b.is_ascii_digit() || *b == b'_').count();
        let is_digit_after = |at: usize, marks: &[&str]| {
            marks
                .iter()
                .find(|&&mark| {
                    self.rest[at..].strip_prefix(mark).is_some() && digits(at + mark.len()) > at + mark.len()
                })
                .map(|mark| digits(at + mark.len()))
        };
        let mut end = digits(0);
        end = is_digit_after(end, &["."]).unwrap_or(end);
        end = is_digit_after(end, &["e", "E", "e-", "E-", "e+", "E+"]).unwrap_or(end);
        let text = self.advance(end).replace('_', "");
        let number = number::parse(&text).ok_or_else(|| Diagnostic::error("a number is out of range"))?;
        Ok(self.graph.constant(Value::Number(number)))
    }

    fn text(&mut self) -> Parsed<String> {
        let mut characters = self.rest.chars();
        let quote =
            characters.next().filter(|own| "\"'".contains(*own)).ok_or_else(|| self.unexpected("text in quotes"))?;
        let mut text = String::new();
        loop {
            match characters.next().ok_or_else(|| Diagnostic::error("no quote closes this text"))? {
                character if character == quote => break,
                '\\' if !self.is_zen() => match characters.next() {
                    Some('n') => text.push('\n'),
                    Some('t') => text.push('\t'),
                    Some('r') => text.push('\r'),
                    Some(own @ ('"' | '\'' | '\\')) => text.push(own),
                    Some('u') => {
                        let code = u32::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16);
                        text.push(code.ok().and_then(char::from_u32).ok_or_else(|| unsupported("this `\\u` escape"))?);
                    }
                    other => text.extend(std::iter::once('\\').chain(other)),
                },
                character => text.push(character),
            }
        }
        self.advance(self.rest.len() - characters.as_str().len());
        Ok(text)
    }

    fn record(&mut self) -> Parsed {
        let outer = self.locals.len();
        let fields = self.separated("}", |parser| {
            if parser.locals.len() >= MOST_ENTRIES {
                return Err(Diagnostic::error(format!(
                    "this context has more than the limit of {MOST_ENTRIES} entries"
                )));
            }
            let name = if parser.rest.starts_with(['"', '\'']) { parser.text()? } else { parser.words()? };
            parser.expect(":")?;
            let value = parser.expression()?;
            parser.locals.extend((!parser.is_zen()).then(|| (name.clone(), value)));
            Ok((name.into(), value))
        });
        self.locals.truncate(outer);
        Ok(self.graph.record(fields?))
    }

    /// The length of the name that would start here if nothing were declared: in FEEL, words up to a keyword.
    fn words_length(&self) -> usize {
        let word =
            |from: usize| self.rest[from..].find(|c| !is_word_character(c)).map_or(self.rest.len(), |at| from + at);
        let mut end = word(0);
        while end > 0 && !self.is_zen() {
            let next = self.rest.len() - self.rest[end..].trim_start().len();
            if word(next) == next || KEYWORDS.contains(&&self.rest[next..word(next)]) {
                break;
            }
            end = word(next);
        }
        end
    }

    /// A name that nothing declares, with single spaces, or as it stands between backticks.
    fn words(&mut self) -> Parsed<String> {
        if let Some((name, _)) = self.rest.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
            self.advance(name.len() + 2);
            return Ok(name.to_owned());
        }
        match self.words_length() {
            0 => Err(self.unexpected("a name or a value")),
            length => Ok(self.advance(length).split_whitespace().join(" ")),
        }
    }

    /// The longest of `names` that starts here, after its length in the text. Of equals it is the last.
    fn longest<'n>(&self, names: impl Iterator<Item = &'n str>) -> Option<(usize, String)> {
        let found = names.filter_map(|name| Some((token_length(self.rest, name)?, name)));
        let (length, name) = found.max_by_key(|&(length, name)| (length, self.rest.starts_with(name)))?;
        Some((length, name.to_owned()))
    }

    /// Takes a declared name, unless the words here go on beyond it.
    fn name(&mut self, declared: Option<(usize, String)>) -> Parsed<String> {
        let Some((length, name)) = declared.filter(|own| own.0 >= self.words_length()) else { return self.words() };
        self.advance(length);
        Ok(name)
    }

    pub(super) fn field_name(&mut self) -> Parsed<String> {
        let declared = self.graph.field_names.iter().map(String::as_str).filter(|_| !self.is_zen());
        self.name(self.longest(declared))
    }

    fn known_name(&self) -> Option<(usize, String)> {
        let names = self.scope.names.iter().map(|own| &own.0).chain(self.locals.iter().map(|own| &own.0));
        let is_name = |name: &&str| self.sees(name) && number::parse(name).is_none();
        self.longest(names.map(String::as_str).chain(self.scope.subject_name).filter(is_name))
    }

    fn named(&mut self) -> Parsed {
        let known = self.known_name().filter(|own| own.0 >= self.words_length());
        let call_length =
            |name: &str| token_length(self.rest, name).filter(|&end| self.rest[end..].trim_start().starts_with('('));
        let is_call = |name: &str| call_length(name).is_some();
        let builtins = Function::all(self.scope.dialect).filter_map(|own| Some((call_length(own.name())?, own)));
        let is_hidden = |(length, function): &(usize, Function)| {
            matches!(self.scope.get(function.name()), Some(Binding::Function(_)))
                || known.as_ref().is_some_and(|own| own.0 > *length)
        };
        if let Some((length, function)) = builtins.max_by_key(|own| own.0).filter(|own| !is_hidden(own)) {
            self.advance(length);
            return self.call(function);
        }
        if let Some(closure) = CLOSURES.into_iter().find(|name| self.is_zen() && is_call(name)) {
            return self.closure(closure);
        }
        if known.is_none()
            && let Some(id) = self.keyword_form()?
        {
            return Ok(id);
        }
        let name = &*self.name(known)?;
        let local = self.locals.iter().rfind(|own| own.0 == name).map(|own| Binding::Value(own.1));
        if let Some(subject) = self.subject.filter(|_| local.is_none() && self.scope.subject_name == Some(name)) {
            self.subject_uses += 1;
            return Ok(subject);
        }
        match (local.or_else(|| self.scope.get(name).cloned()), self.open) {
            (Some(Binding::Value(id)), _) => Ok(id),
            (Some(Binding::Function(expand)), _) => {
                let arguments = self.arguments()?;
                expand(self.graph, arguments)
            }
            (None, _) if self.sees("(") => Err(self.unknown_function(name)),
            (None, Some(record)) => Ok(self.graph.field(record, name)),
            (None, None) => {
                let names = self.scope.names.iter().map(|own| own.0.as_str());
                Err(Diagnostic::error(format!("nothing is called `{name}`")).with_nearest(name, names))
            }
        }
    }

    fn unknown_function(&self, name: &str) -> Diagnostic {
        let error = unsupported(format_args!("the function `{name}`"));
        match fewest_model::nearest(name, Function::all(self.scope.dialect).map(Function::name)) {
            _ if ["today", "now", "rand"].contains(&name) => error.with_help("its result varies; make it an input"),
            Some(nearest) => error.with_help(format!("the nearest that is supported is `{nearest}`")),
            None => error,
        }
    }

    fn keyword_form(&mut self) -> Parsed<Option<Id>> {
        let constants = [("true", Value::Bool(true)), ("false", Value::Bool(false)), ("null", Value::Null)];
        if let Some((_, value)) = constants.into_iter().find(|(word, _)| self.eat(word)) {
            return Ok(Some(self.graph.constant(value)));
        }
        if self.is_zen() {
            return if self.rest.starts_with('$') { Err(unsupported("`$` here")) } else { Ok(None) };
        }
        let loops = [("for", Loop::Map), ("some", Loop::Some), ("every", Loop::Every)];
        Ok(Some(if self.eat("if") {
            let condition = self.expression()?;
            self.expect("then")?;
            self.branches(condition, "else")?
        } else if self.eat("not") {
            self.nested(Self::primary).map(|condition| self.graph.not(condition))?
        } else if let Some((_, kind)) = loops
            .into_iter()
            .find(|own| self.sees(own.0) && self.rest.split_whitespace().contains(&"in") && self.eat(own.0))
        {
            self.iteration(kind)?
        } else if self.sees("function") {
            return Err(unsupported("a function that is defined in an expression"));
        } else {
            return Ok(None);
        }))
    }

    fn iteration(&mut self, kind: Loop) -> Parsed {
        let name = self.words()?;
        self.expect("in")?;
        let list = self.expression()?;
        if self.sees("..") {
            return Err(unsupported("a loop over a range"));
        }
        let item = self.graph.item(list);
        self.locals.push((name, item));
        let has_inner = self.eat(",");
        let body = match has_inner {
            true if kind == Loop::Map => Err(unsupported("a `for` over several lists")),
            true => self.nested(|parser| parser.iteration(kind)),
            false => {
                self.expect(if kind == Loop::Map { "return" } else { "satisfies" }).and_then(|()| self.expression())
            }
        };
        self.locals.pop();
        Ok(self.graph.add(Op::Loop(kind), &[item, body?]))
    }

    fn closure(&mut self, name: &str) -> Parsed {
        self.advance(name.len());
        let (_, list, _) = (self.expect("(")?, self.expression()?, self.expect(",")?);
        let item = self.graph.item(list);
        self.locals.push(("#".to_owned(), item));
        let body = self.expression();
        self.locals.pop();
        let kind = match name {
            "map" | "flatMap" => Loop::Map,
            "some" | "none" => Loop::Some,
            "all" => Loop::Every,
            _ => Loop::Filter,
        };
        let result = self.graph.add(Op::Loop(kind), &[item, body?]);
        self.expect(")")?;
        let mut call = |name: &str| self.graph.add(Op::Call(Function::known(Dialect::Zen, name)), &[result]);
        Ok(match name {
            "flatMap" => call("flatten"),
            "count" => call("len"),
            "one" => {
                let (count, one) = (call("len"), self.graph.constant(1));
                self.graph.compare(fewest_logic::Comparison::Equal, count, one)
            }
            "none" => self.graph.not(result),
            _ => result,
        })
    }

    fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.expect("(")?;
        self.separated(")", |parser| {
            let length = parser.words_length();
            let is_named = !parser.is_zen() && length > 0 && parser.rest[length..].trim_start().starts_with(':');
            let name =
                is_named.then(|| parser.advance(length).split_whitespace().join(" ")).inspect(|_| _ = parser.eat(":"));
            Ok((name, parser.expression()?))
        })
    }

    fn call(&mut self, function: Function) -> Parsed {
        let (names, mut arguments): (Vec<_>, Vec<Id>) = self.arguments()?.into_iter().unzip();
        let name = function.name();
        let lists = match name {
            "concatenate" | "union" => arguments.len(),
            _ => usize::from(function.argument_sort() == Sort::Of(Kind::List)),
        };
        arguments.iter_mut().take(lists).for_each(|argument| *argument = self.graph.as_list(*argument));
        if names.iter().any(Option::is_some) {
            return Err(unsupported(format_args!("naming the arguments of `{name}`")));
        }
        if !function.takes(arguments.len()) {
            return Err(Diagnostic::error(format!("`{name}` does not take {} arguments", arguments.len())));
        }
        let result = self.graph.add(Op::Call(function), &arguments);
        let text = |at: usize| self.graph.value(*arguments.get(at)?)?.text();
        let has_failed = self.graph.value(result) == Some(&Value::Null);
        match (name, text(0), text(1)) {
            ("date" | "time" | "date and time" | "duration", Some(text), _) if has_failed => Err(no_moment(text)),
            ("matches" | "replace", _, Some(own)) if pattern(&own.into(), None).is_none() => {
                Err(unsupported(format_args!("the pattern `{own}`")))
            }
            _ => Ok(result),
        }
    }
}

fn no_moment(text: &str) -> Diagnostic {
    if text.contains('@') {
        return unsupported(format_args!("the named time zone in `{text}`"))
            .with_help("write an offset, such as +01:00");
    }
    Diagnostic::error(format!("`{text}` is not a valid date, time or duration of this kind"))
        .with_help("write 2024-02-29, 09:30:00, 2024-02-29T09:30:00, P1Y6M or P2DT12H")
}
