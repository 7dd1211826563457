//! The one model that every format of state machine is read into.

use std::fmt;

use fewest_model::Source;

use crate::code::{Code, Opaque, OpaqueId};
use crate::value::{Field, Name, Type, Value};

/// A position in [`Machine::states`].
pub type StateId = usize;

/// A position in [`Machine::transitions`].
pub type TransitionId = usize;

/// A position in [`Machine::variables`].
pub type VariableId = usize;

/// The state that holds all others. It is always active, and never shown.
pub const ROOT: StateId = 0;

/// A state machine, tested alone: whatever lies beyond its events and outputs is the environment.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// The name of the chart or capsule.
    pub name: String,
    /// Whose rules select and run transitions.
    pub semantics: Semantics,
    /// States and pseudostates, each after its parent. SCXML's are in document order.
    pub states: Vec<State>,
    /// Transitions. One that passes through pseudostates is a chain of these.
    pub transitions: Vec<Transition>,
    /// The events that the environment may send. Those of timers are not among them.
    pub inputs: Vec<Event>,
    /// Those inputs that are hardly meant to come from outside, such as events that the machine raises itself. Tests send
    /// one only if a transition cannot be taken otherwise.
    pub own_events: Vec<Name>,
    /// The parameters of the start, which the initial transition reads as its payload.
    pub start_parameters: Vec<Field>,
    /// The variables.
    pub variables: Vec<Variable>,
    /// What runs before the initial transition, such as initialisers and constructors.
    pub setup: Vec<Code>,
    /// The functions that code may call.
    pub functions: Vec<Code>,
    /// The code that cannot be interpreted.
    pub opaque: Vec<Opaque>,
    /// The decisions of its guards, once [`Machine::measure_guards`] has found them.
    pub guards: Option<fewest_mcdc::Suite>,
}

/// Whose rules select and run transitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semantics {
    /// The W3C's algorithm: each active leaf offers its innermost enabled transition, and conflicts go by document order.
    Scxml,
    /// One chain of transitions for each event: the first enabled one of the innermost state that has any.
    UmlRt,
    /// The tester chooses any enabled transition, as in GraphWalker.
    Walk,
}

/// Where something is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// The file's name.
    pub file: Name,
    /// The line, counted from 1.
    pub line: usize,
}

impl Site {
    /// The line of `source` that holds the byte at `offset`.
    pub fn at(source: &Source, offset: usize) -> Site {
        Site { file: source.name().into(), line: source.line_at(offset) }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// A state or pseudostate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// What tests and messages call it. It is unique in the machine, such as `Outer.Inner` in UML-RT.
    pub name: String,
    /// What it is.
    pub kind: StateKind,
    /// The state that holds it. Entry and exit points are held by the state on whose border they lie.
    pub parent: StateId,
    /// What it holds. [`Machine::add_state`] fills this in.
    pub children: Vec<StateId>,
    /// The transitions that leave it, in the order in which they are tried. [`Machine::add_transition`] fills this in.
    pub outgoing: Vec<TransitionId>,
    /// Its transition of the kind [`TransitionKind::Initial`]. [`Machine::add_transition`] fills this in.
    pub initial: Option<TransitionId>,
    /// Whether a chain that ends on it restores its deep history, if it has one, as in UML-RT.
    pub resumes: bool,
    /// What runs when it is entered.
    pub entry: Vec<Code>,
    /// What runs when it is left.
    pub exit: Vec<Code>,
    /// For a final state, the code that returns the payload of its parent's `done.state` event.
    pub result: Option<Code>,
    /// The services that it invokes, which may write their variables at any time while it is active.
    pub services: Vec<OpaqueId>,
    /// Where it is declared.
    pub site: Site,
}

/// What a [`State`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StateKind {
    /// A state in which one child is active, if it has any.
    #[default]
    Plain,
    /// A state in which all children are active.
    Parallel,
    /// A state that completes its parent.
    Final,
    /// Where a walk waits before its first edge. It is no state of the implementation.
    Start,
    /// A branch whose guards are tested on arrival, after the actions that led there.
    Choice,
    /// A branch whose guards are tested before the chain starts. If no way leads on, the chain is not enabled.
    Junction,
    /// A junction on the way into its parent. If no transition leaves it, the chain ends on the parent.
    EntryPoint,
    /// A junction on the way out of its parent. If no transition leaves it, the parent's deep history is restored.
    ExitPoint,
    /// Restores the child of its parent that was active last. The first time, its own transition is taken, or else
    /// the parent's initial one.
    ShallowHistory,
    /// The same for all descendants.
    DeepHistory,
}

impl StateKind {
    /// Whether an implementation can be in such a state.
    pub fn is_state(self) -> bool {
        matches!(self, StateKind::Plain | StateKind::Parallel | StateKind::Final)
    }

    /// Whether it is either kind of history.
    pub fn is_history(self) -> bool {
        matches!(self, StateKind::ShallowHistory | StateKind::DeepHistory)
    }
}

/// A transition, or one link of a chain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transition {
    /// What tests and messages call it. It is unique in the machine.
    pub name: String,
    /// Which states it leaves and enters.
    pub kind: TransitionKind,
    /// Where it starts. An initial transition starts at the state that holds it.
    pub source: StateId,
    /// Where it ends: nowhere if it is internal, and in several states only in SCXML.
    pub targets: Vec<StateId>,
    /// The events that trigger it. Without any, one that leaves a state is taken as soon as its guard holds.
    pub triggers: Vec<Trigger>,
    /// What must hold besides.
    pub guard: Guard,
    /// What runs between leaving and entering.
    pub action: Vec<Code>,
    /// Whether the reader made it up, as for SCXML's default initial states. Tests do not owe such a transition.
    pub is_implicit: bool,
    /// Where it is declared.
    pub site: Site,
}

/// Which states a [`Transition`] leaves and enters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TransitionKind {
    /// It leaves its source, even to come back.
    #[default]
    External,
    /// It leaves the active descendants of its source, but not the source. SCXML calls this `internal`.
    Local,
    /// It leaves and enters nothing.
    Internal,
    /// It leads from a state that was just entered to its first child.
    Initial,
}

/// An event that triggers a transition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trigger {
    /// The event's name, or its first parts up to a dot: `port` stands for every `port.signal`, and `*` for any event.
    pub event: Name,
    /// What must hold for this trigger alone.
    pub guard: Option<Code>,
}

impl Trigger {
    /// Whether the event of this name is meant.
    pub fn matches(&self, event: &str) -> bool {
        let rest = event.strip_prefix(&*self.event);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) || &*self.event == "*"
    }
}

/// The condition of a transition.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Guard {
    /// It has none.
    #[default]
    Always,
    /// What this code returns must hold.
    When(Code),
    /// It is tried after all others that leave the same pseudostate.
    Else,
}

/// An event that the environment may send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Its name: `port.signal` in UML-RT.
    pub name: Name,
    /// The fields of its payload. A single one without a name is the whole payload.
    pub parameters: Vec<Field>,
}

/// The payload that has one of `arguments` for each of `parameters`.
pub fn payload(parameters: &[Field], arguments: impl IntoIterator<Item = Value>) -> Value {
    match parameters {
        [] => Value::Undefined,
        [whole] if whole.name.is_empty() => arguments.into_iter().next().unwrap_or_default(),
        _ => Value::record(parameters.iter().map(|parameter| parameter.name.clone()).zip(arguments)),
    }
}

/// A variable of the machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub kind: Type,
    /// Its value before [`Machine::setup`] runs.
    pub initial: Value,
}

impl Machine {
    /// A machine that has only its [`ROOT`].
    pub fn new(name: impl Into<String>, semantics: Semantics) -> Machine {
        Machine {
            name: name.into(),
            semantics,
            states: vec![State::default()],
            transitions: Vec::new(),
            inputs: Vec::new(),
            own_events: Vec::new(),
            start_parameters: Vec::new(),
            variables: Vec::new(),
            setup: Vec::new(),
            functions: Vec::new(),
            opaque: Vec::new(),
            guards: None,
        }
    }

    /// Adds a state as the last child of its parent.
    pub fn add_state(&mut self, state: State) -> StateId {
        let id = self.states.len();
        self.states[state.parent].children.push(id);
        self.states.push(state);
        id
    }

    /// Adds a transition as the last to be tried from its source, or as the source's initial one.
    pub fn add_transition(&mut self, transition: Transition) -> TransitionId {
        let id = self.transitions.len();
        let source = &mut self.states[transition.source];
        match transition.kind {
            TransitionKind::Initial => source.initial = Some(id),
            _ => source.outgoing.push(id),
        }
        self.transitions.push(transition);
        id
    }

    /// Adds a variable.
    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        self.variables.len() - 1
    }

    /// Adds a snippet that cannot be interpreted.
    pub fn add_opaque(&mut self, opaque: Opaque) -> OpaqueId {
        self.opaque.push(opaque);
        self.opaque.len() - 1
    }

    /// Whether the transition stands for a jump between GraphWalker's shared vertices that no edge follows.
    pub(crate) fn is_jump(&self, transition: &Transition) -> bool {
        self.semantics == Semantics::Walk && transition.is_implicit && transition.source != ROOT
    }

    /// Whether it is a chart in which some transition waits for the event that a thrown error becomes.
    pub fn hears_errors(&self) -> bool {
        let mut triggers = self.transitions.iter().flat_map(|own| &own.triggers);
        self.semantics == Semantics::Scxml && triggers.any(|own| own.matches("error.execution"))
    }

    /// `state` and then the states that hold it, from the inside out, up to the [`ROOT`].
    pub fn lineage(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |&inner| (inner != ROOT).then(|| self.states[inner].parent))
    }

    /// Whether `inner` lies within `outer`, and is not `outer` itself.
    pub fn holds(&self, outer: StateId, inner: StateId) -> bool {
        self.lineage(inner).skip(1).take_while(|&state| state >= outer).any(|state| state == outer)
    }
}
