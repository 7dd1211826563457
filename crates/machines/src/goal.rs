//! What tests owe.

use std::fmt;

use crate::machine::{Machine, ROOT, StateId, StateKind, TransitionId};

/// What a suite is to cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Every transition that can be taken.
    #[default]
    Transitions,
    /// Every state that can be entered.
    States,
    /// Every two adjacent transitions that can be taken one right after the other.
    Pairs,
}

/// One thing that a suite may cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Obligation {
    /// To take a transition.
    Transition(TransitionId),
    /// To enter a state.
    State(StateId),
    /// To take the second transition right after the first.
    Pair(TransitionId, TransitionId),
}

impl fmt::Display for Goal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}s", self.noun())
    }
}

impl Goal {
    /// What one of its obligations is called.
    pub fn noun(self) -> &'static str {
        match self {
            Goal::Transitions => "transition",
            Goal::States => "state",
            Goal::Pairs => "pair",
        }
    }

    /// Whether the obligation counts towards this goal.
    pub fn owes(self, obligation: Obligation) -> bool {
        matches!(
            (self, obligation),
            (Goal::Transitions, Obligation::Transition(_))
                | (Goal::States, Obligation::State(_))
                | (Goal::Pairs, Obligation::Pair(..))
        )
    }
}

impl Machine {
    /// Its transitions and states, but for those that the reader made up and for pseudostates.
    pub fn obligations(&self) -> impl Iterator<Item = Obligation> {
        let transitions = (0..self.transitions.len()).filter(|&at| !self.transitions[at].is_implicit);
        let states = (1..self.states.len()).filter(|&at| self.states[at].kind.is_state());
        transitions.map(Obligation::Transition).chain(states.map(Obligation::State))
    }

    /// What a step covers that takes `transitions` and enters `entered`, when `last` was the transition before.
    pub fn covered_by(
        &self,
        last: Option<TransitionId>,
        transitions: &[TransitionId],
        entered: &[StateId],
    ) -> impl Iterator<Item = Obligation> {
        let before = [last].into_iter().chain(transitions.iter().copied().map(Some));
        let pairs = before.zip(transitions).filter_map(|(first, &second)| Some((first?, second)));
        let pairs = pairs.filter(|&(first, second)| self.are_adjacent(first, second));
        let states = entered.iter().copied().filter(|&state| self.states[state].kind.is_state());
        let singles = transitions.iter().copied().map(Obligation::Transition).chain(states.map(Obligation::State));
        singles.chain(pairs.map(|(first, second)| Obligation::Pair(first, second)))
    }

    /// Whether `second` starts where `first` ends, or around or within there. Those of parallel regions are not adjacent.
    pub fn are_adjacent(&self, first: TransitionId, second: TransitionId) -> bool {
        let (first, source) = (&self.transitions[first], self.transitions[second].source);
        let is_near = |&end: &StateId| {
            let is_pseudostate = !self.states[end].kind.is_state() && self.states[end].kind != StateKind::Start;
            let area = if is_pseudostate { self.states[end].parent } else { end };
            source == end || area == ROOT || source == area || self.holds(source, area) || self.holds(area, source)
        };
        first.targets.iter().chain(first.targets.is_empty().then_some(&first.source)).any(is_near)
    }

    /// What tests and messages call an obligation.
    pub fn name_of(&self, obligation: Obligation) -> String {
        match obligation {
            Obligation::Transition(transition) => self.transitions[transition].name.clone(),
            Obligation::State(state) => self.states[state].name.clone(),
            Obligation::Pair(first, second) => {
                format!("{} then {}", self.transitions[first].name, self.transitions[second].name)
            }
        }
    }

    /// Where an obligation is declared.
    pub fn site_of(&self, obligation: Obligation) -> &crate::machine::Site {
        match obligation {
            Obligation::Transition(transition) | Obligation::Pair(_, transition) => &self.transitions[transition].site,
            Obligation::State(state) => &self.states[state].site,
        }
    }
}
