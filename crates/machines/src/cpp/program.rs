//! Everything that a model's C++ declares, by name.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::macros::Macros;
use super::parse::Parser;
use super::syntax::{Expression, Function, Item, Passage, Snippet, TypeName, Variable};
use crate::machine::Site;

pub(super) type ClassId = usize;
pub(super) type EnumId = usize;

/// How many classes one may inherit from, and how many aliases may lead to a scope.
const MOST_ANCESTORS: usize = 64;

/// A place for instances of a capsule within another.
#[derive(Clone)]
pub(crate) struct Part {
    pub name: String,
    pub capsule: String,
    /// How many it can hold, if that is a plain number.
    pub most: Option<i128>,
}

/// A class that a model declares in its own terms: a capsule, or a class of UML.
pub(crate) struct ClassText {
    pub name: String,
    pub bases: Vec<String>,
    /// Declarations between its braces.
    pub members: Vec<Rc<Snippet>>,
    /// Declarations in its files, outside its braces.
    pub surroundings: Vec<Rc<Snippet>>,
    pub has_machine: bool,
}

impl ClassText {
    pub fn new(name: &str, has_machine: bool) -> ClassText {
        ClassText { name: name.into(), bases: Vec::new(), members: Vec::new(), surroundings: Vec::new(), has_machine }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Symbol {
    Namespace,
    Class(ClassId),
    Enum(EnumId),
    Alias(Scoped<TypeName>),
    Enumerator(EnumId, usize),
    /// A variable outside any object, by its position in [`Program::globals`].
    Global(usize),
    Field(ClassId, usize),
    /// Overloads, by their positions in [`Program::functions`].
    Functions(Vec<usize>),
    /// A name that is declared in several ways.
    Unclear,
}

/// A declaration, and the class or namespace in which its names are looked up.
#[derive(Clone, Debug)]
pub(super) struct Scoped<T> {
    pub scope: String,
    pub item: T,
}

pub(super) struct Class {
    /// With its scopes.
    pub name: String,
    /// As written, and the class if it is known.
    pub bases: Vec<(String, Option<ClassId>)>,
    pub fields: Vec<Variable>,
    pub has_machine: bool,
}

pub(super) struct Enum {
    pub name: String,
    pub underlying: Option<TypeName>,
    pub values: Vec<(String, Option<Expression>)>,
}

pub(crate) struct Program {
    macros: Macros,
    /// By whole name, each with the class whose files declare it.
    symbols: FxHashMap<String, (Symbol, Option<ClassId>)>,
    namespaces: Vec<String>,
    pub(super) parts: Vec<Part>,
    pub(super) classes: Vec<Class>,
    pub(super) enums: Vec<Enum>,
    pub(super) globals: Vec<Scoped<Variable>>,
    pub(super) functions: Vec<Scoped<Function>>,
    /// The words in declarations that could not be parsed.
    pub(super) unread: FxHashSet<Rc<str>>,
}

impl Program {
    pub fn new(files: &[Rc<Snippet>], classes: &[ClassText], parts: &[Part]) -> Program {
        let mut macros = Macros::new();
        let owned = classes.iter().flat_map(|class| class.members.iter().chain(&class.surroundings));
        files.iter().chain(owned).for_each(|snippet| macros.gather(&snippet.text));
        // The generated class has had each of these names.
        for name in classes.iter().filter(|class| class.has_machine).map(|class| &class.name) {
            macros.define(&format!("{name}_Actor {name}"), true);
            macros.define(&format!("Capsule_{name} {name}"), true);
        }
        let (symbols, namespaces, enums, globals, functions, unread) = Default::default();
        let mut program = Program {
            macros,
            symbols,
            namespaces,
            parts: parts.to_vec(),
            classes: Vec::new(),
            enums,
            globals,
            functions,
            unread,
        };
        let prelude = Snippet::new(include_str!("prelude.h").into(), Site::default());
        let tokens = Macros::new().expand(&prelude.text).into();
        program.declare("", None, Parser::new(&Passage { code: prelude, tokens }, &|_| false).declarations());
        for file in files {
            program.declare("", None, program.parse(file));
        }
        for class in classes {
            let members = class.members.iter().flat_map(|snippet| program.parse(snippet)).collect();
            let id = program.classes.len();
            program.declare(
                "",
                None,
                vec![Item::Class { name: class.name.clone(), bases: class.bases.clone(), members }],
            );
            program.classes[id].has_machine = class.has_machine;
            for snippet in &class.surroundings {
                program.declare("", Some(id), program.parse(snippet));
            }
        }
        program.link_bases();
        program
    }

    pub(super) fn passage(&self, code: &Rc<Snippet>) -> Passage {
        Passage { code: code.clone(), tokens: self.macros.expand(&code.text).into() }
    }

    fn parse(&self, code: &Rc<Snippet>) -> Vec<Item> {
        Parser::new(&self.passage(code), &|name| self.is_type("", name)).declarations()
    }

    fn declare(&mut self, scope: &str, owner: Option<ClassId>, items: Vec<Item>) {
        for item in items {
            match item {
                Item::Variable(variable) => self.declare_variable(scope, owner, variable),
                Item::Function(function) => self.declare_function(scope, owner, function),
                Item::Class { name, bases, members } => {
                    let name = self.insert(joined(scope, &name), owner, Symbol::Class(self.classes.len()));
                    let bases = bases.into_iter().map(|base| (base, None)).collect();
                    self.classes.push(Class { name: name.clone(), bases, fields: Vec::new(), has_machine: false });
                    self.declare(&name, owner, members);
                }
                Item::Enum { name, is_scoped, underlying, values } => {
                    let id = self.enums.len();
                    let name = self.insert(joined(scope, &name), owner, Symbol::Enum(id));
                    for (at, (value, _)) in values.iter().enumerate() {
                        for scope in [&name, scope].into_iter().take(if is_scoped { 1 } else { 2 }) {
                            self.insert(joined(scope, value), owner, Symbol::Enumerator(id, at));
                        }
                    }
                    self.enums.push(Enum { name, underlying, values });
                }
                Item::Alias(name, TypeName::Named(other)) if name == other => {}
                Item::Alias(name, item) => {
                    self.insert(joined(scope, &name), owner, Symbol::Alias(Scoped { scope: scope.into(), item }));
                }
                Item::Namespace(name, items) => {
                    let mut inner = scope.to_owned();
                    for part in name.split("::") {
                        inner = joined(&inner, part);
                        if self.symbols.insert(inner.clone(), (Symbol::Namespace, None)).is_none() {
                            self.namespaces.push(inner.clone());
                        }
                    }
                    self.declare(&inner, owner, items);
                }
                Item::Unread(tokens) => self.unread.extend(tokens.into_iter().map(|token| token.text)),
            }
        }
    }

    /// Gives the name under which the symbol went in. Where the files of two classes use one name, the later class
    /// gets its own within its scope.
    fn insert(&mut self, name: String, owner: Option<ClassId>, symbol: Symbol) -> String {
        match (self.symbols.get_mut(&name), owner) {
            (None, _) => drop(self.symbols.insert(name.clone(), (symbol, owner))),
            (Some((_, first)), Some(class)) if *first != owner => {
                return self.insert(joined(&self.classes[class].name, &name), None, symbol);
            }
            (Some((clashing, _)), _) => *clashing = Symbol::Unclear,
        }
        name
    }

    fn declare_variable(&mut self, scope: &str, owner: Option<ClassId>, mut variable: Variable) {
        let name = joined(scope, &variable.name);
        if let Some(class) = self.class_named(scope) {
            if !variable.is_static {
                self.insert(name, None, Symbol::Field(class, self.classes[class].fields.len()));
                return self.classes[class].fields.push(variable);
            }
            variable.is_extern = true;
        }
        let is_defined = |variable: &Variable| !variable.is_extern || variable.initial.is_some();
        if let Some((Symbol::Global(at), _)) = self.symbols.get(&name) {
            let old = &mut self.globals[*at].item;
            let is_member = variable.name.contains("::") || old.name.contains("::");
            if !is_defined(old) || is_member && variable.initial.is_some() {
                return *old = variable;
            } else if !is_defined(&variable) || is_member {
                return;
            }
        }
        let name = self.insert(name, owner, Symbol::Global(self.globals.len()));
        self.globals.push(Scoped { scope: outer(&name).into(), item: variable });
    }

    /// Joins a declaration and its definition: the one has the default arguments, and the other the names and the body.
    fn declare_function(&mut self, scope: &str, owner: Option<ClassId>, mut function: Function) {
        let mut name = joined(scope, &function.name);
        let twin = |program: &Program, name: &str| match program.symbols.get(name) {
            Some((Symbol::Functions(all), _)) => {
                all.iter().copied().find(|&at| signature(&program.functions[at].item) == signature(&function))
            }
            _ => None,
        };
        let is_clash = twin(self, &name).is_some_and(|at| self.functions[at].item.body.is_some());
        if let Some(class) = owner.filter(|_| is_clash && function.body.is_some() && self.symbols[&name].1 != owner) {
            name = joined(&self.classes[class].name, &name);
        }
        if let Some(at) = twin(self, &name) {
            let old = &mut self.functions[at].item;
            if function.body.is_some() {
                std::mem::swap(old, &mut function);
            }
            old.is_virtual |= function.is_virtual;
            old.body.take_if(|_| function.body.is_some());
            for (own, declared) in old.parameters.iter_mut().zip(function.parameters) {
                own.initial = own.initial.take().or(declared.initial);
            }
            return;
        }
        let at = self.functions.len();
        self.functions.push(Scoped { scope: outer(&name).into(), item: function });
        match self.symbols.get_mut(&name) {
            Some((Symbol::Functions(all), _)) => all.push(at),
            _ => drop(self.insert(name, owner, Symbol::Functions(vec![at]))),
        }
    }

    fn link_bases(&mut self) {
        for class in 0..self.classes.len() {
            for at in 0..self.classes[class].bases.len() {
                let Class { name, bases, .. } = &self.classes[class];
                let base = self.scope_named(outer(name), &bases[at].0).and_then(|base| self.class_named(&base));
                let is_sound = |&base: &ClassId| !self.lineage(base).contains(&class) && self.has_few_parts(base);
                self.classes[class].bases[at].1 = base.filter(is_sound);
            }
        }
    }

    /// Whether an object of the class has few base objects. An ancestor counts once for each way that leads to it.
    fn has_few_parts(&self, class: ClassId) -> bool {
        let mut open = vec![class];
        let parts = std::iter::from_fn(|| {
            let next = open.pop()?;
            open.extend(self.classes[next].bases.iter().filter_map(|base| base.1));
            Some(next)
        });
        parts.take(MOST_ANCESTORS).count() < MOST_ANCESTORS
    }

    /// A class and then its ancestors, the nearest first.
    pub(super) fn lineage(&self, class: ClassId) -> Vec<ClassId> {
        let (mut lineage, mut at) = (vec![class], 0);
        while let Some(&next) = lineage.get(at).filter(|_| at < MOST_ANCESTORS) {
            for base in self.classes[next].bases.iter().filter_map(|base| base.1) {
                if !lineage.contains(&base) {
                    lineage.push(base);
                }
            }
            at += 1;
        }
        lineage
    }

    pub(super) fn class_named(&self, whole: &str) -> Option<ClassId> {
        if let (Symbol::Class(class), _) = self.symbols.get(whole)? { Some(*class) } else { None }
    }

    pub(super) fn constructors(&self, class: ClassId) -> &[usize] {
        let name = &self.classes[class].name;
        match self.symbols.get(&joined(name, last_part(name))) {
            Some((Symbol::Functions(all), _)) => all,
            _ => &[],
        }
    }

    pub(super) fn is_type(&self, scope: &str, name: &str) -> bool {
        matches!(self.find(scope, name), Some(Symbol::Class(_) | Symbol::Enum(_) | Symbol::Alias(_)))
    }

    /// What `name` means to code in `scope`.
    pub(super) fn find(&self, scope: &str, name: &str) -> Option<&Symbol> {
        self.entry(scope, name, 0).map(|(_, symbol)| symbol)
    }

    /// What `name` means within a class or its ancestors.
    pub(super) fn member(&self, class: ClassId, name: &str) -> Option<&Symbol> {
        let scope = &self.classes[class].name;
        if name.contains("::") { self.find(scope, name) } else { self.within(scope, name).map(|(_, symbol)| symbol) }
    }

    fn scope_named(&self, scope: &str, name: &str) -> Option<String> {
        self.through_aliases(self.entry(scope, name, 0)?, 0).map(str::to_owned)
    }

    fn through_aliases<'p>(&'p self, (whole, symbol): (&'p str, &'p Symbol), depth: usize) -> Option<&'p str> {
        match symbol {
            Symbol::Alias(Scoped { scope, item: TypeName::Named(name) }) if depth < 4 => {
                self.through_aliases(self.entry(scope, name, depth + 1)?, depth + 1)
            }
            _ => Some(whole),
        }
    }

    fn entry(&self, scope: &str, name: &str, depth: usize) -> Option<(&str, &Symbol)> {
        let (scope, name) = name.strip_prefix("::").map_or((scope, name), |name| ("", name));
        let mut parts = name.split("::");
        let first = parts.next().filter(|_| !name.contains('<'))?;
        let mut scopes = std::iter::successors(Some(scope), |scope| (!scope.is_empty()).then(|| outer(scope)));
        let mut found = if first == "SUPER" {
            let base = self.classes[self.class_named(scope)?].bases.first()?.1?;
            self.within("", &self.classes[base].name)?
        } else {
            // Any namespace may be in use.
            let used = || self.namespaces.iter().filter_map(|scope| self.within(scope, first)).exactly_one().ok();
            scopes.find_map(|scope| self.within(scope, first)).or_else(used)?
        };
        for part in parts {
            found = self.within(self.through_aliases(found, depth)?, part)?;
        }
        Some(found)
    }

    /// Constructors are passed over, since their name means the class.
    fn within(&self, scope: &str, name: &str) -> Option<(&str, &Symbol)> {
        let own = |scope: &str| {
            let (whole, (symbol, _)) = self.symbols.get_key_value(&joined(scope, name))?;
            (last_part(scope) != name || !matches!(symbol, Symbol::Functions(_))).then_some((whole.as_str(), symbol))
        };
        let inherited =
            || self.lineage(self.class_named(scope)?).iter().find_map(|&class| own(&self.classes[class].name));
        own(scope).or_else(inherited)
    }
}

fn joined(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { format!("{scope}::{name}") }
}

fn outer(whole: &str) -> &str {
    whole.rsplit_once("::").map_or("", |(outer, _)| outer)
}

pub(super) fn last_part(whole: &str) -> &str {
    whole.rsplit_once("::").map_or(whole, |(_, last)| last)
}

/// What tells overloads apart.
fn signature(function: &Function) -> Vec<String> {
    fn spelled(ty: &TypeName) -> String {
        match ty {
            TypeName::Named(name) => last_part(name).into(),
            TypeName::Constant(inner) | TypeName::Reference(inner) => spelled(inner),
            TypeName::Pointer(inner) | TypeName::Array(inner, _) => spelled(inner) + "*",
        }
    }
    function.parameters.iter().map(|parameter| spelled(&parameter.ty)).collect()
}
