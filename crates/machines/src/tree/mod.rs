//! The symbolic execution tree of Rapos and Dingel: every way that a machine can go, whatever its payloads are.
//!
//! A node is a symbolic state: a configuration whose variables may be terms over earlier payloads, and the condition
//! that those payloads meet. A node that an earlier one subsumes is a leaf, and so the tree of a machine that runs for
//! ever can be finite. A leaf holds only what ranking needs; its test is solved when it is asked for.

mod drawing;
mod frontier;
mod grow;
mod order;
mod paths;
mod payload;
mod solve;
mod state;
mod subsume;

use std::collections::BTreeMap;
use std::fmt;

use fewest_logic::symbolic::Term;
use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

pub(crate) use self::grow::Scope;
pub use self::order::{INPUTS, Ranked};
use self::paths::Paths;
use self::payload::Template;
use self::state::{Key, Projections};
use crate::goal::Obligation;
use crate::graph::Label;
use crate::interpreter::{Configuration, Fault, Interpreter};
use crate::machine::{Machine, Semantics, TransitionId};
use crate::payloads::distinct;
use crate::survey::MOST_VALUES;

/// The node before the machine has started.
const ROOT: u32 = 0;

/// How far a tree may grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The most symbolic states. They also limit the work, in case steps or conditions are unusually hard.
    pub states: usize,
    /// The most steps after the start.
    pub steps: usize,
}

/// Why a tree may lack some of what its machine can do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gap {
    /// It has as many symbolic states as it may.
    States(usize),
    /// It has taken the work that so many symbolic states may take.
    Work(usize),
    /// Some paths have as many steps as they may.
    Steps(usize),
    /// A step reached a bound of the interpreter.
    Step(Fault),
    /// A step has too many paths.
    Paths,
    /// Paths end where opaque code decides.
    Opaque,
    /// Paths end at a condition that the solver could not decide.
    Undecided,
    /// Payloads of text are tried with the constants that the machine compares with, and one other.
    Texts,
    /// An event starts a timer beside an older one, and is sent at two times only.
    Times,
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Gap::States(most) => write!(out, "it stopped at the bound of {most} symbolic states"),
            Gap::Work(most) => write!(out, "it stopped at the bound of the work for {most} symbolic states"),
            Gap::Steps(most) => write!(out, "paths stop at the bound of {most} steps"),
            Gap::Step(fault) => write!(out, "a step reaches a bound of the interpreter ({})", fault.site),
            Gap::Paths => write!(out, "a step reaches the bound of {} paths", grow::MOST_PATHS),
            Gap::Opaque => out.write_str("paths stop where opaque code decides"),
            Gap::Undecided => out.write_str("paths stop at a condition that the solver could not decide"),
            Gap::Times => crate::interpreter::Untried::Times.fmt(out),
            Gap::Texts => out.write_str("payloads of text are tried with constants only"),
        }
    }
}

/// A symbolic step from a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    from: u32,
    /// A position in [`Tree::templates`].
    input: u32,
    /// A position in [`Tree::labels`].
    label: u32,
    /// What must hold of the variables of `from` and of the input.
    condition: Term,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    arrival: Move,
    /// Its position in [`Tree::states`], or that of the state that subsumes it.
    state: u32,
    /// Unless it is subsumed, the position of the projection that tells where its variables come from.
    projection: u32,
    /// The inputs that lead here, the start among them, and how many of those have an output.
    inputs: u32,
    loud_inputs: u32,
    /// Its children stand together.
    children: (u32, u32),
    is_expanded: bool,
}

/// A symbolic execution tree.
pub struct Tree<'m> {
    interpreter: Interpreter<'m>,
    paths: Paths,
    projections: Projections,
    templates: Vec<Template>,
    labels: IndexSet<Label, FxBuildHasher>,
    /// Each after its parent.
    nodes: Vec<Node>,
    /// The distinct states, each with the node that had it first.
    states: IndexMap<Key, u32, FxBuildHasher>,
    /// If keys leave variables out, each state as its first node has it.
    wholes: Vec<Configuration>,
    /// The nodes that some tests pass, if drawings are to show that.
    covered: Option<FixedBitSet>,
    gaps: IndexSet<Gap>,
    /// For each obligation the first step that meets it, with a preference for one that a test may take.
    pub(crate) reached: BTreeMap<Obligation, Move>,
    /// The first step that ends in each fault, and the first in which two guards hold together.
    pub(crate) faults: IndexMap<Fault, Move>,
    pub(crate) overlaps: IndexMap<(TransitionId, TransitionId), Move>,
}

impl<'m> Tree<'m> {
    /// Executes a machine symbolically. Variables that no branch depends on do not tell states apart.
    pub fn new(machine: &'m Machine, bounds: Bounds) -> Tree<'m> {
        let interpreter = Interpreter::new(machine);
        let scope = Scope::new(interpreter.footprints.branching_variables(), bounds);
        let mut scope = Scope { withheld: machine.own_events.iter().cloned().collect(), ..scope };
        loop {
            // A fault may have struck only for the first values of variables that tell no states apart.
            let tree = Tree::grow(Interpreter::new(machine), &scope);
            let blamed =
                interpreter.footprints.faulting_variables(|site| tree.faults.keys().any(|own| own.site == *site));
            if blamed.is_subset(&scope.kept) {
                return tree;
            }
            scope.kept.union_with(&blamed);
        }
    }

    /// The machine.
    pub fn machine(&self) -> &'m Machine {
        self.interpreter.machine
    }

    /// What ran the steps.
    pub fn interpreter(&self) -> &Interpreter<'m> {
        &self.interpreter
    }

    pub(crate) fn into_interpreter(self) -> Interpreter<'m> {
        self.interpreter
    }

    /// How many symbolic states there are, the one before the start among them.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes without children, each of which is a test.
    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        (1..self.nodes.len()).filter(|&node| self.children(node).is_empty())
    }

    /// What keeps the tree from being complete; nothing if it is.
    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter()
    }

    /// A node and those above it, from the bottom up.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| (node != 0).then(|| self.nodes[node].arrival.from as usize))
    }

    fn children(&self, node: usize) -> std::ops::Range<usize> {
        self.nodes[node].children.0 as usize..self.nodes[node].children.1 as usize
    }

    pub(crate) fn label(&self, step: Move) -> &Label {
        &self.labels[step.label as usize]
    }

    /// All that any step does.
    pub(crate) fn labels(&self) -> impl Iterator<Item = &Label> {
        self.labels.iter()
    }

    /// The first step with each label, of those that lead to a node.
    pub(crate) fn first_steps(&self) -> Vec<Move> {
        itertools::Itertools::unique_by(self.nodes[1..].iter().map(|node| node.arrival), |step| step.label).collect()
    }

    /// Those of the `kept` variables that are no counters, by the values that they have in the distinct states.
    pub(crate) fn narrow_variables(&self, kept: &FixedBitSet) -> FixedBitSet {
        let values = |at: usize| self.states.keys().map(move |key| &key.configuration.variables[at]);
        let mut narrow = FixedBitSet::with_capacity(self.machine().variables.len());
        narrow.extend(kept.ones().filter(|&at| distinct(values(at)).nth(MOST_VALUES).is_none()));
        narrow
    }

    /// Whether it stopped at its bound of states or of work.
    pub(crate) fn is_cut(&self) -> bool {
        self.gaps().any(|gap| matches!(gap, Gap::States(_) | Gap::Work(_)))
    }

    /// Whether it stopped at its bound and nothing else sets it apart from a coarse tree, which would stop there too.
    pub(crate) fn is_as_large_as_coarse(&self) -> bool {
        let is_plain = self.machine().semantics == Semantics::UmlRt && !self.interpreter.starts_timers;
        is_plain && !self.gaps.is_empty() && self.gaps().all(|gap| matches!(gap, Gap::States(_) | Gap::Work(_)))
    }
}
