//! Builds the tree.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use fewest_logic::symbolic::Term;
use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frontier::{Frontier, Open};
use super::paths::Paths;
use super::state::{Held, Key, Projections};
use super::subsume::Subsumers;
use super::{Bounds, Gap, Move, Node, ROOT, Tree, payload};
use crate::code::{UNDECIDED, UNSOLVED};
use crate::goal::{Goal, Obligation};
use crate::graph::Label;
use crate::interpreter::{Configuration, FaultKind, Input, Interpreter, Step, Timer};
use crate::machine::{Machine, Semantics, TransitionId};
use crate::value::{Field, Name, Value};

/// The most paths that one input may have from one state.
pub(super) const MOST_PATHS: usize = 4096;

/// The operations that each allowed state may take, what a step costs at least, and what any tree may take.
const WORK_PER_STATE: u64 = 600;
const WORK_PER_STEP: u64 = 20;
const LEAST_WORK: u64 = 3_000_000;

/// What a tree is to tell apart, and how far it is to grow.
#[derive(Clone)]
pub(crate) struct Scope {
    /// The variables whose values make states differ.
    pub kept: FixedBitSet,
    pub bounds: Bounds,
    /// Whether the tree is to hold all that the machine can do, and perhaps more. It then goes on through guesses and
    /// undecided conditions, and texts and the variables that are not kept are unknown.
    pub is_coarse: bool,
    /// Inputs that are not sent.
    pub withheld: FxHashSet<Name>,
    pub minds_pairs: bool,
    /// Whether a coarse tree forgets the timers too.
    pub is_bare: bool,
    /// Whether each step of a bare tree starts with a symbol in every variable, so that two readings of one agree.
    pub frees_variables: bool,
    /// If given, growing ends when all of these have been met.
    pub sought: Option<BTreeSet<Obligation>>,
    /// Whether it ends as soon as one of them has.
    pub is_modest: bool,
    /// If given, it heads for them: each state of the machine is so far from one.
    pub distances: Option<Vec<usize>>,
    /// What stands in the place of the start: a configuration, and the transition that led there.
    pub resumes: Option<(Configuration, Option<TransitionId>)>,
}

impl Scope {
    /// That of a coarse tree which tells only the active states apart, and so is small.
    pub fn bare(machine: &Machine, bounds: Bounds) -> Scope {
        Scope {
            is_coarse: true,
            is_bare: true,
            ..Scope::new(FixedBitSet::with_capacity(machine.variables.len()), bounds)
        }
    }

    pub fn new(kept: FixedBitSet, bounds: Bounds) -> Scope {
        Scope {
            kept,
            bounds,
            is_coarse: false,
            withheld: FxHashSet::default(),
            minds_pairs: false,
            is_bare: false,
            frees_variables: false,
            sought: None,
            is_modest: false,
            distances: None,
            resumes: None,
        }
    }
}

struct Grower<'a, 'm> {
    tree: Tree<'m>,
    scope: &'a Scope,
    open: Frontier<'a>,
    subsumers: Subsumers,
    texts: Vec<Value>,
    do_texts_matter: bool,
    /// The templates of an input, by the first of their variables.
    templates: FxHashMap<(Input, u32), Range<u32>>,
    /// The labels that have come after each transition.
    seen: FxHashSet<(Option<TransitionId>, u32)>,
    sought: Option<BTreeSet<Obligation>>,
    work: u64,
}

impl<'m> Tree<'m> {
    /// A tree that holds all that the machine can do and perhaps more, grown until it has met all that is `sought`.
    pub(crate) fn coarse(machine: &'m Machine, scope: Scope, sought: &BTreeSet<Obligation>) -> Tree<'m> {
        Tree::grow(Interpreter::new(machine), &Scope { is_coarse: true, sought: Some(sought.clone()), ..scope })
    }

    /// What a coarse tree proves impossible of what it `sought`.
    pub(crate) fn ruled_out(&self, sought: &BTreeSet<Obligation>) -> impl Iterator<Item = Obligation> {
        sought.iter().copied().filter(|own| self.gaps.is_empty() && !self.reached.contains_key(own))
    }

    /// All pairs that the machine can take and perhaps more, if a coarse tree of this scope is complete.
    pub(crate) fn possible_pairs(machine: &'m Machine, scope: Scope) -> Option<BTreeSet<Obligation>> {
        let tree = Tree::grow(Interpreter::new(machine), &Scope { is_coarse: true, minds_pairs: true, ..scope });
        tree.gaps.is_empty().then(|| tree.reached.into_keys().filter(|&own| Goal::Pairs.owes(own)).collect())
    }

    pub(crate) fn grow(mut interpreter: Interpreter<'m>, scope: &Scope) -> Tree<'m> {
        (interpreter.is_coarse, interpreter.is_bare) = (scope.is_coarse, scope.is_bare);
        let (machine, paths) = (interpreter.machine, Paths::new());
        let arrival = Move { from: ROOT, input: 0, label: 0, condition: paths.always };
        let root =
            Node { arrival, state: 0, projection: 0, inputs: 0, loud_inputs: 0, children: (0, 0), is_expanded: false };
        let do_texts_matter = !scope.is_coarse && interpreter.footprints.do_payloads_branch();
        let tree = Tree {
            interpreter,
            projections: Projections::new(paths.always),
            paths,
            templates: Vec::new(),
            labels: IndexSet::default(),
            nodes: vec![root],
            states: IndexMap::default(),
            wholes: Vec::new(),
            covered: None,
            gaps: IndexSet::new(),
            reached: BTreeMap::new(),
            faults: IndexMap::new(),
            overlaps: IndexMap::new(),
        };
        let last = scope.resumes.as_ref().and_then(|own| own.1);
        let first = Open { node: ROOT, configuration: Configuration::default(), last, guess: None };
        let mut grower = Grower {
            tree,
            scope,
            open: Frontier::new(first, scope.distances.as_deref()),
            subsumers: Subsumers::default(),
            texts: if scope.is_coarse { Vec::new() } else { payload::texts(machine, &scope.kept) },
            do_texts_matter,
            templates: FxHashMap::default(),
            seen: FxHashSet::default(),
            sought: scope.sought.clone(),
            work: 0,
        };
        let free = scope.frees_variables.then(|| payload::any_variables(&mut grower.tree.paths.terms, machine));
        while let Some(mut open) =
            grower.open.pop().filter(|_| grower.sought.as_ref().is_none_or(|own| !own.is_empty()))
        {
            free.iter().for_each(|free| open.configuration.variables.clone_from(free));
            let first = grower.tree.nodes.len() as u32;
            let outcome = grower.expand(&open);
            grower.tree.nodes[open.node as usize].children = (first, grower.tree.nodes.len() as u32);
            if let Err(gap) = outcome {
                grower.tree.gaps.insert(gap);
                break;
            }
        }
        grower.tree
    }
}

impl Grower<'_, '_> {
    /// Adds the children of a node, unless the tree must stop.
    fn expand(&mut self, open: &Open) -> Result<(), Gap> {
        let offers = if open.node == ROOT { Vec::new() } else { self.tree.interpreter.offers(&open.configuration) };
        if open.node == ROOT {
            let parameters = if self.scope.resumes.is_some() { &[] } else { &self.tree.machine().start_parameters[..] };
            self.try_input(open, Input::default(), parameters)?;
        } else if self.tree.nodes[open.node as usize].inputs as usize > self.scope.bounds.steps && !offers.is_empty() {
            self.tree.gaps.insert(Gap::Steps(self.scope.bounds.steps));
            return Ok(());
        }
        let is_sent = |event: &Name| !self.scope.withheld.contains(event) || open.configuration.runs_timer_for(event);
        for offer in offers.into_iter().filter(|offer| is_sent(&offer.input.message.event)) {
            self.try_input(open, offer.input, offer.event.map_or(&[], |event| &event.parameters))?;
        }
        self.tree.nodes[open.node as usize].is_expanded = true;
        Ok(())
    }

    fn try_input(&mut self, open: &Open, input: Input, parameters: &[Field]) -> Result<(), Gap> {
        let Grower { tree, texts, do_texts_matter, templates, .. } = self;
        let projection = tree.projections.get(tree.nodes[open.node as usize].projection);
        let (known, first) =
            (projection.condition, if parameters.is_empty() { 0 } else { projection.origins.len() as u32 });
        let templates = templates.entry((input, first)).or_insert_with_key(|(input, _)| {
            let (made, has_texts) = payload::templates(&mut tree.paths.terms, input, parameters, first, texts);
            tree.gaps.extend((has_texts && *do_texts_matter).then_some(Gap::Texts));
            let start = tree.templates.len() as u32;
            tree.templates.extend(made);
            start..tree.templates.len() as u32
        });
        templates.clone().try_for_each(|input| self.try_paths(open, input, known))
    }

    fn try_paths(&mut self, open: &Open, input: u32, known: Term) -> Result<(), Gap> {
        let (most, demanded) = (self.scope.bounds.states, self.tree.templates[input as usize].condition);
        let condition =
            if demanded == self.tree.paths.always { known } else { self.tree.paths.terms.and(known, demanded) };
        for path in 0..MOST_PATHS {
            let Tree { interpreter, paths, templates, .. } = &mut self.tree;
            if self.work + paths.prover.work() > (most as u64).saturating_mul(WORK_PER_STATE).max(LEAST_WORK) {
                return Err(Gap::Work(most));
            }
            paths.begin(condition, path == 0);
            let sent = &templates[input as usize].input;
            let step = match (open.node, &self.scope.resumes) {
                (ROOT, Some((configuration, _))) => Step::at(configuration.clone()),
                (ROOT, None) => interpreter.start(sent.message.payload.clone(), paths),
                _ => interpreter.step(&open.configuration, sent, paths),
            };
            let mut held = Held::new();
            self.scope.kept.ones().for_each(|at| step.configuration.variables[at].collect_terms(&mut held));
            if !held.is_empty() && step.fault.is_none() {
                paths.settle_choices(&held);
            }
            self.work += WORK_PER_STEP + u64::from(step.work);
            // An event that is dropped is worth a test, but a walk cannot take an edge that is not enabled.
            let is_refused = interpreter.machine.semantics == Semantics::Walk && step.transitions.is_empty();
            if !is_refused
                || interpreter.is_coarse && step.configuration != open.configuration
                || step.fault.is_some()
                || open.node == ROOT
            {
                self.add(open, input, step)?;
            }
            if !self.tree.paths.advance() {
                return Ok(());
            }
        }
        self.tree.gaps.insert(Gap::Paths);
        Ok(())
    }

    fn add(&mut self, open: &Open, input: u32, step: Step) -> Result<(), Gap> {
        let Step { configuration, transitions, entered, outputs, fault, overlaps, guess, notes, racing, .. } = step;
        let (tree, scope) = (&mut self.tree, self.scope);
        let is_vague = |timer: &Timer| timer.left.is_none() && timer.doubt.is_none();
        let may_race = !scope.is_coarse && configuration.timers.len() > 1 && configuration.timers.iter().any(is_vague);
        tree.gaps.extend((may_race || !racing.is_empty()).then_some(Gap::Times));
        let guess = open.guess.or(guess).or(tree.paths.path.is_undecided.then_some(UNDECIDED));
        let ends = fault.is_some() || guess.is_some() && !scope.is_coarse;
        if !ends && tree.nodes.len() >= scope.bounds.states.min(u32::MAX as usize) {
            return Err(Gap::States(scope.bounds.states));
        }
        let last = transitions.last().copied().or(open.last).filter(|_| scope.minds_pairs);
        let label = tree.labels.insert_full(Label { transitions, entered, guess, fault, notes }).0 as u32;
        let arrival = Move { from: open.node, input, label, condition: tree.paths.path.condition };
        for pair in overlaps.into_iter().filter(|_| guess.is_none()) {
            tree.overlaps.entry(pair).or_insert(arrival);
        }
        if self.seen.insert((open.last, label)) {
            self.note(open.last, arrival);
        }
        if !ends {
            let (parent, node) = (self.tree.nodes[open.node as usize], self.tree.nodes.len() as u32);
            let (state, projection) = self.place(Open { node, configuration, last, guess }, arrival.condition);
            let (inputs, loud_inputs) = (parent.inputs + 1, parent.loud_inputs + u32::from(!outputs.is_empty()));
            self.tree.nodes.push(Node {
                arrival,
                state,
                projection,
                inputs,
                loud_inputs,
                children: (0, 0),
                is_expanded: false,
            });
        }
        Ok(())
    }

    /// Records what a step is the first to do.
    fn note(&mut self, last: Option<TransitionId>, step: Move) {
        let Tree { interpreter, labels, reached, faults, gaps, .. } = &mut self.tree;
        let label = &labels[step.label as usize];
        let is_sure = |label: &Label| label.guess.is_none() && label.fault.is_none();
        match (label.fault.as_deref(), label.guess) {
            (Some(fault), _) if matches!(fault.kind, FaultKind::Bound(_)) => _ = gaps.insert(Gap::Step(fault.clone())),
            (Some(fault), _) if fault.kind == FaultKind::UnknownEvent => _ = gaps.insert(Gap::Opaque),
            (Some(fault), None) => _ = faults.entry(fault.clone()).or_insert(step),
            (_, Some(guess)) if !self.scope.is_coarse => {
                _ = gaps.insert(if guess == UNDECIDED { Gap::Undecided } else { Gap::Opaque })
            }
            _ => {}
        }
        for obligation in interpreter.machine.covered_by(last, &label.transitions, &label.entered) {
            let first = reached.entry(obligation).or_insert(step);
            if is_sure(label) && !is_sure(&labels[first.label as usize]) {
                *first = step;
            }
            if let Some(sought) = self.sought.as_mut().filter(|_| is_sure(label) || self.scope.is_coarse)
                && sought.remove(&obligation)
                && self.scope.is_modest
            {
                sought.clear();
            }
        }
    }

    /// The state of a new node or one that subsumes it, and the node's projection if it is queued to be expanded.
    fn place(&mut self, mut open: Open, condition: Term) -> (u32, u32) {
        let Tree { paths, projections, states, wholes, .. } = &mut self.tree;
        let mut seen = open.configuration.clone();
        let is_whole = self.scope.is_coarse || self.scope.kept.is_full();
        for at in self.scope.kept.zeroes() {
            Arc::make_mut(&mut seen.variables)[at] = Value::Unknown(UNSOLVED);
        }
        let mut projection = projections.project(paths, &mut seen, condition);
        let key = Key { configuration: seen, condition: projections.get(projection).condition, last: open.last };
        let key_of = |state: u32| states.get_index(state as usize).expect("it was added").0;
        let earlier =
            states.get_index_of(&key).map(|state| state as u32).or_else(|| self.subsumers.find(paths, &key, key_of));
        if let Some(state) = earlier {
            return (state, 0);
        }
        if is_whole {
            open.configuration = key.configuration.clone();
        } else {
            projection = projections.project(paths, &mut open.configuration, condition);
            wholes.push(open.configuration.clone());
        }
        let state = states.len() as u32;
        self.subsumers.add(&key, state, paths.always);
        let node = open.node;
        self.open.push(open, &key.configuration);
        states.insert(key, node);
        (state, projection)
    }
}
