//! Solves for the evaluations of guards, and proves where there are no others.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use fewest_mcdc::Evaluation;
use itertools::Itertools;

use crate::interpreter::{Input, Interpreter};
use crate::machine::Machine;
use crate::suite::Test;
use crate::survey::FIRST_ROUND;
use crate::tree::{Bounds, Gap, Scope, Tree};

/// How many symbolic states count as near the start.
const NEAR_START: usize = 100;

/// What symbolic execution has found out about the conditions of guards.
#[derive(Default)]
pub(crate) struct Conditions {
    /// For each evaluation, inputs that end in it, the start first. They have been run on concrete values.
    pub witnesses: BTreeMap<(usize, Evaluation), Vec<Input>>,
    /// If known, a set that holds every evaluation that can happen.
    pub possible: Option<BTreeSet<(usize, Evaluation)>>,
    /// Where the search for witnesses ended.
    pub gap: Option<Gap>,
    /// The most symbolic states that trees have been allowed.
    states: usize,
}

impl Conditions {
    pub fn inputs(&self) -> Vec<&Input> {
        self.witnesses.values().flatten().collect()
    }

    /// Finds the evaluations near the start, if guards are measured. Their payloads will serve the graph too.
    pub fn near_start(machine: &Machine, states: usize) -> Conditions {
        let mut conditions = Conditions::default();
        if machine.guards.is_some() {
            conditions.seek(machine, Bounds { states: states.min(NEAR_START), steps: usize::MAX });
        }
        conditions
    }

    /// Grows trees of up to so many states, unless that has been done, until what is `known` leaves nothing open.
    pub fn solve(&mut self, machine: &Machine, states: usize, known: &[(usize, Evaluation)]) {
        // Where the work ran out before the states did, the solver is struggling, and more of it seldom pays.
        if states <= self.states || self.states > FIRST_ROUND && matches!(self.gap, Some(Gap::Work(_))) {
            return;
        }
        let is_first = std::mem::replace(&mut self.states, states) == 0;
        let is_done = |own: &Conditions| own.open(machine, known.iter().copied()).is_empty();
        let bounds = Bounds { states, steps: usize::MAX };
        if is_first {
            self.rule_out(machine, Scope { frees_variables: true, ..Scope::bare(machine, bounds) });
        }
        if is_done(self) {
            return;
        }
        let (tree, deciding) = (self.seek(machine, bounds), Interpreter::new(machine).deciding_variables(true));
        let narrow = tree.narrow_variables(&deciding);
        // A coarse tree with all variables does not end where the exact one did not.
        let has_ended = !tree.is_cut();
        for kept in [narrow].into_iter().chain(has_ended.then_some(deciding)).dedup() {
            if !is_done(self) {
                self.rule_out(machine, Scope::new(kept, bounds));
            }
        }
    }

    /// Grows an exact tree, and takes a witness for each evaluation in it.
    fn seek<'m>(&mut self, machine: &'m Machine, bounds: Bounds) -> Tree<'m> {
        let interpreter = Interpreter::new(machine);
        let scope = Scope::new(interpreter.deciding_variables(true), bounds);
        let mut tree =
            Tree::grow(interpreter, &Scope { withheld: machine.own_events.iter().cloned().collect(), ..scope });
        self.gap = tree.gaps().last().cloned();
        for step in tree.first_steps() {
            for evaluation in machine.evaluations(&tree.label(step).notes) {
                let Entry::Vacant(witness) = self.witnesses.entry(evaluation) else { continue };
                let inputs = tree.inputs(step).unwrap_or_default();
                let test = Test::of(tree.interpreter(), inputs);
                if test.moves.last().is_some_and(|last| machine.evaluations(&last.1.notes).contains(&evaluation)) {
                    witness.insert(test.moves.into_iter().map(|own| own.0).collect());
                }
            }
        }
        tree
    }

    /// Nothing can happen that a complete coarse tree lacks.
    fn rule_out(&mut self, machine: &Machine, scope: Scope) {
        let tree = Tree::grow(Interpreter::new(machine), &Scope { is_coarse: true, ..scope });
        if tree.gaps().next().is_none() {
            let all = tree.labels().flat_map(|label| machine.evaluations(&label.notes));
            self.possible =
                Some(all.filter(|own| self.possible.as_ref().is_none_or(|all| all.contains(own))).collect());
        }
    }

    /// The decisions and conditions that may have a pair, but have none among the witnesses and these evaluations.
    pub fn open(
        &self,
        machine: &Machine,
        more: impl IntoIterator<Item = (usize, Evaluation)>,
    ) -> BTreeSet<(usize, usize)> {
        &machine.unpaired(self.witnesses.keys().copied().chain(more)) - &self.impossible(machine)
    }

    /// The decisions and conditions that are proved to have no pair.
    pub fn impossible(&self, machine: &Machine) -> BTreeSet<(usize, usize)> {
        self.possible.as_ref().map(|all| machine.unpaired(all.iter().copied())).unwrap_or_default()
    }
}

impl Machine {
    /// The decisions and conditions that have no pair among these evaluations.
    pub(super) fn unpaired(&self, evaluations: impl Iterator<Item = (usize, Evaluation)>) -> BTreeSet<(usize, usize)> {
        let report = self.measured([evaluations.unique().collect()].into_iter()).measure();
        let is_unpaired = |own: &fewest_mcdc::ConditionReport| own.status != fewest_mcdc::Status::Covered;
        let decisions = report.decisions.iter().enumerate();
        decisions.flat_map(|(at, own)| own.conditions.iter().positions(is_unpaired).map(move |own| (at, own))).collect()
    }
}
