//! Types, and declarations of variables, functions, classes and enums.

use super::{BUILT_IN, Parser, is_among};
use crate::cpp::macros::BUILD_SETTING;
use crate::cpp::syntax::{Function, Item, Passage, TypeName, Variable};
use crate::cpp::tokens::{Cursor, Kind};

/// Words before a declaration that change nothing here.
const IDLE_WORDS: &str = "inline explicit mutable register typename friend thread_local struct class enum union";

/// What a declaration says before the first name.
struct Specifiers {
    ty: TypeName,
    is_static: bool,
    is_extern: bool,
    is_virtual: bool,
    is_typedef: bool,
}

impl Parser<'_> {
    pub(super) fn items(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        while self.cursor.peek().is_some() {
            let known = items.len();
            if self.attempt(|parser| parser.item(&mut items)).is_none() {
                items.truncate(known);
                items.push(Item::Unread(self.recover().to_vec()));
            }
        }
        items
    }

    fn braced_items(&mut self) -> Option<Vec<Item>> {
        self.bracketed("{", |parser| Some(parser.items()))
    }

    fn item(&mut self, items: &mut Vec<Item>) -> Option<()> {
        self.skip_attributes();
        match [0, 1, 2].map(|distance| self.cursor.ahead(distance)) {
            [";" | "public" | "protected" | "private" | ":" | "else", ..] => drop(self.cursor.advance()),
            // Both branches of an undecided `#if` are declared; where they clash, the name is unknown.
            ["if", _, BUILD_SETTING] | ["extern", "\"C\"", "{"] => (0..2).for_each(|_| self.cursor.skip()),
            ["{", ..] => items.extend(self.braced_items()?),
            ["namespace", ..] => {
                self.cursor.advance();
                match self.name(false) {
                    Some(name) => items.push(Item::Namespace(name, self.braced_items()?)),
                    None => items.extend(self.braced_items()?),
                }
            }
            ["using", name, "="] => {
                (0..3).for_each(|_| self.cursor.skip());
                items.push(Item::Alias(name.into(), self.type_with_arrays()?));
            }
            ["using" | "friend" | "static_assert" | "~", ..] | ["virtual", "~", _] => drop(self.recover()),
            ["class" | "struct", _, ";"] => drop(self.recover()),
            _ => return self.declaration(items),
        }
        Some(())
    }

    fn declaration(&mut self, items: &mut Vec<Item>) -> Option<()> {
        let start = self.cursor;
        let specifiers = self.specifiers(Some(items))?;
        if self.cursor.is_at("(")
            && let TypeName::Named(name) = &specifiers.ty
        {
            items.push(Item::Function(self.function(name.clone(), TypeName::Named("void".into()), false)?));
            return Some(());
        }
        while !self.cursor.take(";") {
            let (ty, name) = (self.pointers(specifiers.ty.clone())?, self.name(false)?);
            let function = |parser: &mut Self| parser.function(name.clone(), ty.clone(), specifiers.is_virtual);
            if let Some(function) = self.attempt(function) {
                items.push(Item::Function(function));
                return Some(());
            }
            let variable = self.variable(start, &specifiers, ty, name)?;
            items.push(if specifiers.is_typedef {
                Item::Alias(variable.name, variable.ty)
            } else {
                Item::Variable(variable)
            });
            if !self.cursor.is_at(";") {
                self.expect(",")?;
            }
        }
        Some(())
    }

    /// Classes and enums that are defined on the way go to `items`.
    fn specifiers(&mut self, mut items: Option<&mut Vec<Item>>) -> Option<Specifiers> {
        let (mut words, mut name) = (Vec::new(), None);
        loop {
            self.skip_attributes();
            let word = self.cursor.ahead(0);
            if let Some(items) = items.as_deref_mut()
                && matches!(word, "struct" | "class" | "enum")
                && let Some((defined, item)) = self.attempt(Parser::definition)
            {
                items.push(item);
                name = Some(defined);
            } else if [BUILT_IN, IDLE_WORDS, "const constexpr volatile static extern virtual typedef"]
                .iter()
                .any(|words| is_among(word, words))
            {
                words.push(word);
                self.cursor.advance();
            } else if name.is_none() && !words.iter().any(|word| is_among(word, BUILT_IN)) {
                name = Some(self.name(true)?);
            } else {
                break;
            }
        }
        let has = |word| words.contains(&word);
        let name = name.unwrap_or_else(|| built_in(&words));
        // What is volatile may change at any time, so it gets a type that is not interpreted.
        let ty = TypeName::Named(if has("volatile") { format!("volatile {name}") } else { name });
        Some(Specifiers {
            ty: if has("const") || has("constexpr") { TypeName::Constant(ty.into()) } else { ty },
            is_static: has("static"),
            is_extern: has("extern"),
            is_virtual: has("virtual"),
            is_typedef: has("typedef"),
        })
    }

    /// A class or an enum with its body, and its name.
    fn definition(&mut self) -> Option<(String, Item)> {
        let keyword = self.cursor.advance()?;
        let is_scoped = self.cursor.take("class") || self.cursor.take("struct");
        self.skip_attributes();
        let unnamed = format!("(unnamed at {}+{})", self.code.site, keyword.span.start).replace([':', '<'], " ");
        let name = self.name(false).unwrap_or(unnamed);
        self.cursor.take("final");
        let has_bases = self.cursor.take(":");
        if keyword.is("enum") {
            let underlying = if has_bases { Some(self.type_name()?) } else { None };
            let value = |parser: &mut Self| {
                let name = parser.word()?.to_owned();
                Some((name, if parser.cursor.take("=") { Some(parser.assignment()?) } else { None }))
            };
            let values = self.bracketed("{", |parser| parser.listed(value))?;
            return Some((name.clone(), Item::Enum { name, is_scoped, underlying, values }));
        }
        let bases = if has_bases { self.listed(Parser::base)? } else { Vec::new() };
        Some((name.clone(), Item::Class { name, bases, members: self.braced_items()? }))
    }

    fn base(&mut self) -> Option<String> {
        while ["public", "protected", "private", "virtual"].iter().any(|word| self.cursor.take(word)) {}
        self.name(true)
    }

    fn pointers(&mut self, mut ty: TypeName) -> Option<TypeName> {
        for _ in 0..8 {
            ty = match self.cursor.ahead(0) {
                "*" => TypeName::Pointer(ty.into()),
                "&" | "&&" => TypeName::Reference(ty.into()),
                "const" => TypeName::Constant(ty.into()),
                _ => return Some(ty),
            };
            self.cursor.advance();
        }
        None
    }

    fn arrays(&mut self, element: TypeName) -> Option<TypeName> {
        if !self.cursor.is_at("[") {
            return Some(element);
        }
        let length = self.bracketed("[", |parser| Some(parser.expression().map(Box::new)))?;
        Some(TypeName::Array(self.attempt(|parser| parser.arrays(element))?.into(), length))
    }

    pub(super) fn type_name(&mut self) -> Option<TypeName> {
        let ty = self.specifiers(None)?.ty;
        self.pointers(ty)
    }

    /// A cast has no use for these, and trying them there would parse `a[b[c]]` twice at every level.
    pub(super) fn type_with_arrays(&mut self) -> Option<TypeName> {
        let ty = self.type_name()?;
        self.arrays(ty)
    }

    /// What follows a variable's name.
    fn variable(&mut self, start: Cursor, specifiers: &Specifiers, ty: TypeName, name: String) -> Option<Variable> {
        let mut ty = self.arrays(ty)?;
        if self.cursor.is_at(":") && self.cursor.rest().get(1).is_some_and(|next| next.kind == Kind::Number) {
            (0..2).for_each(|_| self.cursor.skip());
            ty = TypeName::Named("bit field".into());
        }
        let initial = match self.cursor.ahead(0) {
            "=" => self.cursor.advance().and_then(|_| self.assignment()).map(Some)?,
            "(" | "{" => Some(self.list()?),
            _ => None,
        };
        let (is_static, is_extern) = (specifiers.is_static, specifiers.is_extern);
        Some(Variable { name, ty, initial, is_static, is_extern, at: self.excerpt(self.cursor.since(start)) })
    }

    pub(super) fn local_variables(&mut self) -> Option<Vec<Variable>> {
        let start = self.cursor;
        let specifiers = self.specifiers(None).filter(|specifiers| !specifiers.is_typedef)?;
        let variables = self.listed(|parser| {
            let (ty, name) = (parser.pointers(specifiers.ty.clone())?, parser.word()?);
            parser.variable(start, &specifiers, ty, name.into())
        });
        variables.filter(|variables| !variables.is_empty())
    }

    pub(super) fn parameter(&mut self) -> Option<Variable> {
        let start = self.cursor;
        let specifiers = self.specifiers(None)?;
        let (ty, name) = (self.pointers(specifiers.ty.clone())?, self.word().unwrap_or_default());
        self.variable(start, &specifiers, ty, name.into())
    }

    /// What follows a function's name.
    fn function(&mut self, name: String, mut result: TypeName, mut is_virtual: bool) -> Option<Function> {
        let mut parameters = self.bracketed("(", |parser| parser.listed(Parser::parameter))?;
        parameters.retain(|parameter| !matches!(&parameter.ty, TypeName::Named(name) if name == "void"));
        while let Some(word) = self.cursor.take_kind(Kind::Word) {
            is_virtual |= word.is("override") || word.is("final");
            self.group("(");
        }
        if self.cursor.take("->") {
            result = self.type_name()?;
        }
        let initializer = |parser: &mut Self| Some((parser.name(true)?, parser.list()?));
        let initializers = if self.cursor.take(":") { self.listed(initializer)? } else { Vec::new() };
        let body = if self.cursor.take("=") {
            self.cursor.advance()?.is("default").then_some(&[][..])
        } else if self.cursor.take(";") {
            None
        } else {
            Some(self.group("{")?)
        };
        let body = body.map(|tokens| Passage { code: self.code.clone(), tokens: tokens.into() });
        Some(Function { name, result, parameters, is_virtual, initializers, body })
    }
}

/// The usual spelling of the built-in type that `words` name.
fn built_in(words: &[&str]) -> String {
    let has = |word: &&str| words.contains(word);
    let base = match ["char", "short", "double", "long", "float", "bool", "void", "auto"].into_iter().find(has) {
        Some("double") if has(&"long") => "long double",
        Some("char") if has(&"signed") => "signed char",
        base => base.unwrap_or("int"),
    };
    if has(&"unsigned") { format!("unsigned {base}") } else { base.into() }
}
