//! The algorithm of SCXML 1.0, appendix D. States are numbered in document order.

use std::collections::BTreeSet;

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Halt, Message, Run};
use crate::code::Expr;
use crate::machine::{ROOT, StateId, StateKind, TransitionId, TransitionKind};
use crate::value::Value;

/// Transitions that are taken together, each with the state within which all others are left, if it leaves any.
type Selection = SmallVec<[(TransitionId, Option<StateId>); 2]>;

/// The states that a microstep enters.
#[derive(Default)]
struct Entry {
    states: BTreeSet<StateId>,
    /// Initial transitions and defaults of history, each with the state after whose entry it runs.
    defaults: Vec<(StateId, TransitionId)>,
}

impl Run<'_, '_> {
    pub(super) fn start_chart(&mut self) -> Result<(), Halt> {
        let mut entry = Entry::default();
        self.add_inside(ROOT, &mut entry);
        entry.defaults.iter().filter(|own| own.0 == ROOT).try_for_each(|own| self.perform(own.1))?;
        self.enter_all(&entry)?;
        self.come_to_rest()
    }

    pub(super) fn dispatch_in_chart(&mut self) -> Result<(), Halt> {
        let selection = self.select(true)?;
        self.microstep(&selection)?;
        self.come_to_rest()
    }

    /// Takes eventless transitions and handles raised events until there are neither.
    fn come_to_rest(&mut self) -> Result<(), Halt> {
        while !self.step.configuration.has_ended {
            let mut selection = self.select(false)?;
            if selection.is_empty() {
                let Some(message) = self.raised.pop_front() else { return Ok(()) };
                self.count_move(None)?;
                self.message = message;
                selection = self.select(true)?;
            }
            self.microstep(&selection)?;
        }
        let active = self.step.configuration.active().rev().collect_vec();
        active.into_iter().try_for_each(|state| self.run_all(&self.machine.states[state].exit))
    }

    fn select(&mut self, has_event: bool) -> Result<Selection, Halt> {
        let machine = self.machine;
        let is_atomic = |&state: &StateId| machine.states[state].children.is_empty();
        let leaves: SmallVec<[StateId; 4]> = self.step.configuration.active().filter(is_atomic).collect();
        let (mut offered, mut selection) = (SmallVec::<[TransitionId; 4]>::new(), Selection::new());
        for &service in
            leaves.iter().flat_map(|&leaf| machine.lineage(leaf)).flat_map(|own| &machine.states[own].services)
        {
            self.evaluate(&Expr::Opaque(service))?;
        }
        for leaf in leaves {
            self.step.work += 1;
            for &transition in machine.lineage(leaf).flat_map(|state| &machine.states[state].outgoing) {
                if offered.contains(&transition) {
                    break;
                }
                if self.is_enabled(transition, has_event)? {
                    self.note_overlaps(transition, |run, rival| run.is_enabled(rival, has_event));
                    offered.push(transition);
                    self.admit(transition, &mut selection);
                    break;
                }
            }
        }
        Ok(selection)
    }

    /// Of two transitions that would leave the same state, the one from a descendant wins, or else the earlier.
    fn admit(&self, transition: TransitionId, selection: &mut Selection) {
        let (machine, domain) = (self.machine, self.domain(transition));
        let conflicts = |other: Option<StateId>| {
            domain
                .zip(other)
                .is_some_and(|(one, other)| one == other || machine.holds(one, other) || machine.holds(other, one))
        };
        let source = |transition: TransitionId| machine.transitions[transition].source;
        if selection.iter().all(|other| !conflicts(other.1) || machine.holds(source(other.0), source(transition))) {
            selection.retain(|other| !conflicts(other.1));
            selection.push((transition, domain));
        }
    }

    fn domain(&self, transition: TransitionId) -> Option<StateId> {
        let (machine, own) = (self.machine, &self.machine.transitions[transition]);
        let mut targets = SmallVec::new();
        self.add_effective(&own.targets, &mut targets);
        let candidates = machine.lineage(own.source).skip(usize::from(own.kind != TransitionKind::Local));
        // As in the conformance charts, a region that re-enters itself does not leave its parallel state.
        let is_within = |&target: &StateId| target == own.source || machine.holds(own.source, target);
        let region_of = targets.iter().all(is_within).then_some(machine.states[own.source].parent);
        let mut candidates =
            candidates.filter(|&state| machine.states[state].kind != StateKind::Parallel || Some(state) == region_of);
        let holds_all = |&state: &StateId| targets.iter().all(|&target| machine.holds(state, target));
        (!targets.is_empty()).then(|| candidates.find(holds_all).unwrap_or(ROOT))
    }

    /// Adds the targets, with those that history stands for in its place.
    fn add_effective(&self, targets: &[StateId], effective: &mut SmallVec<[StateId; 4]>) {
        for &target in targets {
            let (state, before) = (&self.machine.states[target], effective.len());
            if !state.kind.is_history() {
                effective.push(target);
                continue;
            }
            effective.extend(self.step.configuration.remembered(target));
            if let Some(&default) = state.outgoing.first().filter(|_| effective.len() == before) {
                self.add_effective(&self.machine.transitions[default].targets, effective);
            }
        }
    }

    fn microstep(&mut self, selection: &Selection) -> Result<(), Halt> {
        let machine = self.machine;
        let active = self.step.configuration.active().collect::<SmallVec<[StateId; 8]>>();
        let is_left = |&state: &StateId| selection.iter().any(|own| own.1.is_some_and(|own| machine.holds(own, state)));
        let left: SmallVec<[StateId; 8]> = active.iter().copied().filter(is_left).collect();
        for &state in &left {
            for &history in machine.states[state].children.iter().filter(|&&own| machine.states[own].kind.is_history())
            {
                let is_kept = |&inner: &StateId| match machine.states[history].kind {
                    StateKind::DeepHistory => machine.states[inner].children.is_empty() && machine.holds(state, inner),
                    _ => machine.states[inner].parent == state,
                };
                self.step.configuration.remember(history, &active.iter().copied().filter(is_kept).collect_vec());
            }
        }
        left.iter().rev().try_for_each(|&state| self.leave(state))?;
        selection.iter().try_for_each(|own| self.perform(own.0))?;
        let mut entry = Entry::default();
        for &(transition, domain) in selection {
            self.add_targets(&machine.transitions[transition].targets, domain.unwrap_or(ROOT), &mut entry);
        }
        self.enter_all(&entry)
    }

    /// Adds the targets, what they hold by default, and what holds them within `domain`.
    fn add_targets(&self, targets: &[StateId], domain: StateId, entry: &mut Entry) {
        let machine = self.machine;
        let mut effective = SmallVec::new();
        self.add_effective(targets, &mut effective);
        self.add_defaults_of_history(targets, entry);
        let around = |&target: &StateId| machine.lineage(target).take_while(move |&state| machine.holds(domain, state));
        entry.states.extend(effective.iter().flat_map(around));
        effective.iter().for_each(|&target| self.add_inside(target, entry));
        let is_parallel = |&state: &StateId| machine.states[state].kind == StateKind::Parallel;
        let outer = effective.iter().flat_map(|target| around(target).skip(1)).chain([domain]);
        outer.filter(is_parallel).for_each(|state| self.add_inside(state, entry));
    }

    fn add_defaults_of_history(&self, targets: &[StateId], entry: &mut Entry) {
        for &target in targets {
            let state = &self.machine.states[target];
            let is_new = state.kind.is_history() && self.step.configuration.remembered(target).next().is_none();
            if let Some(&default) = state.outgoing.first().filter(|_| is_new) {
                entry.defaults.push((state.parent, default));
                self.add_defaults_of_history(&self.machine.transitions[default].targets, entry);
            }
        }
    }

    /// Adds what `state` holds by default: its initial states, or the regions that nothing else enters.
    fn add_inside(&self, state: StateId, entry: &mut Entry) {
        let own = &self.machine.states[state];
        if own.kind == StateKind::Parallel {
            for &region in own.children.iter().filter(|&&child| self.machine.states[child].kind.is_state()) {
                if entry.states.insert(region) {
                    self.add_inside(region, entry);
                }
            }
        } else if let Some(initial) = own.initial {
            entry.defaults.push((state, initial));
            self.add_targets(&self.machine.transitions[initial].targets, state, entry);
        }
    }

    fn enter_all(&mut self, entry: &Entry) -> Result<(), Halt> {
        // A default of history within a state that stays active has no entry to follow.
        let is_apart = |own: &&(StateId, TransitionId)| own.0 != ROOT && !entry.states.contains(&own.0);
        entry.defaults.iter().filter(is_apart).try_for_each(|own| self.perform(own.1))?;
        for &state in &entry.states {
            self.enter(state)?;
            entry.defaults.iter().filter(|own| own.0 == state).try_for_each(|own| self.perform(own.1))?;
            if self.machine.states[state].kind == StateKind::Final {
                self.complete(state)?;
            }
        }
        Ok(())
    }

    /// Announces what the final state has completed.
    fn complete(&mut self, last: StateId) -> Result<(), Halt> {
        let states = &self.machine.states;
        let done =
            |state: StateId, payload| Message { event: format!("done.state.{}", states[state].name).into(), payload };
        let parent = states[last].parent;
        if parent == ROOT {
            self.step.configuration.has_ended = true;
            return Ok(());
        }
        let payload = states[last].result.as_ref().map_or(Ok(Value::Undefined), |code| self.run_block(code))?;
        self.raised.push_back(done(parent, payload));
        for outer in self.machine.lineage(parent).skip(1) {
            if states[outer].kind != StateKind::Parallel || !self.is_complete(outer) {
                break;
            }
            self.raised.push_back(done(outer, Value::Undefined));
        }
        Ok(())
    }

    fn is_complete(&self, state: StateId) -> bool {
        let states = &self.machine.states;
        let mut children = states[state].children.iter().copied().filter(|&child| states[child].kind.is_state());
        match states[state].kind {
            StateKind::Parallel => children.all(|region| self.is_complete(region)),
            _ => children.any(|own| states[own].kind == StateKind::Final && self.step.configuration.is_active(own)),
        }
    }
}
