//! Explores a machine as far as it takes to know what can be covered.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::code::{OpaqueId, UNDECIDED};
use crate::goal::{Goal, Obligation};
use crate::graph::{BEFORE, Graph, Label, View};
use crate::interpreter::{Fault, Interpreter};
use crate::machine::{Machine, Semantics};
use crate::payloads::{Payloads, Samples};
use crate::solved::Solved;
use crate::tree::{Bounds, Gap, Scope, Tree};

/// How many configurations the first round explores beyond a few for each state, and by what each later round grows.
pub(crate) const FIRST_ROUND: usize = 2000;
const GROWTH: usize = 8;

/// A variable that has had more values is taken for a counter, and left out of proofs.
pub(crate) const MOST_VALUES: usize = 24;

/// How far to explore.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// What is to be covered. Exploring ends once all of it is reached.
    pub goal: Goal,
    /// The most configurations.
    pub most_configurations: usize,
    /// Whether to explore on even then, and to look for overlapping guards.
    pub is_thorough: bool,
    /// Chooses among walks that are about equally short.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { goal: Goal::default(), most_configurations: 100_000, is_thorough: false, seed: 0 }
    }
}

/// Whether an obligation can be met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// A test can meet it.
    Certain,
    /// Nothing can.
    Never,
    /// No test was found, but there may be one.
    Undecided(Doubt),
}

/// What kept an obligation from being decided.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// The way there depends on this snippet.
    Opaque(OpaqueId),
    /// The step that meets it ends in this fault, or it may lie behind this bound of the interpreter.
    Fault(Fault),
    /// Exploring stopped at its bound.
    Bound,
    /// Only some payloads were tried.
    Payloads,
    /// Symbolic execution did not get everywhere.
    Tree(Gap),
}

/// What is known of a machine's behaviour.
pub struct Survey<'m> {
    /// What ran the steps.
    pub interpreter: Interpreter<'m>,
    /// How far it was asked to go.
    pub options: Options,
    /// What it found.
    pub graph: Graph,
    /// Every state and transition, and for [`Goal::Pairs`] the pairs that were found.
    pub reach: BTreeMap<Obligation, Reach>,
    /// Whether the payloads led every way that any could have.
    pub is_exhaustive: bool,
    pub(crate) solved: Solved,
}

impl Label {
    /// Why no test may take a step that does this.
    pub(crate) fn doubt(&self) -> Option<Doubt> {
        self.guess.map(Doubt::Opaque).or_else(|| self.fault.clone().map(|fault| Doubt::Fault(*fault)))
    }
}

impl<'m> Survey<'m> {
    /// Explores a machine with solved and sampled payloads. At first it tells apart as little, and sends as few events,
    /// as is likely to do.
    pub fn new(machine: &'m Machine, options: Options) -> Survey<'m> {
        let mut interpreter = Interpreter::new(machine);
        interpreter.seeks_overlaps = options.is_thorough;
        let hears_errors = machine.semantics == Semantics::Scxml
            && machine.transitions.iter().flat_map(|own| &own.triggers).any(|own| own.matches("error.execution"));
        let strict = interpreter.deciding_variables(true);
        let kept = if hears_errors || machine.semantics != Semantics::Scxml {
            strict.clone()
        } else {
            interpreter.deciding_variables(false)
        };
        let has_payloads =
            machine.inputs.iter().any(|own| !own.parameters.is_empty()) || !machine.start_parameters.is_empty();
        // A payload that decides nothing can still overflow.
        let seeks_faults = options.is_thorough && has_payloads;
        let solved = if Samples::suffice(machine) && !seeks_faults {
            Solved::default()
        } else {
            Solved::new(machine, options, !hears_errors)
        };
        let payloads = &mut solved.payloads(Samples::new(machine));
        let mut view = View { kept, withheld: machine.own_events.iter().cloned().collect() };
        let graph = Graph::new(view.clone());
        let mut survey = Survey { interpreter, options, graph, reach: BTreeMap::new(), is_exhaustive: true, solved };
        loop {
            survey.explore(payloads, !hears_errors);
            let missing = survey.reach.iter().filter(|own| *own.1 != Reach::Certain).map(|own| *own.0).collect_vec();
            let triggers = missing.iter().flat_map(|missing| match missing {
                Obligation::Transition(transition) => &machine.transitions[*transition].triggers[..],
                _ => &[],
            });
            let needed: FxHashSet<_> =
                triggers.flat_map(|own| view.withheld.iter().filter(|name| own.matches(name)).cloned()).collect();
            if !needed.is_empty() {
                view.withheld.retain(|name| !needed.contains(name));
            } else if (!missing.is_empty() || survey.lacks_condition_pairs())
                && (view.kept != strict || !view.withheld.is_empty())
            {
                // Nothing is unreachable until all has been tried. If that adds nothing, the first graph serves better.
                let narrow = std::mem::replace(&mut survey.graph, Graph::new(View { kept: strict, ..View::default() }));
                let known = survey.reach.clone().into_iter().filter(|own| own.1 == Reach::Certain);
                survey.explore(payloads, !hears_errors);
                if missing.iter().all(|missing| survey.reach[missing] != Reach::Certain)
                    && options.goal != Goal::Pairs
                    && machine.guards.is_none()
                {
                    survey.graph = narrow;
                    survey.reach.extend(known);
                }
                return survey;
            } else {
                return survey;
            }
            survey.graph = Graph::new(view.clone());
        }
    }

    /// The machine.
    pub fn machine(&self) -> &'m Machine {
        self.interpreter.machine
    }

    fn explore(&mut self, payloads: &mut dyn Payloads, may_prove: bool) {
        let (machine, limit) = (self.machine(), self.options.most_configurations);
        let mut most = limit.min(FIRST_ROUND + 4 * machine.states.len());
        let mut impossible = None;
        loop {
            self.graph.grow(&self.interpreter, payloads, most);
            self.is_exhaustive = payloads.is_exhaustive();
            self.judge();
            self.solved.refine(&mut self.reach);
            if may_prove && self.reach.values().any(|reach| matches!(reach, Reach::Undecided(_))) {
                let impossible = impossible.get_or_insert_with(|| self.prove_impossible());
                self.reach.extend(impossible.iter().map(|&obligation| (obligation, Reach::Never)));
            }
            let is_open = self.reach.values().any(|reach| matches!(reach, Reach::Undecided(_)))
                || self.may_lack_pairs()
                || self.lacks_condition_pairs();
            if most == limit || !self.graph.has_frontier() || !is_open && !self.options.is_thorough {
                self.reach.extend(self.solved.witnesses.keys().map(|&obligation| (obligation, Reach::Certain)));
                return;
            }
            most = limit.min(most.saturating_mul(GROWTH));
        }
    }

    /// Whether pairs are the goal, and some that the diagram has were neither found nor ruled out.
    pub fn may_lack_pairs(&self) -> bool {
        let machine = self.machine();
        let lacks = |(first, own): (usize, &crate::machine::Transition)| {
            let mut next = own.targets.iter().flat_map(|&target| &machine.states[target].outgoing);
            !own.is_implicit && next.any(|&second| !self.reach.contains_key(&Obligation::Pair(first, second)))
        };
        self.options.goal == Goal::Pairs
            && !self.graph.is_complete()
            && (machine.semantics != Semantics::Walk || machine.transitions.iter().enumerate().any(lacks))
    }

    /// What may lie beyond the graph, unless it is complete and its payloads are exhaustive.
    pub fn beyond(&self) -> Doubt {
        match &self.graph.cut {
            _ if self.graph.has_frontier() => Doubt::Bound,
            Some(fault) => Doubt::Fault(fault.clone()),
            None => Doubt::Payloads,
        }
    }

    fn judge(&mut self) {
        let (machine, graph) = (self.machine(), &self.graph);
        let unseen =
            if graph.is_complete() && self.is_exhaustive { Reach::Never } else { Reach::Undecided(self.beyond()) };
        self.reach = machine.obligations().map(|obligation| (obligation, unseen.clone())).collect();
        for label in graph.labels() {
            let doubt = label.doubt();
            for obligation in machine.covered_by(None, &label.transitions, &label.entered) {
                if let Some(reach) =
                    self.reach.get_mut(&obligation).filter(|reach| doubt.is_none() || **reach == unseen)
                {
                    *reach = doubt.clone().map_or(Reach::Certain, Reach::Undecided);
                }
            }
        }
        if self.options.goal == Goal::Pairs {
            let (mut seen, mut open) = (FxHashSet::default(), vec![(BEFORE, None)]);
            while let Some((node, last)) = open.pop() {
                for &edge in &graph.edges()[graph.leaving(node)] {
                    let (Some(to), label) = (graph.sure_end(edge), graph.label(edge)) else { continue };
                    self.reach
                        .extend(machine.covered_by(last, &label.transitions, &[]).map(|own| (own, Reach::Certain)));
                    let next = (to, label.transitions.last().copied().or(last));
                    open.extend(seen.insert(next).then_some(next));
                }
            }
        }
    }

    /// What the machine cannot reach even if its counters may have any value at any time.
    fn prove_impossible(&self) -> BTreeSet<Obligation> {
        let machine = self.machine();
        let mut kept = FixedBitSet::with_capacity(machine.variables.len());
        kept.extend(self.graph.varieties().into_iter().filter(|own| own.1 <= MOST_VALUES).map(|own| own.0));
        let bounds = Bounds { states: self.options.most_configurations, steps: usize::MAX };
        let open = self.reach.iter().filter(|own| *own.1 != Reach::Certain).map(|own| *own.0).collect();
        Tree::coarse(machine, Scope::new(kept, bounds), &open).ruled_out(&open).collect()
    }

    /// The obligations of the goal whose reach is such.
    pub fn owed(&self, is_such: impl Fn(&Reach) -> bool) -> Vec<Obligation> {
        self.reach.iter().filter(|own| self.options.goal.owes(*own.0) && is_such(own.1)).map(|own| *own.0).collect()
    }

    /// The doubt as a clause, such as "it depends on `rand()` (a.art:7)".
    pub fn explain(&self, doubt: &Doubt) -> String {
        let machine = self.machine();
        match doubt {
            Doubt::Opaque(snippet) => match machine.opaque.get(*snippet) {
                Some(opaque) => format!("the way there depends on `{}` ({})", crate::brief(&opaque.text), opaque.site),
                None if *snippet == UNDECIDED => "the solver could not decide a condition on the way there".to_owned(),
                None => "the way there depends on a value that cannot be computed".to_owned(),
            },
            Doubt::Fault(fault) => format!("{} ({})", fault.describe(machine), fault.site),
            Doubt::Tree(gap) => format!("symbolic execution did not get there: {gap}"),
            Doubt::Payloads => "none of the payloads that were tried leads there".to_owned(),
            Doubt::Bound => {
                let most = self.options.most_configurations;
                let bound = if self.graph.node_count() > most { "" } else { "the work for " };
                let widest =
                    self.graph.varieties().into_iter().filter(|own| own.1 > MOST_VALUES).max_by_key(|own| own.1);
                let cause =
                    widest.map(|own| format!(", as `{}` keeps taking new values", machine.variables[own.0].name));
                format!("exploring stopped at the bound of {bound}{most} configurations{}", cause.unwrap_or_default())
            }
        }
    }
}
