//! All that a machine remembers between steps, and what goes in and out of a step.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::zone::Zone;
use crate::code::OpaqueId;
use crate::machine::{Machine, ROOT, Site, StateId, TransitionId};
use crate::value::{Name, Value};

/// The state of a machine at rest. Clones share whatever a step does not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Configuration {
    /// The active states but the root, ascending.
    pub(crate) active: SmallVec<[u32; 4]>,
    /// Sorted pairs of a state that remembers and a state that it remembers.
    pub(crate) history: Arc<[(u32, u32)]>,
    /// The value of each variable.
    pub variables: Arc<[Value]>,
    /// The running timers, the next to expire first.
    pub timers: Arc<[Timer]>,
    /// In proofs, the times that the timers may have left. Those are then in the order in which they were started.
    pub(crate) zone: Zone,
    /// The events that were deferred, the oldest first.
    pub deferred: Arc<[Message]>,
    /// Whether the machine has ended, by a final state at the top or by stopping itself.
    pub has_ended: bool,
}

impl Configuration {
    /// The active states, each after its parent.
    pub fn active(&self) -> impl DoubleEndedIterator<Item = StateId> {
        self.active.iter().map(|&state| state as StateId)
    }

    /// The active states that have no active child.
    pub fn leaves(&self, machine: &Machine) -> impl Iterator<Item = StateId> {
        self.active().filter(|&state| !self.active().any(|other| machine.states[other].parent == state))
    }

    /// Whether `state` is active.
    pub fn is_active(&self, state: StateId) -> bool {
        state == ROOT || self.active.contains(&(state as u32))
    }

    pub(crate) fn activate(&mut self, state: StateId) {
        if let Err(at) = self.active.binary_search(&(state as u32)) {
            self.active.insert(at, state as u32);
        }
    }

    pub(crate) fn deactivate(&mut self, state: StateId) {
        self.active.retain(|own| *own as StateId != state);
    }

    pub(crate) fn remembered(&self, by: StateId) -> impl Iterator<Item = StateId> {
        self.history.iter().filter(move |pair| pair.0 as StateId == by).map(|pair| pair.1 as StateId)
    }

    pub(crate) fn remember(&mut self, by: StateId, states: &[StateId]) {
        if !self.remembered(by).eq(states.iter().copied()) {
            let mut pairs: Vec<_> = self.history.iter().copied().filter(|pair| pair.0 as StateId != by).collect();
            pairs.extend(states.iter().map(|&state| (by as u32, state as u32)));
            pairs.sort_unstable();
            self.history = pairs.into();
        }
    }
}

/// An event or an output, with its payload.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message {
    /// Its name.
    pub event: Name,
    /// A record of its arguments, or undefined if it has none.
    pub payload: Value,
}

impl Message {
    /// Stands for whatever this snippet may have queued.
    pub(super) fn unknown(blame: OpaqueId) -> Message {
        Message { event: "".into(), payload: Value::Unknown(blame) }
    }

    pub(super) fn doubt(&self) -> Option<OpaqueId> {
        self.event.is_empty().then(|| self.payload.blame())?
    }
}

/// A timer that is running.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Timer {
    /// The event that its expiry is.
    pub message: Message,
    /// The milliseconds until then. If they are not known, it may expire at any time.
    pub left: Option<u64>,
    /// If it repeats, what `left` becomes each time.
    pub period: Option<Option<u64>>,
    /// What cancels it.
    pub handle: Value,
    /// The snippet to blame, if it only stands for whatever timers opaque code has left running.
    pub doubt: Option<OpaqueId>,
}

/// What the environment does in one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// The event. If a running timer has this event, the input is that timer's expiry.
    pub message: Message,
    /// The milliseconds that pass before it.
    pub after: u64,
    /// The edge that a walk chooses. Without one, it takes the first enabled edge with the event's name.
    /// In proofs it is also the position of the timer that expires.
    pub edge: Option<TransitionId>,
}

impl Input {
    /// An event that comes at once.
    pub fn new(event: impl Into<Name>, payload: Value) -> Input {
        Input { message: Message { event: event.into(), payload }, after: 0, edge: None }
    }
}

/// What one input led to, until the machine was at rest again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// Where the machine is now. After a [`Step::fault`] it is where that struck, and no step can follow.
    pub configuration: Configuration,
    /// The transitions taken, in order and without the implicit ones.
    pub transitions: Vec<TransitionId>,
    /// The states entered, in order.
    pub entered: Vec<StateId>,
    /// The outputs, in order.
    pub outputs: Vec<Message>,
    /// The snippet to blame, if there may have been more outputs than these.
    pub open_outputs: Option<OpaqueId>,
    /// What was logged, if [`Interpreter::keeps_logs`](super::Interpreter::keeps_logs).
    pub logs: Vec<String>,
    /// The values of the conditions of guards, if those are measured.
    pub notes: Vec<crate::guards::Noted>,
    /// The snippet to blame, if the step went one way where it might as well have gone another.
    pub guess: Option<OpaqueId>,
    /// The delays of the timers that it started, if an older one runs on. Then it matters when the input comes.
    pub racing: Vec<u64>,
    /// What cut the step short.
    pub fault: Option<Box<Fault>>,
    /// Pairs of a chosen transition and a rival whose guard held too, if
    /// [`Interpreter::seeks_overlaps`](super::Interpreter::seeks_overlaps).
    pub overlaps: Vec<(TransitionId, TransitionId)>,
    /// How many operations the step took.
    pub work: u32,
}

impl Step {
    /// One that has done nothing yet.
    pub(crate) fn at(configuration: Configuration) -> Step {
        let (transitions, entered, outputs, open_outputs, logs, notes, guess, racing, fault, overlaps, work) =
            Default::default();
        Step {
            configuration,
            transitions,
            entered,
            outputs,
            open_outputs,
            logs,
            notes,
            guess,
            racing,
            fault,
            overlaps,
            work,
        }
    }
}

/// What cut a step short.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// The code or the state in which it happened.
    pub site: Site,
}

/// A fault of the model, or a bound of the interpreter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// A signed integer overflowed, or a number did not fit its integer type.
    Overflow,
    /// An integer was divided by zero.
    DivisionByZero,
    /// A shift was by a negative count, or by the width or more.
    Shift,
    /// An index was out of range, or a field was missing.
    Index,
    /// An assertion failed, with this message.
    Assertion(String),
    /// A JavaScript error that nothing handles, with its message.
    Thrown(String),
    /// No branch of this pseudostate was enabled.
    Stuck(StateId),
    /// The machine sends itself an event whose name is unknown, so anything may follow.
    UnknownEvent,
    /// The step was given up.
    Bound(Bound),
}

/// A limit on one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// Transitions and queued events.
    Transitions,
    /// Operations of code.
    Operations,
    /// Nested calls and expressions.
    Depth,
    /// Bytes and items in one value.
    Size,
    /// Timers that run at once, and deferred events.
    Timers,
    /// Branches on values that are symbolic or unknown.
    Decisions,
}

impl Bound {
    /// The most that a step may have.
    pub const fn limit(self) -> usize {
        match self {
            Bound::Transitions => 10_000,
            Bound::Operations => 1_000_000,
            Bound::Depth => 500,
            Bound::Size => 65_536,
            Bound::Timers => 32,
            Bound::Decisions => 256,
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let what = match self {
            Bound::Transitions => "transitions, as in a loop of eventless transitions",
            Bound::Operations => "operations",
            Bound::Depth => "nested calls and expressions",
            Bound::Size => "bytes and items in one value",
            Bound::Timers => "running timers or deferred events",
            Bound::Decisions => "branches on undetermined values",
        };
        write!(out, "the bound of {} {what}", self.limit())
    }
}

impl Fault {
    /// What happened, as a phrase.
    pub fn describe(&self, machine: &Machine) -> String {
        match &self.kind {
            FaultKind::Overflow => "an integer overflows".to_owned(),
            FaultKind::DivisionByZero => "an integer is divided by zero".to_owned(),
            FaultKind::Shift => "a shift is beyond the integer's width".to_owned(),
            FaultKind::Index => "an index is out of range".to_owned(),
            FaultKind::Assertion(message) => format!("an assertion fails: {message}"),
            FaultKind::Thrown(message) => format!("an error is thrown: {message}"),
            FaultKind::Stuck(state) => format!("no branch of {} is enabled", machine.states[*state].name),
            FaultKind::UnknownEvent => "the machine sends itself an unknown event".to_owned(),
            FaultKind::Bound(bound) => format!("a step reaches {bound}"),
        }
    }
}
