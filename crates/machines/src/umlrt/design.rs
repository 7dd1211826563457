//! A UML-RT model as it is declared: names are not yet resolved, and nothing is inherited.

use std::rc::Rc;

use fewest_model::{Diagnostic, Source, Span};

use crate::cpp::{Behavior, ClassText, Part, Signal, Snippet};
use crate::machine::{Site, StateKind, TransitionKind};

pub(super) type Step<T = ()> = Result<T, Diagnostic>;

/// How deep states may nest, and how long a line of inheritance may be.
pub(super) const MOST_NESTING: usize = 50;

#[derive(Clone)]
pub(super) struct Place<'s> {
    pub source: &'s Source,
    pub span: Span,
}

impl Place<'_> {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span.clone(), message)
    }

    pub fn site(&self) -> Site {
        Site { file: self.source.name().into(), line: self.source.line_at(self.span.start) }
    }

    /// C++ that starts here.
    pub fn snippet(&self, text: &str) -> Rc<Snippet> {
        Snippet::new(text.replace("\r\n", "\n"), self.site())
    }
}

/// A name, and where it is written.
#[derive(Clone)]
pub(super) struct Word<'s> {
    pub text: String,
    pub at: Place<'s>,
}

#[derive(Default)]
pub(super) struct Design<'s> {
    pub sources: Vec<&'s Source>,
    /// Whether its tool builds a model that has faulty triggers.
    pub is_lenient: bool,
    pub protocols: Vec<Protocol<'s>>,
    pub capsules: Vec<Capsule<'s>>,
    /// The C++ side of capsules and of other classes.
    pub classes: Vec<ClassText>,
    pub parts: Vec<Part>,
    /// C++ that belongs to no class.
    pub files: Vec<Rc<Snippet>>,
}

impl<'s> Design<'s> {
    pub fn absorb(&mut self, other: Design<'s>) {
        self.sources.extend(other.sources);
        self.protocols.extend(other.protocols);
        self.capsules.extend(other.capsules);
        self.classes.extend(other.classes);
        self.parts.extend(other.parts);
        self.files.extend(other.files);
    }

    pub fn names(&self) -> impl Iterator<Item = &Word<'s>> {
        self.protocols.iter().map(|protocol| &protocol.name).chain(self.capsules.iter().map(|capsule| &capsule.name))
    }
}

pub(super) struct Protocol<'s> {
    pub name: Word<'s>,
    pub base: Option<Word<'s>>,
    pub incoming: Vec<Signal>,
    pub outgoing: Vec<Signal>,
}

/// A capsule, or a class with a state machine.
#[derive(Clone)]
pub(super) struct Capsule<'s> {
    pub name: Word<'s>,
    pub base: Option<Word<'s>>,
    pub is_abstract: bool,
    pub ports: Vec<Port<'s>>,
    /// The trigger operations of a class.
    pub operations: Vec<Signal>,
    /// The pairs of its own ports that are connected.
    pub bindings: Vec<[String; 2]>,
    /// Each after its parent.
    pub vertices: Vec<Vertex<'s>>,
    pub transitions: Vec<Transition<'s>>,
}

impl<'s> Capsule<'s> {
    pub fn new(name: Word<'s>, is_abstract: bool) -> Capsule<'s> {
        let (base, ports, operations, bindings, vertices, transitions) = Default::default();
        Capsule { name, base, is_abstract, ports, operations, bindings, vertices, transitions }
    }
}

/// What a declaration does to what is inherited.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Add,
    /// Adds it unless it is there, as each use of Art's `history*` does.
    Imply,
    /// What it leaves out stays as inherited.
    Redefine,
    Exclude,
}

#[derive(Clone)]
pub(super) struct Port<'s> {
    pub name: Word<'s>,
    pub change: Change,
    /// `None` if it comes from a library that the model only refers to.
    pub protocol: Option<Word<'s>>,
    pub is_conjugated: bool,
    pub is_behavior: bool,
    pub notifies: bool,
    pub multiplicity: Option<Rc<Snippet>>,
}

/// A state or a pseudostate.
#[derive(Clone)]
pub(super) struct Vertex<'s> {
    /// What transitions and redefinitions know it by: its path in Art, and its id in XMI.
    pub key: String,
    /// The key of the state that holds it. It is empty at the top.
    pub parent: String,
    pub name: Word<'s>,
    pub change: Change,
    /// `None` is the initial pseudostate.
    pub kind: Option<StateKind>,
    pub entry: Option<Rc<Behavior>>,
    pub exit: Option<Rc<Behavior>>,
}

#[derive(Clone)]
pub(super) struct Transition<'s> {
    /// What redefinitions know it by.
    pub key: String,
    /// The key of the state in which it is declared.
    pub parent: String,
    /// It may be empty.
    pub name: Word<'s>,
    pub change: Change,
    pub kind: Option<TransitionKind>,
    /// The keys of its ends.
    pub source: Option<Word<'s>>,
    pub target: Option<Word<'s>>,
    pub triggers: Vec<Trigger<'s>>,
    pub guard: Option<Rc<Behavior>>,
    pub effect: Option<Rc<Behavior>>,
}

#[derive(Clone)]
pub(super) struct Trigger<'s> {
    /// It is empty for a trigger operation.
    pub port: Word<'s>,
    /// `*` is any.
    pub signal: Word<'s>,
    pub guard: Option<Rc<Behavior>>,
}

pub(super) fn behavior(code: Rc<Snippet>, capsule: &Capsule) -> Rc<Behavior> {
    Rc::new(Behavior { code, class: capsule.name.text.clone(), inherited: None })
}

impl<'s> Vertex<'s> {
    pub fn new(key: String, parent: &str, name: Word<'s>, change: Change, kind: Option<StateKind>) -> Vertex<'s> {
        Vertex { key, parent: parent.into(), name, change, kind, entry: None, exit: None }
    }
}

impl<'s> Transition<'s> {
    pub fn new(key: String, parent: &str, name: Word<'s>, change: Change) -> Transition<'s> {
        let (kind, source, target, triggers, guard, effect) = Default::default();
        Transition { key, parent: parent.into(), name, change, kind, source, target, triggers, guard, effect }
    }
}
