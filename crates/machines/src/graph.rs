//! The configurations that a machine can reach and the steps between them, explored breadth first.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::code::{OpaqueId, UNSOLVED};
use crate::interpreter::{Configuration, Fault, FaultKind, Guesses, Input, Interpreter, Step};
use crate::machine::{StateId, TransitionId, VariableId};
use crate::payloads::Payloads;
use crate::value::{Field, Name, Value};

/// The node before the machine has started.
pub const BEFORE: usize = 0;

/// The operations that exploring may take for each configuration that it is allowed, and what a step costs at least.
const WORK_PER_NODE: usize = 400;
const WORK_PER_STEP: usize = 20;

/// The most ways that the guesses of one step may go, and the most work for them: each may end in a runaway loop.
const MOST_GUESSES: usize = 256;
const MOST_GUESSING: usize = 500 * WORK_PER_NODE;

/// The most work that is done behind guesses. No test goes there, so it only serves proofs.
const MOST_GUESSED: usize = 2000 * WORK_PER_NODE;

/// A step between two nodes.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// Where it starts.
    pub from: u32,
    /// Where it ends, unless in a fault.
    pub to: Option<u32>,
    input: u32,
    label: u32,
}

/// What a step does, as far as coverage goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The transitions that it takes.
    pub transitions: Vec<TransitionId>,
    /// The states that it enters.
    pub entered: Vec<StateId>,
    /// The snippet to blame, if this step or one that led to it rests on a guess.
    pub guess: Option<OpaqueId>,
    /// What cuts it short.
    pub fault: Option<Box<Fault>>,
    /// The values of the conditions of guards, if those are measured.
    pub notes: Vec<crate::guards::Noted>,
}

/// How much of a machine a [`Graph`] tells apart.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// The variables whose values make configurations differ. The others keep the values that they first had.
    pub kept: FixedBitSet,
    /// Inputs that are not sent.
    pub withheld: FxHashSet<Name>,
    /// Without any, an input that starts a timer beside an older one is sent at once and at the last millisecond. See
    /// [`Configuration::later_times`].
    pub shifts: Vec<i64>,
}

struct Node {
    configuration: Configuration,
    guess: Option<OpaqueId>,
    /// The edge by which it was found.
    arrival: u32,
}

/// The part of a machine's behaviour that has been explored.
pub struct Graph {
    /// What it tells apart.
    pub view: View,
    /// Each under the part of its configuration that the view keeps, and whether it rests on a guess.
    nodes: IndexMap<(Configuration, bool), Node, FxBuildHasher>,
    edges: Vec<Edge>,
    /// Where the edges of each expanded node end.
    ends: Vec<u32>,
    inputs: IndexSet<Input, FxBuildHasher>,
    labels: IndexSet<Label, FxBuildHasher>,
    /// Pairs of transitions whose guards held together, each with a node and an input that show it.
    pub overlaps: IndexMap<(TransitionId, TransitionId), (usize, Input)>,
    /// The snippets that made some output unknown.
    pub obscured_outputs: IndexSet<OpaqueId>,
    /// A fault that is a bound of the interpreter, behind which nothing was explored.
    pub cut: Option<Fault>,
    /// The snippet to blame, if configurations behind a guess were left unexplored.
    pub abandoned: Option<OpaqueId>,
    /// The work that was done behind guesses.
    guessed: usize,
    /// Whether it mattered when some input came, which was sent at a few times only.
    pub has_races: bool,
    /// The delays of the timers that the input at hand has started beside older ones.
    racing: Vec<u64>,
    guesses: Guesses,
    work: usize,
}

impl Graph {
    /// A graph in which nothing is explored yet.
    pub fn new(view: View) -> Graph {
        let before = Node { configuration: Configuration::default(), guess: None, arrival: 0 };
        // No real configuration has this history.
        let key = Configuration { history: Arc::new([(u32::MAX, 0)]), ..Configuration::default() };
        Graph {
            view,
            nodes: [((key, false), before)].into_iter().collect(),
            edges: Vec::new(),
            ends: Vec::new(),
            inputs: IndexSet::default(),
            labels: IndexSet::default(),
            overlaps: IndexMap::new(),
            obscured_outputs: IndexSet::new(),
            cut: None,
            abandoned: None,
            guessed: 0,
            has_races: false,
            racing: Vec::new(),
            guesses: Guesses::default(),
            work: 0,
        }
    }

    /// Explores on, until there are `most` configurations or the work is done that so many may take.
    pub fn grow(&mut self, interpreter: &Interpreter, payloads: &mut dyn Payloads, most: usize) {
        while self.has_frontier() && self.nodes.len() <= most && self.work <= most.saturating_mul(WORK_PER_NODE) {
            let (node, mut seen) = (self.ends.len(), FxHashSet::default());
            if let Some(blame) = self.nodes[node].guess.filter(|_| self.guessed > MOST_GUESSED) {
                self.abandoned.get_or_insert(blame);
                self.ends.push(self.edges.len() as u32);
                continue;
            }
            let from = (node != BEFORE).then(|| self.nodes[node].configuration.clone());
            let mut try_all = |graph: &mut Graph, input: Input, parameters: &[Field]| {
                if parameters.is_empty() {
                    return graph.add_times(interpreter, node, input, &mut seen);
                }
                for payload in payloads.offer(from.as_ref(), &input, parameters) {
                    let mut input = input.clone();
                    input.message.payload = payload;
                    graph.add_times(interpreter, node, input, &mut seen);
                }
            };
            let Some(from) = &from else {
                try_all(self, Input::default(), &interpreter.machine.start_parameters);
                self.ends.push(self.edges.len() as u32);
                continue;
            };
            for offer in interpreter.prompt_offers(from) {
                if !self.view.withheld.contains(&offer.input.message.event)
                    || from.runs_timer_for(&offer.input.message.event)
                {
                    try_all(self, offer.input, offer.event.map_or(&[], |event| &event.parameters));
                }
            }
            self.ends.push(self.edges.len() as u32);
        }
    }

    /// Adds the steps of an input that comes at once, and later if that matters. It does only where the input starts a
    /// timer beside an older one, as otherwise the next input could do the waiting.
    fn add_times(
        &mut self,
        interpreter: &Interpreter,
        node: usize,
        mut input: Input,
        seen: &mut FxHashSet<(Option<u32>, u32)>,
    ) {
        self.racing.clear();
        self.add_steps(interpreter, node, &input, seen);
        if self.racing.is_empty() {
            return;
        } else if let Some(blame) = self.nodes[node].guess {
            self.abandoned.get_or_insert(blame);
            return;
        }
        for time in self.nodes[node].configuration.later_times(&self.racing, &self.view.shifts) {
            (input.after, self.has_races) = (time, true);
            self.add_steps(interpreter, node, &input, seen);
        }
    }

    /// Adds an edge for each way that the input may go, but for those that another input has `seen` to.
    fn add_steps(
        &mut self,
        interpreter: &Interpreter,
        node: usize,
        input: &Input,
        seen: &mut FxHashSet<(Option<u32>, u32)>,
    ) {
        let (until, mut last) = (self.work + MOST_GUESSING, None);
        for _ in 0..MOST_GUESSES {
            let from = &self.nodes[node];
            let step = match node {
                BEFORE => interpreter.start(input.message.payload.clone(), &mut self.guesses),
                _ => interpreter.step(&from.configuration, input, &mut self.guesses),
            };
            self.work += WORK_PER_STEP + step.work as usize;
            self.guessed += from.guess.map_or(0, |_| WORK_PER_STEP + step.work as usize);
            self.racing.extend(&step.racing);
            last = step.transitions.last().copied().or(last);
            let is_expiry = from.configuration.runs_timer_for(&input.message.event);
            let has_changed = !step.transitions.is_empty() || step.fault.is_some() || !step.notes.is_empty();
            let has_changed = has_changed || step.configuration.variables != from.configuration.variables;
            let has_changed = has_changed || step.configuration.deferred != from.configuration.deferred;
            if node == BEFORE || is_expiry || has_changed {
                self.add_edge(node, input, step, seen);
            }
            if !self.guesses.advance() {
                return;
            } else if self.work > until {
                break;
            }
        }
        self.guesses.reset();
        let site = last.map(|last| interpreter.machine.transitions[last].site.clone()).unwrap_or_default();
        self.cut = Some(Fault { kind: FaultKind::Bound(crate::interpreter::Bound::Decisions), site });
    }

    fn add_edge(&mut self, from: usize, input: &Input, step: Step, seen: &mut FxHashSet<(Option<u32>, u32)>) {
        self.obscured_outputs.extend(step.outputs.iter().filter_map(|output| output.payload.blame()));
        let Step { configuration, transitions, entered, fault, overlaps, guess, notes, .. } = step;
        let guess = self.nodes[from].guess.or(guess);
        for pair in overlaps.into_iter().filter(|_| guess.is_none()) {
            self.overlaps.entry(pair).or_insert_with(|| (from, input.clone()));
        }
        if let Some(fault) =
            fault.as_ref().filter(|fault| matches!(fault.kind, FaultKind::Bound(_) | FaultKind::UnknownEvent))
        {
            self.cut.get_or_insert_with(|| (**fault).clone());
        }
        let to = fault.is_none().then(|| {
            let key = self.seen_part(&configuration);
            let entry = self.nodes.entry((key, guess.is_some()));
            let at = entry.index() as u32;
            entry.or_insert(Node { configuration, guess, arrival: self.edges.len() as u32 });
            at
        });
        let label = self.labels.insert_full(Label { transitions, entered, guess, fault, notes }).0 as u32;
        if seen.insert((to, label)) {
            let input =
                self.inputs.get_index_of(input).unwrap_or_else(|| self.inputs.insert_full(input.clone()).0) as u32;
            self.edges.push(Edge { from: from as u32, to, input, label });
        }
    }

    fn seen_part(&self, configuration: &Configuration) -> Configuration {
        let mut part = configuration.clone();
        if !self.view.kept.is_full() {
            let seen = |(at, value): (usize, &Value)| {
                if self.view.kept.contains(at) { value.clone() } else { Value::Unknown(UNSOLVED) }
            };
            part.variables = configuration.variables.iter().enumerate().map(seen).collect();
        }
        part
    }

    /// Whether some configuration was found but not yet explored.
    pub fn has_frontier(&self) -> bool {
        self.ends.len() < self.nodes.len()
    }

    /// Whether nothing lies beyond the graph, as far as its payloads go.
    pub fn is_complete(&self) -> bool {
        !self.has_frontier() && self.cut.is_none() && self.abandoned.is_none()
    }

    /// How many nodes there are, [`BEFORE`] included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes whose steps are all known and that are reached without a guess.
    pub fn expanded(&self) -> impl Iterator<Item = usize> {
        (1..self.ends.len()).filter(|&node| self.nodes[node].guess.is_none())
    }

    /// The configuration that stands for a node.
    pub fn configuration(&self, node: usize) -> &Configuration {
        &self.nodes[node].configuration
    }

    /// The node of a configuration that was reached without a guess.
    pub fn node_of(&self, configuration: &Configuration) -> Option<usize> {
        self.nodes.get_index_of(&(self.seen_part(configuration), false))
    }

    /// All edges, by the node that they leave.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The positions of the edges that leave a node.
    pub fn leaving(&self, node: usize) -> std::ops::Range<usize> {
        let start = node.checked_sub(1).and_then(|before| self.ends.get(before)).map_or(0, |&end| end as usize);
        self.ends.get(node).map_or(0..0, |&end| start..end as usize)
    }

    /// The input of an edge.
    pub fn input(&self, edge: Edge) -> &Input {
        &self.inputs[edge.input as usize]
    }

    /// What an edge does.
    pub fn label(&self, edge: Edge) -> &Label {
        &self.labels[edge.label as usize]
    }

    /// All that any edge does.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.labels.iter()
    }

    /// Where an edge leads, if a test may take it: it rests on no guess, and ends in no fault.
    pub fn sure_end(&self, edge: Edge) -> Option<usize> {
        edge.to.filter(|_| self.label(edge).guess.is_none()).map(|to| to as usize)
    }

    /// The fewest inputs that lead to a node, the start first.
    pub fn path_to(&self, node: usize) -> Vec<Input> {
        let arrival = |node: usize| (node != BEFORE).then(|| self.edges[self.nodes[node].arrival as usize]);
        let edges = std::iter::successors(arrival(node), |edge| arrival(edge.from as usize)).collect_vec();
        edges.into_iter().rev().map(|edge| self.input(edge).clone()).collect()
    }

    /// Each fault that rests on no guess, with the transitions of its step and the fewest inputs that show it.
    pub fn faults(&self) -> impl Iterator<Item = (Fault, Vec<TransitionId>, Vec<Input>)> {
        let sure = self.edges.iter().filter(|&&edge| edge.to.is_none() && self.label(edge).guess.is_none());
        let found = sure.filter_map(|&edge| Some((edge, &**self.label(edge).fault.as_ref()?))).unique_by(|own| own.1);
        found.map(|(edge, fault)| {
            let witness = [self.path_to(edge.from as usize), vec![self.input(edge).clone()]].concat();
            (fault.clone(), self.label(edge).transitions.clone(), witness)
        })
    }

    /// The fewest inputs from a node that end with a step whose label is wanted.
    pub fn path_from(&self, node: usize, is_wanted: impl Fn(&Label) -> bool) -> Option<Vec<Input>> {
        let mut arrivals = IndexMap::<usize, Option<Edge>, FxBuildHasher>::from_iter([(node, None)]);
        for at in 0.. {
            for &edge in &self.edges[self.leaving(*arrivals.get_index(at)?.0)] {
                let Some(to) = self.sure_end(edge) else { continue };
                if is_wanted(self.label(edge)) {
                    let edges = std::iter::successors(Some(edge), |edge| arrivals[&(edge.from as usize)]).collect_vec();
                    return Some(edges.into_iter().rev().map(|edge| self.input(edge).clone()).collect());
                }
                arrivals.entry(to).or_insert(Some(edge));
            }
        }
        None
    }

    /// Up to how many steps the graph holds every walk.
    pub fn depth(&self) -> usize {
        if self.has_frontier() { self.path_to(self.ends.len()).len().saturating_sub(1) } else { usize::MAX }
    }

    /// The times that timers have had left, those first that were found first.
    pub fn delays(&self) -> impl Iterator<Item = u64> {
        self.nodes.keys().flat_map(|key| key.0.timers.iter().filter_map(|timer| timer.left)).unique()
    }

    /// How many values each variable that the view keeps has had, counted up to a thousand.
    pub fn varieties(&self) -> Vec<(VariableId, usize)> {
        let values = |variable: usize| self.nodes.keys().skip(1).map(move |key| &key.0.variables[variable]);
        self.view.kept.ones().map(|variable| (variable, values(variable).unique().take(1000).count())).collect()
    }
}
