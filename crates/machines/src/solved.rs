//! What symbolic execution adds to a survey: payloads that lead somewhere new, and proofs that none can.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use crate::goal::{Goal, Obligation};
use crate::interpreter::{Configuration, Fault, Input, Interpreter};
use crate::machine::{Machine, TransitionId};
use crate::onward::Onward;
use crate::payloads::{Payloads, distinct};
use crate::suite::Test;
use crate::survey::{Doubt, FIRST_ROUND, Options, Reach};
use crate::tree::{Bounds, Scope, Tree};
use crate::value::{Field, Name, Value};

/// The findings of symbolic execution. Each list of inputs has the start first, and has been run on concrete values.
#[derive(Default)]
pub(crate) struct Solved {
    pub witnesses: BTreeMap<Obligation, Vec<Input>>,
    /// What is known of the obligations that have no witness.
    pub reach: BTreeMap<Obligation, Reach>,
    pub faults: Vec<(Fault, Vec<TransitionId>, Vec<Input>)>,
    pub overlaps: Vec<((TransitionId, TransitionId), Vec<Input>)>,
    /// Whether some witnesses lie too deep for a search from the start.
    pub is_deep: bool,
    /// If pairs are the goal, all that are possible and perhaps more, where a small tree shows that.
    pub pairs: Option<BTreeSet<Obligation>>,
}

impl Solved {
    /// Grows small trees first, and large ones for what those leave open.
    pub fn new(machine: &Machine, options: Options) -> Solved {
        let (mut solved, deciding) = (Solved::default(), Interpreter::new(machine).deciding_variables(true));
        let most = options.most_configurations;
        for states in [FIRST_ROUND.min(most), most].into_iter().dedup() {
            let scope = Scope::new(deciding.clone(), Bounds { states, steps: usize::MAX });
            let mut interpreter = Interpreter::new(machine);
            interpreter.seeks_overlaps = options.is_thorough;
            let exact = Scope {
                withheld: machine.own_events.iter().cloned().collect(),
                minds_pairs: options.goal == Goal::Pairs,
                sought: solved.sought(machine, options),
                ..scope.clone()
            };
            let mut tree = Tree::grow(interpreter, &exact);
            solved.take_from(&mut tree);
            let may_grow = tree.is_cut();
            if may_grow && states < most {
                solved.go_onward(machine, most);
                if options.goal == Goal::Pairs {
                    let scopes = [
                        Scope::new(tree.narrow_variables(&deciding), scope.bounds),
                        Scope::bare(machine, scope.bounds),
                    ];
                    solved.pairs = scopes.into_iter().find_map(|scope| Tree::possible_pairs(machine, scope));
                }
            }
            solved.prove(machine, scope, Some(&tree).filter(|tree| tree.is_as_large_as_coarse()));
            if solved
                .sought(machine, options)
                .map_or(!may_grow && solved.open(machine).is_empty(), |own| own.is_empty())
            {
                break;
            }
        }
        solved
    }

    /// What a tree shows that stopped at its bound, and what coarse ones of at most so many `states` rule out.
    pub fn of_cut_tree(tree: &mut Tree, states: usize) -> Solved {
        let mut solved = Solved::default();
        solved.take_from(tree);
        let narrow = tree.narrow_variables(&tree.interpreter().deciding_variables(true));
        solved.prove(tree.machine(), Scope::new(narrow, Bounds { states, steps: usize::MAX }), None);
        solved
    }

    /// What a tree must meet before it may stop, unless it is to hold all that it can.
    fn sought(&self, machine: &Machine, options: Options) -> Option<BTreeSet<Obligation>> {
        let mut sought = (!options.is_thorough).then(|| self.open(machine))?;
        if options.goal == Goal::Pairs {
            sought.extend(self.pairs.as_ref()?.iter().filter(|own| !self.witnesses.contains_key(own)));
        }
        Some(sought)
    }

    /// Goes on from each state that has a witness and that an open transition leaves.
    fn go_onward(&mut self, machine: &Machine, allowance: usize) {
        let (mut open, mut tried) = (self.open(machine), BTreeSet::new());
        let (mut onward, interpreter) = (Onward::new(machine, allowance), Interpreter::new(machine));
        while !onward.has_given_up() {
            let untried = |own: &Obligation| {
                let &Obligation::Transition(transition) = own else { return None };
                let source = machine.transitions[transition].source;
                self.witnesses.get(&Obligation::State(source)).filter(|_| tried.insert(source))
            };
            let Some(inputs) = open.iter().find_map(untried) else { return };
            let mut test = Test::of(&interpreter, inputs.clone());
            onward.lengthen(&mut test, &mut open);
            for (at, (_, step)) in test.moves.iter().enumerate() {
                for obligation in machine.covered_by(None, &step.transitions, &step.entered) {
                    if let Entry::Vacant(witness) = self.witnesses.entry(obligation) {
                        witness.insert(test.moves[..=at].iter().map(|own| own.0.clone()).collect());
                        self.is_deep = true;
                    }
                }
            }
        }
    }

    /// The obligations that are neither met nor proved impossible.
    fn open(&self, machine: &Machine) -> BTreeSet<Obligation> {
        let is_open =
            |own: &Obligation| !self.witnesses.contains_key(own) && self.reach.get(own) != Some(&Reach::Never);
        machine.obligations().filter(is_open).collect()
    }

    pub fn take_from(&mut self, tree: &mut Tree) {
        for (obligation, step) in tree.reached.clone() {
            if let Some(doubt) = tree.label(step).doubt() {
                self.reach.entry(obligation).or_insert(Reach::Undecided(doubt));
            } else if let Entry::Vacant(witness) = self.witnesses.entry(obligation) {
                let test = tree.inputs(step).map(|inputs| Test::of(tree.interpreter(), inputs));
                if let Some(test) = test.filter(|test| test.covered().contains(&obligation)) {
                    witness.insert(test.moves.into_iter().map(|own| own.0).collect());
                }
            }
        }
        let faults = tree.faults.clone().into_iter().filter_map(|(fault, step)| {
            let inputs = tree.inputs(step)?;
            (Test::of(tree.interpreter(), inputs.clone()).moves.len() + 1 == inputs.len())
                .then(|| (fault, tree.label(step).transitions.clone(), inputs))
        });
        self.faults = faults.collect();
        self.overlaps =
            tree.overlaps.clone().into_iter().filter_map(|(pair, step)| Some((pair, tree.inputs(step)?))).collect();
        if let Some(gap) = tree.gaps().last() {
            for obligation in self.open(tree.machine()) {
                let reach = self.reach.entry(obligation).or_insert(Reach::Undecided(Doubt::Tree(gap.clone())));
                if let Reach::Undecided(Doubt::Tree(earlier)) = reach {
                    earlier.clone_from(gap);
                }
            }
        }
    }

    /// Whatever a complete coarse tree lacks is impossible. If it is not complete, its counters are given up.
    ///
    /// The first such tree is not grown if another is `alike`.
    fn prove(&mut self, machine: &Machine, mut scope: Scope, alike: Option<&Tree>) {
        let (open, bare) = (self.open(machine), Scope::bare(machine, scope.bounds));
        if open.is_empty() {
            return;
        }
        self.reach.extend(Tree::coarse(machine, bare, &open).ruled_out(&open).map(|own| (own, Reach::Never)));
        for is_first in [true, false] {
            let open = self.open(machine);
            let tree = match alike.filter(|_| is_first) {
                Some(alike) => alike,
                None => &Tree::coarse(machine, scope.clone(), &open),
            };
            let is_complete = tree.gaps().next().is_none();
            self.reach.extend(tree.ruled_out(&open).map(|obligation| (obligation, Reach::Never)));
            // A tree that lacks deciding variables would blame its own guesses.
            let explains = tree.interpreter().deciding_variables(true).is_subset(&scope.kept);
            for &obligation in open.iter().filter(|_| explains) {
                let doubt = tree.reached.get(&obligation).and_then(|&step| tree.label(step).doubt());
                if let Some(doubt) = doubt.filter(|_| self.is_unexplained(obligation)) {
                    self.reach.insert(obligation, Reach::Undecided(doubt));
                }
            }
            let narrow = tree.narrow_variables(&scope.kept);
            if is_complete || narrow == scope.kept {
                return;
            }
            scope.kept = narrow;
        }
    }

    fn is_unexplained(&self, obligation: Obligation) -> bool {
        matches!(self.reach.get(&obligation), None | Some(Reach::Undecided(Doubt::Tree(_))))
    }

    /// Puts proofs in the place of doubts, and better reasons in the place of sampled payloads.
    pub fn refine(&self, known: &mut BTreeMap<Obligation, Reach>) {
        for (obligation, reach) in known {
            match (&*reach, self.reach.get(obligation)) {
                (Reach::Undecided(_), Some(own @ Reach::Never)) | (Reach::Undecided(Doubt::Payloads), Some(own)) => {
                    reach.clone_from(own);
                }
                _ => {}
            }
        }
    }

    /// The solved payloads of each event, offered wherever the event is, before those of `others`.
    pub fn payloads<P: Payloads>(&self, more: &[&Input], others: P) -> Joined<P> {
        let messages =
            self.witnesses.values().flatten().chain(more.iter().copied()).map(|input| input.message.clone()).unique();
        Joined { by_event: messages.map(|own| (own.event, own.payload)).into_group_map(), others, is_lean: false }
    }
}

pub(crate) struct Joined<P> {
    by_event: HashMap<Name, Vec<Value>>,
    pub others: P,
    /// Whether an event with solved payloads gets no others.
    pub is_lean: bool,
}

impl<P: Payloads> Payloads for Joined<P> {
    fn offer(&mut self, from: Option<&Configuration>, input: &Input, parameters: &[Field]) -> Vec<Value> {
        let solved = self.by_event.get(&input.message.event).into_iter().flatten().cloned();
        if self.is_lean && self.by_event.contains_key(&input.message.event) {
            return solved.collect();
        }
        distinct(solved.chain(self.others.offer(from, input, parameters))).collect()
    }

    fn is_exhaustive(&self) -> bool {
        self.others.is_exhaustive()
    }
}
