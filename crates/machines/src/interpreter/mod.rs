//! Gives a machine its meaning, on concrete, symbolic and unknown values alike.
//!
//! A step takes a [`Configuration`] and an [`Input`], and runs until the machine is at rest. Whatever the values leave
//! open is put to a [`Decider`].

pub(crate) mod builtins;
mod chain;
mod configuration;
mod decider;
mod effects;
mod evaluate;
mod offers;
pub(crate) mod operators;
mod places;
pub(crate) mod script;
mod scxml;
mod statements;
mod timers;
mod zone;

use std::collections::{BTreeMap, VecDeque};

use fewest_logic::symbolic::Term;
use itertools::Itertools;

pub use self::configuration::{Bound, Configuration, Fault, FaultKind, Input, Message, Step, Timer};
pub use self::decider::{Decider, Guesses, Question};
pub use self::offers::{Offer, Untried};
use crate::code::{Code, Effect, Expr};
use crate::footprint::Footprints;
use crate::machine::{Guard, Machine, ROOT, Semantics, Site, StateId, TransitionId};
use crate::value::Value;

/// Runs steps of one machine. It holds nothing of any run, so threads can share it.
#[derive(Debug)]
pub struct Interpreter<'m> {
    /// The machine.
    pub machine: &'m Machine,
    /// Whether steps keep what is logged.
    pub keeps_logs: bool,
    /// Whether steps also test the rivals of each transition that they choose.
    pub seeks_overlaps: bool,
    /// Whether steps are for proofs. They then allow for all that is [`Untried`].
    pub(crate) is_coarse: bool,
    /// Whether a proof also forgets the timers: one that was ever started may expire at any time.
    pub(crate) is_bare: bool,
    /// Whether any code recalls deferred events.
    recalls: bool,
    posts: bool,
    pub(crate) starts_timers: bool,
    pub(crate) footprints: Footprints<'m>,
    /// For each state, the positions of the inputs that trigger one of its transitions.
    heard: Vec<Vec<usize>>,
    /// For each state, whether a chain may ask for the child that was active last.
    remembers: Vec<bool>,
}

impl<'m> Interpreter<'m> {
    /// An interpreter that keeps no logs and seeks no overlaps.
    pub fn new(machine: &'m Machine) -> Interpreter<'m> {
        let by_name: BTreeMap<&str, usize> = machine.inputs.iter().map(|event| &*event.name).zip(0..).collect();
        let heard = machine.states.iter().map(|state| {
            let triggers = state.outgoing.iter().flat_map(|&transition| &machine.transitions[transition].triggers);
            let inputs = triggers.flat_map(|trigger| {
                let prefix = if &*trigger.event == "*" { "" } else { &trigger.event };
                let named = by_name.range(prefix..).take_while(move |(name, _)| name.starts_with(prefix));
                named.filter(|(name, _)| trigger.matches(name)).map(|(_, &at)| at)
            });
            inputs.sorted_unstable().dedup().collect()
        });
        Interpreter {
            machine,
            keeps_logs: false,
            seeks_overlaps: false,
            is_coarse: false,
            is_bare: false,
            recalls: machine.has(|expr| matches!(expr, Expr::Effect(Effect::Recall { .. }, _))),
            posts: machine.has(|expr| matches!(expr, Expr::Effect(Effect::Post | Effect::Raise, _))),
            starts_timers: machine.has(|expr| matches!(expr, Expr::Effect(Effect::StartTimer { .. }, _))),
            footprints: Footprints::new(machine),
            heard: heard.collect(),
            remembers: chain::states_that_remember(machine),
        }
    }

    /// The variables on which it can depend which transitions are taken. The others only show in outputs.
    ///
    /// A thrown error skips the rest of its block. That counts only with `minds_errors`.
    pub fn deciding_variables(&self, minds_errors: bool) -> fixedbitset::FixedBitSet {
        self.footprints.deciding_variables(minds_errors)
    }

    /// Starts the machine, with a record of its [`Machine::start_parameters`].
    pub fn start(&self, payload: Value, decider: &mut dyn Decider) -> Step {
        let variables = self.machine.variables.iter().map(|variable| variable.initial.clone()).collect();
        let configuration = Configuration { variables, ..Configuration::default() };
        let mut run = Run::new(self, configuration, Message { payload, ..Message::default() }, decider);
        let result = run.run_all(&self.machine.setup).and_then(|()| match self.machine.semantics {
            Semantics::Scxml => run.start_chart(),
            Semantics::UmlRt => run.settle(ROOT),
            Semantics::Walk => run.settle(ROOT).map(|()| run.survey_edges()),
        });
        run.finish(result)
    }

    /// Handles one input. An event that nothing is waiting for is dropped, and takes no transitions.
    pub fn step(&self, from: &Configuration, input: &Input, decider: &mut dyn Decider) -> Step {
        let mut run = Run::new(self, from.clone(), input.message.clone(), decider);
        if from.has_ended {
            return run.step;
        }
        run.pass_time(input);
        let result = run.dispatch(input.edge);
        run.finish(result)
    }
}

/// Why evaluation cannot go on.
type Halt = Box<Fault>;

/// One step while it runs.
struct Run<'r, 'm> {
    interpreter: &'r Interpreter<'m>,
    machine: &'m Machine,
    decider: &'r mut dyn Decider,
    step: Step,
    /// The event that is being handled.
    message: Message,
    raised: VecDeque<Message>,
    posted: VecDeque<Message>,
    /// The timers that have run since before the input, if that could have come later.
    older: Vec<Timer>,
    /// The code that is running, and where its locals start.
    code: Option<&'m Code>,
    frame: usize,
    locals: Vec<Value>,
    /// What holds wherever the expression at hand is evaluated at all, as the left side of `&&` does for its right.
    assumed: Option<Term>,
    depth: usize,
    moves: usize,
    decisions: usize,
}

impl<'r, 'm> Run<'r, 'm> {
    fn new(
        interpreter: &'r Interpreter<'m>,
        configuration: Configuration,
        message: Message,
        decider: &'r mut dyn Decider,
    ) -> Run<'r, 'm> {
        Run {
            interpreter,
            machine: interpreter.machine,
            decider,
            step: Step::at(configuration),
            message,
            raised: VecDeque::new(),
            posted: VecDeque::new(),
            older: Vec::new(),
            code: None,
            frame: 0,
            locals: Vec::new(),
            assumed: None,
            depth: 0,
            moves: 0,
            decisions: 0,
        }
    }

    fn dispatch(&mut self, edge: Option<TransitionId>) -> Result<(), Halt> {
        match self.machine.semantics {
            Semantics::Scxml => self.dispatch_in_chart(),
            Semantics::UmlRt => self.dispatch_in_capsule(),
            Semantics::Walk => self.take_edge(edge),
        }
    }

    /// Handles the events that the machine sent itself, and ends the step.
    fn finish(mut self, mut result: Result<(), Halt>) -> Step {
        while result.is_ok()
            && !self.step.configuration.has_ended
            && let Some(message) = self.raised.pop_front().or_else(|| self.posted.pop_front())
        {
            if let Some(blame) = message.doubt() {
                self.step.guess.get_or_insert(blame);
                result = Err(self.fault(FaultKind::UnknownEvent));
                break;
            }
            self.message = message;
            result = self.count_move(None).and_then(|()| self.dispatch(None));
        }
        if self.step.configuration.has_ended {
            (self.step.configuration.timers, self.step.configuration.zone) = Default::default();
        }
        if self.older.is_empty() || self.step.configuration.has_ended {
            self.step.racing.clear();
        }
        Step { fault: result.err(), ..self.step }
    }

    fn fault(&self, kind: FaultKind) -> Halt {
        Box::new(Fault { kind, site: self.site_or_last(self.code.map(|code| &code.site)) })
    }

    fn site_or_last(&self, site: Option<&Site>) -> Site {
        let last = self.step.transitions.last().map(|&last| &self.machine.transitions[last].site);
        site.or(last).cloned().unwrap_or_default()
    }

    fn within(&self, bound: Bound, count: usize) -> Result<(), Halt> {
        if count > bound.limit() { Err(self.fault(FaultKind::Bound(bound))) } else { Ok(()) }
    }

    fn count_move(&mut self, site: Option<&Site>) -> Result<(), Halt> {
        self.moves += 1;
        self.step.work += 1;
        self.within(Bound::Transitions, self.moves).map_err(|mut fault| {
            fault.site = self.site_or_last(site);
            fault
        })
    }

    fn ask(&mut self, question: Question) -> Result<bool, Halt> {
        self.decisions += 1;
        self.within(Bound::Decisions, self.decisions)?;
        if let Question::Unknown(blame) = question {
            self.step.guess.get_or_insert(blame);
        }
        Ok(self.decider.decide(question))
    }

    /// Notes a transition as taken, and runs its action.
    fn perform(&mut self, transition: TransitionId) -> Result<(), Halt> {
        let own = &self.machine.transitions[transition];
        self.count_move(Some(&own.site))?;
        if !own.is_implicit {
            self.step.transitions.push(transition);
        }
        self.run_all(&own.action)
    }

    fn enter(&mut self, state: StateId) -> Result<(), Halt> {
        self.step.configuration.activate(state);
        self.step.entered.push(state);
        self.run_all(&self.machine.states[state].entry)
    }

    fn leave(&mut self, state: StateId) -> Result<(), Halt> {
        self.run_all(&self.machine.states[state].exit)?;
        self.step.configuration.deactivate(state);
        Ok(())
    }

    /// Whether the event at hand triggers the transition, or else whether it needs none; and whether its guards hold.
    fn is_enabled(&mut self, transition: TransitionId, has_event: bool) -> Result<bool, Halt> {
        let own = &self.machine.transitions[transition];
        let mut is_triggered = !has_event && own.triggers.is_empty();
        for trigger in own.triggers.iter().filter(|_| has_event) {
            if trigger.matches(&self.message.event) && trigger.guard.as_ref().map_or(Ok(true), |own| self.test(own))? {
                is_triggered = true;
                break;
            }
        }
        Ok(is_triggered && self.guard_holds(transition)?)
    }

    fn guard_holds(&mut self, transition: TransitionId) -> Result<bool, Halt> {
        match &self.machine.transitions[transition].guard {
            Guard::When(code) => self.test(code),
            Guard::Always | Guard::Else => Ok(true),
        }
    }

    /// Notes the later transitions of the same source for which `is_rival` holds for certain, and leaves no other trace.
    fn note_overlaps(
        &mut self,
        chosen: TransitionId,
        mut is_rival: impl FnMut(&mut Self, TransitionId) -> Result<bool, Halt>,
    ) {
        let machine = self.machine;
        // An unguarded transition behind a guarded one is the usual way to say "else".
        let is_guarded =
            |own: TransitionId| machine.semantics == Semantics::Walk || machine.transitions[own].guards().count() > 0;
        if !self.interpreter.seeks_overlaps || !is_guarded(chosen) {
            return;
        }
        let siblings = &machine.states[machine.transitions[chosen].source].outgoing;
        for &rival in siblings.iter().skip_while(|&&own| own != chosen).skip(1).filter(|&&own| is_guarded(own)) {
            let triggers = &machine.transitions[rival].triggers;
            if !triggers.is_empty() && !triggers.iter().any(|own| own.matches(&self.message.event)) {
                continue;
            }
            let before = (self.step.clone(), self.raised.clone(), self.posted.clone(), self.older.clone());
            let overlaps = is_rival(self, rival) == Ok(true) && self.step.guess.is_none();
            let work = self.step.work;
            (self.step, self.raised, self.posted, self.older) = before;
            self.step.work = work;
            self.step.overlaps.extend(overlaps.then_some((chosen, rival)));
        }
    }
}
