//! Explores a machine as far as it takes to know what can be covered.

mod overflow;
mod pairs;
mod probe;
mod widen;

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::overflow::Overflow;
use crate::code::{OpaqueId, UNDECIDED};
use crate::goal::{Goal, Obligation};
use crate::graph::{BEFORE, Graph, Label, View};
use crate::guards::Conditions;
use crate::interpreter::{Fault, FaultKind, Interpreter, Untried};
use crate::machine::{Machine, Semantics};
use crate::payloads::{Payloads, Samples};
use crate::solved::{Joined, Solved};
use crate::tree::{Bounds, Gap, Scope, Tree};

/// How many configurations the first round explores beyond a few for each state, and by what each later round grows.
pub(crate) const FIRST_ROUND: usize = 2000;
const GROWTH: usize = 8;
const SECOND_ROUND: usize = FIRST_ROUND * GROWTH;

/// How many configurations a glance explores for each transition.
const GLANCE_PER_TRANSITION: usize = 100;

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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
    /// The environment could do more than tests do.
    Untried(Untried),
}

/// What is known of a machine's behaviour.
pub struct Survey<'m> {
    /// What ran the steps.
    pub interpreter: Interpreter<'m>,
    /// How far it was asked to go.
    pub options: Options,
    /// What it found.
    pub graph: Graph,
    /// Every state and transition, and for [`Goal::Pairs`] the pairs that were found or are undecided.
    pub reach: BTreeMap<Obligation, Reach>,
    /// Whether the payloads led every way that any could have.
    pub is_exhaustive: bool,
    pub(crate) solved: Solved,
    pub(crate) conditions: Conditions,
    pub(crate) overflow: Overflow,
    untried: Option<Untried>,
    /// What coarse trees have ruled out, once they are grown.
    impossible: Option<BTreeSet<Obligation>>,
    /// The pairs of a coarse tree, if one was needed and is complete.
    pairs: Option<BTreeSet<Obligation>>,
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
        Survey::keeping(machine, options, &FixedBitSet::new())
    }

    /// The same, and tells these variables apart too.
    pub(crate) fn keeping(machine: &'m Machine, options: Options, variables: &FixedBitSet) -> Survey<'m> {
        let mut interpreter = Interpreter::new(machine);
        interpreter.seeks_overlaps = options.is_thorough;
        let minds_errors = machine.semantics != Semantics::Scxml || machine.hears_errors();
        let kept = &interpreter.deciding_variables(minds_errors) | variables;
        // A payload that decides nothing can still overflow.
        let seeks_faults = options.is_thorough && machine.has_payloads();
        let needs_solver = seeks_faults || !Samples::suffice(machine);
        let solved = if needs_solver { Solved::new(machine, options) } else { Solved::default() };
        let conditions = if needs_solver {
            Conditions::near_start(machine, options.most_configurations)
        } else {
            Conditions::default()
        };
        let payloads = &mut solved.payloads(&conditions.inputs(), Samples::new(machine));
        let view = View { kept, withheld: machine.own_events.iter().cloned().collect(), shifts: Vec::new() };
        let mut survey = Survey { conditions, ..Survey::unexplored(interpreter, options, view, solved) };
        survey.explore(payloads, options.most_configurations);
        survey.widen(payloads);
        survey.probe();
        survey.seek_pairs();
        if options.is_thorough {
            survey.seek_overflow(payloads);
        }
        survey
    }

    /// What is known of the machine of a tree. If that stopped at its bound, no other search is made, but for short proofs.
    pub fn beside(tree: &mut Tree<'m>, options: Options) -> Survey<'m> {
        if !tree.is_cut() {
            return Survey::new(tree.machine(), options);
        }
        let (machine, solved) =
            (tree.machine(), Solved::of_cut_tree(tree, options.most_configurations.min(SECOND_ROUND)));
        let met = solved.witnesses.keys().filter(|&&own| !Goal::Pairs.owes(own)).map(|&own| (own, Reach::Certain));
        let rest = machine.obligations().filter_map(|own| Some((own, solved.reach.get(&own)?.clone())));
        let reach = rest.chain(met).collect();
        Survey { reach, ..Survey::unexplored(Interpreter::new(machine), options, View::default(), solved) }
    }

    fn unexplored(interpreter: Interpreter<'m>, options: Options, view: View, solved: Solved) -> Survey<'m> {
        Survey {
            untried: interpreter.untried(),
            interpreter,
            options,
            graph: Graph::new(view),
            reach: BTreeMap::new(),
            is_exhaustive: false,
            solved,
            conditions: Conditions::default(),
            impossible: None,
            pairs: None,
            overflow: Overflow::default(),
        }
    }

    /// The machine.
    pub fn machine(&self) -> &'m Machine {
        self.interpreter.machine
    }

    fn explore(&mut self, payloads: &mut Joined<Samples>, mut limit: usize) {
        let machine = self.machine();
        let mut most = limit.min(FIRST_ROUND + 4 * machine.states.len());
        if self.glance(payloads, most) {
            return;
        }
        loop {
            if !self.grow(payloads, most) && self.impossible.is_none() {
                self.impossible = Some(self.prove_impossible());
            }
            self.reach.extend(self.impossible.iter().flatten().map(|&obligation| (obligation, Reach::Never)));
            self.solve_conditions(FIRST_ROUND.min(limit));
            let is_open = self.has_doubts() || self.graph_may_lack_pairs() || self.lacks_condition_pairs();
            if most == limit || !self.graph.has_frontier() || !is_open && !self.options.is_thorough {
                self.reach.extend(self.solved.witnesses.keys().map(|&obligation| (obligation, Reach::Certain)));
                return;
            }
            if !payloads.is_lean && self.is_all_solved() {
                if self.solved.is_deep {
                    limit = limit.min(most.max(SECOND_ROUND));
                }
                // With fewer payloads the graph gets deeper sooner, and these are known to lead everywhere.
                (payloads.is_lean, self.graph) = (true, Graph::new(self.graph.view.clone()));
                continue;
            }
            most = limit.min(most.saturating_mul(GROWTH));
        }
    }

    /// Explores in proportion to a small machine, then with solved payloads alone, and says whether that reaches all.
    /// With sampled payloads no walk is proved shortest, so there is little to gain from more.
    fn glance(&mut self, payloads: &mut Joined<Samples>, most: usize) -> bool {
        let (machine, options) = (self.machine(), self.options);
        let few = GLANCE_PER_TRANSITION * machine.transitions.len();
        if few >= most || options.is_thorough || options.goal == Goal::Pairs || machine.guards.is_some() {
            return false;
        }
        let reaches_all = self.grow(payloads, few);
        if reaches_all || !self.is_all_solved() {
            return reaches_all && !self.is_exhaustive;
        }
        let (was_lean, fresh) = (std::mem::replace(&mut payloads.is_lean, true), Graph::new(self.graph.view.clone()));
        let sampled = std::mem::replace(&mut self.graph, fresh);
        let reaches_all = self.grow(payloads, few);
        if !reaches_all {
            (payloads.is_lean, self.graph) = (was_lean, sampled);
        }
        reaches_all
    }

    /// Explores up to `most` configurations, and says whether all is decided.
    fn grow(&mut self, payloads: &mut Joined<Samples>, most: usize) -> bool {
        self.graph.grow(&self.interpreter, payloads, most);
        self.is_exhaustive = payloads.is_exhaustive();
        self.judge();
        self.solved.refine(&mut self.reach);
        !self.has_doubts()
    }

    /// Whether the solver has found a way to all that is wanted and that the graph lacks.
    fn is_all_solved(&self) -> bool {
        let mut open = self.reach.iter().filter(|own| matches!(own.1, Reach::Undecided(_)));
        !(self.is_exhaustive || self.options.is_thorough || self.options.goal == Goal::Pairs)
            && open.all(|own| self.solved.witnesses.contains_key(own.0))
            && !self.lacks_condition_pairs()
    }

    fn has_doubts(&self) -> bool {
        self.reach.values().any(|reach| matches!(reach, Reach::Undecided(_)))
    }

    /// Whether the machine can do nothing but what the graph holds.
    pub(crate) fn is_proof(&self) -> bool {
        self.graph.is_complete() && self.is_exhaustive && self.left_untried().is_none() && self.hides_nothing()
    }

    fn left_untried(&self) -> Option<Untried> {
        self.graph.has_races.then_some(Untried::Times).or(self.untried)
    }

    /// What may lie beyond the graph, unless it is a proof.
    pub fn beyond(&self) -> Doubt {
        match (&self.graph.cut, self.graph.abandoned, self.left_untried()) {
            _ if self.graph.has_frontier() => Doubt::Bound,
            (_, Some(blame), _) => Doubt::Opaque(blame),
            (Some(fault), ..) => {
                let blame = self.graph.labels().find(|label| label.fault.as_deref() == Some(fault));
                let blame = blame.and_then(|label| label.guess).filter(|_| fault.kind == FaultKind::UnknownEvent);
                blame.map_or_else(|| Doubt::Fault(fault.clone()), Doubt::Opaque)
            }
            (.., Some(untried)) if self.is_exhaustive || untried == Untried::Events => Doubt::Untried(untried),
            _ if self.is_exhaustive && !self.graph.view.withheld.is_empty() => Doubt::Untried(Untried::OwnEvents),
            _ => Doubt::Payloads,
        }
    }

    fn judge(&mut self) {
        let (machine, graph) = (self.machine(), &self.graph);
        let unseen = if self.is_proof() { Reach::Never } else { Reach::Undecided(self.beyond()) };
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
        let mut open: BTreeSet<_> =
            self.reach.iter().filter(|own| matches!(own.1, Reach::Undecided(_))).map(|own| *own.0).collect();
        open.retain(|own| !self.solved.witnesses.contains_key(own));
        let mut impossible = BTreeSet::new();
        let bounds = Bounds { states: self.options.most_configurations.min(SECOND_ROUND), steps: usize::MAX };
        // A complete tree has a node for each thing that a step can do.
        if open.is_empty() || self.graph.labels().filter(|label| label.doubt().is_none()).count() > bounds.states {
            return impossible;
        }
        for scope in [Scope::bare(machine, bounds), Scope::new(self.narrow_variables(), bounds)] {
            impossible.extend(Tree::coarse(machine, scope, &open).ruled_out(&open));
            open.retain(|own| !impossible.contains(own));
        }
        impossible
    }

    /// The deciding variables that are no counters.
    fn narrow_variables(&self) -> FixedBitSet {
        let mut narrow = self.interpreter.deciding_variables(true);
        self.graph.varieties().into_iter().filter(|own| own.1 > MOST_VALUES).for_each(|own| narrow.remove(own.0));
        narrow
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
            Doubt::Untried(untried) => [*untried].into_iter().chain(self.untried).dedup().join(", and "),
            Doubt::Bound => self.explain_bound(&self.graph),
        }
    }

    fn explain_bound(&self, graph: &Graph) -> String {
        let most = self.options.most_configurations;
        let bound = if graph.node_count() > most { "" } else { "the work for " };
        let widest = graph.varieties().into_iter().filter(|own| own.1 > MOST_VALUES).max_by_key(|own| own.1);
        let cause =
            widest.map(|own| format!(", as `{}` keeps taking new values", self.machine().variables[own.0].name));
        format!("exploring stopped at the bound of {bound}{most} configurations{}", cause.unwrap_or_default())
    }
}

impl Machine {
    fn has_payloads(&self) -> bool {
        self.inputs.iter().any(|own| !own.parameters.is_empty()) || !self.start_parameters.is_empty()
    }
}
