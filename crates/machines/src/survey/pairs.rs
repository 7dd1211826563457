//! The pairs of transitions that a graph may lack.

use super::{Doubt, Reach, SECOND_ROUND, Survey};
use crate::goal::{Goal, Obligation};
use crate::machine::{Semantics, Transition};
use crate::tree::{Bounds, Scope, Tree};

impl Survey<'_> {
    /// Whether pairs are the goal, and some that the diagram has may lie beyond the graph's frontier.
    pub(super) fn graph_may_lack_pairs(&self) -> bool {
        !self.graph.is_complete() && !self.has_all_pairs() && self.diagram_has_more_pairs()
    }

    fn has_all_pairs(&self) -> bool {
        self.solved.pairs.as_ref().is_some_and(|all| all.iter().all(|pair| self.reach.contains_key(pair)))
    }

    fn diagram_has_more_pairs(&self) -> bool {
        let machine = self.machine();
        let lacks = |(first, own): (usize, &Transition)| {
            let next = own.targets.iter().flat_map(|&target| &machine.states[target].outgoing);
            let mut next = next.filter(|&&second| !machine.transitions[second].is_implicit);
            !own.is_implicit && next.any(|&second| !self.reach.contains_key(&Obligation::Pair(first, second)))
        };
        self.options.goal == Goal::Pairs
            && (machine.semantics != Semantics::Walk || machine.transitions.iter().enumerate().any(lacks))
    }

    /// Why there may be more pairs than [`Survey::reach`] has, if they are the goal.
    pub fn doubt_about_pairs(&self) -> Option<Doubt> {
        (self.pairs.is_none() && self.diagram_has_more_pairs()).then(|| self.doubt())?
    }

    /// Why tests may be unable to do something that the machine can, and that the graph has no sure step for.
    pub(crate) fn doubt(&self) -> Option<Doubt> {
        let guess = self.graph.labels().find_map(|label| label.guess).map(Doubt::Opaque);
        if self.is_proof() { guess } else { guess.filter(|_| self.graph.is_complete()).or_else(|| Some(self.beyond())) }
    }

    /// Lists as undecided the pairs that a complete coarse tree has and no test. There are no others.
    pub(super) fn seek_pairs(&mut self) {
        let Some(doubt) = self.doubt_about_pairs() else { return };
        let bounds = Bounds { states: self.options.most_configurations.min(SECOND_ROUND), steps: usize::MAX };
        let known = self.solved.pairs.clone().filter(|_| self.has_all_pairs());
        let pairs = known.or_else(|| Tree::possible_pairs(self.machine(), Scope::new(self.narrow_variables(), bounds)));
        let is_possible = |transition| self.reach.get(&Obligation::Transition(transition)) != Some(&Reach::Never);
        let is_pair =
            |own: &Obligation| matches!(*own, Obligation::Pair(one, other) if is_possible(one) && is_possible(other));
        self.pairs = pairs.map(|pairs| pairs.into_iter().filter(is_pair).collect());
        for &pair in self.pairs.iter().flatten() {
            self.reach.entry(pair).or_insert_with(|| Reach::Undecided(doubt.clone()));
        }
    }
}
