//! Art, the textual UML-RT of Code RealTime.

use std::rc::Rc;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;

use super::design::{
    Capsule, Change, Design, MOST_NESTING, Place, Port, Protocol, Step, Transition, Trigger, Vertex, Word, behavior,
};
use crate::cpp::tokens::{Cursor, Kind, Token, tokenize};
use crate::cpp::{Behavior, ClassText, DATA, Part, Signal, Snippet};
use crate::machine::{StateKind, TransitionKind};

const PORT_WORDS: [&str; 6] = ["service", "behavior", "notify", "unwired", "publish", "subscribe"];

struct Parser<'s, 't> {
    source: &'s Source,
    cursor: Cursor<'t>,
    /// For errors at the end of the file.
    last: Option<&'t Token>,
}

pub(super) fn read(source: &Source) -> Step<Design<'_>> {
    if source.text().len() > crate::LONGEST_CODE {
        let most = crate::LONGEST_CODE >> 20;
        return Err(Diagnostic::error(format!("{} holds more than the limit of {most} MiB of Art", source.name())));
    }
    let tokens = without_properties(&tokenize(source.text()));
    if let Some(open) = tokens.last().filter(|last| last.kind == Kind::Unclosed) {
        let what = if open.text.starts_with('`') { "C++ has no closing backtick" } else { "comment is never closed" };
        return Err(source.error(open.span.clone(), format!("this {what}")));
    }
    let (mut parser, mut design) = (
        Parser { source, cursor: Cursor::new(&tokens), last: tokens.last() },
        Design { sources: vec![source], ..Design::default() },
    );
    while parser.cursor.peek().is_some() {
        parser.element(&mut design)?;
    }
    Ok(design)
}

/// Properties are for diagrams and the code generator, and may stand almost anywhere.
fn without_properties(tokens: &[Token]) -> Vec<Token> {
    let (mut cursor, mut kept) = (Cursor::new(tokens), Vec::new());
    while let Some(token) = cursor.peek() {
        let mut beyond = cursor;
        if (0..5).map(|distance| cursor.ahead(distance)).eq(["[", "[", "rt", "::", "properties"]) {
            if beyond.take_group().is_some() {
                cursor = beyond;
                continue;
            }
            return [kept, cursor.rest().to_vec()].concat();
        }
        kept.push(token.clone());
        cursor.advance();
    }
    kept
}

fn within(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}.{name}") }
}

impl<'s> Parser<'s, '_> {
    fn here(&self) -> Place<'s> {
        Place { source: self.source, span: self.cursor.peek().or(self.last).map_or(0..0, |token| token.span.clone()) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        self.here().error(match self.cursor.peek() {
            None => format!("expected {what} after this, but the file ends"),
            Some(token) if token.kind == Kind::Backticked => format!("expected {what}, but found C++"),
            Some(token) => format!("expected {what}, but found `{}`", token.text.chars().take(40).format("")),
        })
    }

    fn expect(&mut self, text: &str) -> Step {
        if self.cursor.take(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn word(&mut self, what: &str) -> Step<Word<'s>> {
        let at = self.here();
        let token = self.cursor.take_kind(Kind::Word).ok_or_else(|| self.expected(what))?;
        Ok(Word { text: token.text.to_string(), at })
    }

    fn no_word(&self) -> Word<'s> {
        Word { text: String::new(), at: self.here() }
    }

    fn optional_code(&mut self) -> Option<Rc<Snippet>> {
        let at = self.here();
        self.cursor.take_kind(Kind::Backticked).map(|token| at.snippet(token.text.trim_matches('`')))
    }

    fn code(&mut self) -> Step<Rc<Snippet>> {
        self.optional_code().ok_or_else(|| self.expected("C++ between backticks"))
    }

    /// Follows a rule for each of a list with commas, up to `closer`.
    fn listed(&mut self, closer: &str, mut rule: impl FnMut(&mut Self) -> Step) -> Step {
        loop {
            rule(self)?;
            if !self.cursor.take(",") {
                return self.expect(closer);
            }
        }
    }

    /// Follows a rule for each declaration between braces.
    fn braced(&mut self, mut rule: impl FnMut(&mut Self) -> Step) -> Step {
        let opener = self.here();
        self.expect("{")?;
        while !self.cursor.take("}") {
            if self.cursor.peek().is_none() {
                return Err(opener.error("this `{` is never closed"));
            } else if !self.cursor.take(";") {
                rule(self)?;
            }
        }
        Ok(())
    }

    fn change(&mut self) -> Change {
        let words = [("redefine", Change::Redefine), ("exclude", Change::Exclude)];
        words.into_iter().find(|(word, _)| self.cursor.take(word)).map_or(Change::Add, |(_, change)| change)
    }

    /// `[[rt::KIND]]` and its C++.
    fn declarations(&mut self) -> Step<(String, Rc<Snippet>)> {
        ["[", "[", "rt", "::"].iter().try_for_each(|mark| self.expect(mark))?;
        let kind = self.word("a kind of code, such as `decl`")?.text;
        ["]", "]"].iter().try_for_each(|mark| self.expect(mark))?;
        Ok((kind, self.code()?))
    }

    fn element(&mut self, design: &mut Design<'s>) -> Step {
        let mut is_abstract = self.cursor.take("abstract");
        // What a template's parameters stand for is not known, so the code that uses them is opaque.
        if self.cursor.take("template") {
            while !self.cursor.take(">") {
                self.cursor.advance().ok_or_else(|| self.expected("`>`"))?;
            }
            is_abstract |= self.cursor.take("abstract");
        }
        match self.cursor.ahead(0) {
            ";" => drop(self.cursor.advance()),
            "[" => design.files.push(self.declarations()?.1),
            "protocol" => self.protocol(design)?,
            "capsule" | "class" => self.capsule(design, is_abstract)?,
            _ => return Err(self.expected("`capsule`, `protocol`, `class` or `[[rt::decl]]`")),
        }
        Ok(())
    }

    fn protocol(&mut self, design: &mut Design<'s>) -> Step {
        self.expect("protocol")?;
        let name = self.word("the protocol's name")?;
        let base = self.cursor.take(":").then(|| self.word("the name of a protocol")).transpose()?;
        let mut protocol = Protocol { name, base, incoming: Vec::new(), outgoing: Vec::new() };
        self.braced(|parser| {
            let signals = match parser.cursor.ahead(0) {
                "[" => return parser.declarations().map(|(_, code)| design.files.push(code)),
                "in" => &mut protocol.incoming,
                "out" => &mut protocol.outgoing,
                _ => return Err(parser.expected("`in` or `out`")),
            };
            parser.cursor.advance();
            parser.listed(";", |parser| {
                parser.cursor.take("redefine");
                parser.signal(false).map(|signal| signals.push(signal))
            })
        })?;
        design.protocols.push(protocol);
        Ok(())
    }

    /// An event or a trigger operation, with its parameters.
    fn signal(&mut self, has_names: bool) -> Step<Signal> {
        let mut signal = Signal { name: self.word("the event's name")?.text, parameters: Vec::new(), has_names };
        self.expect("(")?;
        if !self.cursor.take(")") {
            self.listed(")", |parser| {
                let ty = parser.code()?;
                let name = parser.cursor.take_kind(Kind::Word).filter(|_| has_names);
                signal.parameters.push((name.map_or(DATA, |name| &name.text).into(), ty));
                parser.cursor.take("=").then(|| parser.code()).transpose().map(drop)
            })?;
        }
        Ok(signal)
    }

    fn capsule(&mut self, design: &mut Design<'s>, is_abstract: bool) -> Step {
        let is_capsule = self.cursor.advance().is_some_and(|word| word.is("capsule"));
        let mut capsule = Capsule::new(self.word("a name")?, is_abstract);
        let mut class = ClassText::new(&capsule.name.text, true);
        let mut separator = ":";
        while self.cursor.take(std::mem::replace(&mut separator, ",")) {
            if let Some(code) = self.optional_code() {
                class.bases.extend(code.text.split_whitespace().last().map(String::from));
                continue;
            }
            let base = self.word("the name of a base")?;
            class.bases.insert(0, base.text.clone());
            capsule.base = is_capsule.then_some(base);
        }
        self.braced(|parser| match parser.cursor.ahead(0) {
            "[" => {
                let (kind, code) = parser.declarations()?;
                if kind == "decl" { &mut class.members } else { &mut class.surroundings }.push(code);
                Ok(())
            }
            _ => parser.member(&mut capsule, &mut design.parts),
        })?;
        name_overloads(&mut capsule);
        design.capsules.push(capsule);
        design.classes.push(class);
        Ok(())
    }

    fn member(&mut self, capsule: &mut Capsule<'s>, parts: &mut Vec<Part>) -> Step {
        let word = self.cursor.ahead(0);
        if word == "port" || PORT_WORDS.contains(&word) {
            return self.ports(capsule);
        }
        let expected = self.expected("a port, a part, `connect`, `trigger` or `statemachine`");
        self.cursor.advance();
        match word {
            "statemachine" => self.braced(|parser| parser.in_state(capsule, "", None)),
            "trigger" => self.listed(";", |parser| parser.signal(true).map(|signal| capsule.operations.push(signal))),
            "connect" => {
                let one = self.path()?;
                self.expect("with")?;
                capsule.bindings.push([one.text, self.path()?.text]);
                self.expect(";")
            }
            "part" | "fixed" | "optional" | "plugin" => {
                self.cursor.take("part");
                self.listed(";", |parser| parser.part().map(|part| parts.push(part)))
            }
            _ => Err(expected),
        }
    }

    fn part(&mut self) -> Step<Part> {
        self.change();
        let mut part = Part { name: self.word("the part's name")?.text, capsule: String::new(), most: Some(1) };
        if self.cursor.take(":") && self.optional_code().is_none() {
            part.capsule = self.word("the name of a capsule")?.text;
        }
        while self.cursor.is_at("[") {
            match self.cursor.take_group().unwrap_or_default() {
                [first, ..] if first.is("[") => drop(self.code()?),
                bounds => part.most = bounds.last().and_then(|last| last.text.rsplit('.').next()?.parse().ok()),
            }
        }
        Ok(part)
    }

    fn ports(&mut self, capsule: &mut Capsule<'s>) -> Step {
        let mut words = Vec::new();
        while PORT_WORDS.contains(&self.cursor.ahead(0)) {
            words.extend(self.cursor.advance().map(|word| &*word.text));
        }
        self.expect("port")?;
        let (is_behavior, notifies) =
            (words.iter().any(|word| !matches!(*word, "service" | "notify")), words.contains(&"notify"));
        self.listed(";", |parser| {
            let (change, name, is_conjugated) =
                (parser.change(), parser.word("the port's name")?, parser.cursor.take("~"));
            let mut port =
                Port { name, change, protocol: None, is_conjugated, is_behavior, notifies, multiplicity: None };
            if change != Change::Exclude {
                parser.expect(":")?;
                port.protocol = Some(parser.word("the name of a protocol")?);
            }
            if parser.cursor.take("[") {
                let at = parser.here();
                let number = parser.cursor.take_kind(Kind::Number).map(|number| at.snippet(&number.text));
                port.multiplicity = Some(number.map_or_else(|| parser.code(), Ok)?);
                parser.expect("]")?;
            }
            capsule.ports.push(port);
            Ok(())
        })
    }

    /// A name, perhaps with others after dots.
    fn path(&mut self) -> Step<Word<'s>> {
        let mut path = self.word("a name")?;
        while self.cursor.take(".") {
            let part = self.word("a name")?;
            (path.text, path.at.span.end) = (within(&path.text, &part.text), part.at.span.end);
        }
        Ok(path)
    }

    /// A declaration in the state machine, or in the state that is `holder` among the vertices and has the key `parent`.
    fn in_state(&mut self, capsule: &mut Capsule<'s>, parent: &str, holder: Option<usize>) -> Step {
        let word = if self.cursor.ahead(1) == ":" { "" } else { self.cursor.ahead(0) };
        let kind = match (word, holder) {
            ("state", _) => StateKind::Plain,
            ("choice", _) => StateKind::Choice,
            ("junction", _) => StateKind::Junction,
            ("entrypoint", Some(_)) => StateKind::EntryPoint,
            ("exitpoint", Some(_)) => StateKind::ExitPoint,
            ("entry" | "exit", Some(holder)) => {
                self.cursor.advance();
                let action = Some(behavior(self.code()?, capsule));
                let state = &mut capsule.vertices[holder];
                *if word == "entry" { &mut state.entry } else { &mut state.exit } = action;
                return self.expect(";");
            }
            ("entry" | "exit" | "entrypoint" | "exitpoint", None) => {
                return Err(self.here().error(format!("`{word}` belongs in a state")));
            }
            _ => return self.transition(capsule, parent),
        };
        self.cursor.advance();
        self.listed(";", |parser| {
            let (change, name) = (parser.change(), parser.word("a name")?);
            let (key, at) = (within(parent, &name.text), capsule.vertices.len());
            if key.matches('.').count() >= MOST_NESTING {
                return Err(name.at.error(format!("states are nested deeper than the limit of {MOST_NESTING}")));
            }
            capsule.vertices.push(Vertex::new(key.clone(), parent, name, change, Some(kind)));
            let has_body = kind == StateKind::Plain && parser.cursor.is_at("{");
            if has_body { parser.braced(|parser| parser.in_state(capsule, &key, Some(at))) } else { Ok(()) }
        })
    }

    /// The key of a transition's end. Every state has an initial pseudostate and histories without declaring them.
    fn end(&mut self, capsule: &mut Capsule<'s>, parent: &str) -> Step<Word<'s>> {
        let mut name = self.path()?;
        let implied = match &*name.text {
            "initial" => Some(None),
            "history" if self.cursor.take("*") => {
                name.text.push('*');
                Some(Some(StateKind::DeepHistory))
            }
            "history" => Some(Some(StateKind::ShallowHistory)),
            _ => None,
        };
        let key = within(parent, &name.text);
        capsule
            .vertices
            .extend(implied.map(|kind| Vertex::new(key.clone(), parent, name.clone(), Change::Imply, kind)));
        Ok(Word { text: key, at: name.at })
    }

    fn transition(&mut self, capsule: &mut Capsule<'s>, parent: &str) -> Step {
        let change = self.change();
        if change == Change::Exclude {
            return self.listed(";", |parser| {
                let name = parser.word("the name of a transition")?;
                capsule.transitions.push(Transition::new(within(parent, &name.text), parent, name, change));
                Ok(())
            });
        }
        if self.cursor.peek().is_none_or(|next| next.kind != Kind::Word) {
            return Err(self.expected("a state or a transition"));
        }
        let is_named = change == Change::Redefine || self.cursor.ahead(1) == ":";
        let name = if is_named {
            self.word("a name").and_then(|name| self.expect(":").map(|()| name))?
        } else {
            self.no_word()
        };
        let key = if is_named { within(parent, &name.text) } else { String::new() };
        let mut transition = Transition::new(key, parent, name, change);
        if self.cursor.is_at("on") && !parent.is_empty() {
            transition.source = Some(Word { text: parent.into(), at: self.here() });
            transition.kind = Some(TransitionKind::Internal);
        } else {
            transition.source = Some(self.end(capsule, parent)?);
            self.expect("->")?;
            (transition.target, transition.kind) = (Some(self.end(capsule, parent)?), Some(TransitionKind::External));
        }
        let mut separator = "on";
        while self.cursor.take(std::mem::replace(&mut separator, ",")) {
            transition.triggers.push(self.trigger(capsule)?);
        }
        transition.guard = self.guard("when", capsule)?;
        transition.effect = self.optional_code().map(|code| behavior(code, capsule));
        capsule.transitions.push(transition);
        self.expect(";")
    }

    fn guard(&mut self, opener: &str, capsule: &Capsule) -> Step<Option<Rc<Behavior>>> {
        self.cursor.take(opener).then(|| Ok(behavior(self.code()?, capsule))).transpose()
    }

    fn trigger(&mut self, capsule: &Capsule) -> Step<Trigger<'s>> {
        let (port, at) = (self.no_word(), self.here());
        let (port, signal) = if self.cursor.ahead(1) == "(" {
            (port, Word { text: signature(&self.signal(true)?), at })
        } else {
            let port = self.word("the name of a port")?;
            self.expect(".")?;
            let at = self.here();
            (
                port,
                if self.cursor.take("*") {
                    Word { text: "*".into(), at }
                } else {
                    self.word("the name of an event, or `*`")?
                },
            )
        };
        let guard = self.guard("[", capsule)?;
        guard.iter().try_for_each(|_| self.expect("]"))?;
        Ok(Trigger { port, signal, guard })
    }
}

fn signature(operation: &Signal) -> String {
    let types = operation.parameters.iter().map(|(_, ty)| ty.text.split_whitespace().join(" "));
    format!("{}({})", operation.name, types.format(", "))
}

/// A trigger operation goes by its name, with its types if it is overloaded.
fn name_overloads(capsule: &mut Capsule) {
    let counts = capsule.operations.iter().map(|operation| operation.name.clone()).counts();
    for operation in capsule.operations.iter_mut().filter(|operation| counts[&operation.name] > 1) {
        operation.name = signature(operation);
    }
    for Trigger { signal, .. } in capsule.transitions.iter_mut().flat_map(|transition| &mut transition.triggers) {
        let end = signal.text.find('(').filter(|&end| counts.get(&signal.text[..end]).is_none_or(|&count| count == 1));
        signal.text.truncate(end.unwrap_or(signal.text.len()));
    }
}
