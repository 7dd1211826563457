//! Finds the few constraints that make something impossible.

use fewest_logic::{Expr, Solver, Value, within_conflicts};
use itertools::Itertools;

use crate::rules::{Cell, Rules};

/// A harder question ends the search for constraints to spare, as each of them may bring another.
const MOST_CONFLICTS: u64 = 5000;

/// A solver in which each of some constraints can be switched off.
pub(crate) struct Blame<'a> {
    rules: &'a Rules<'a>,
    /// The constraints that are switched on, by their index in the model.
    suspects: Vec<usize>,
    /// The variable that switches each of `suspects`, at the level that means on.
    switches: Vec<Cell>,
    solver: Solver,
}

impl<'a> Blame<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Blame::among(rules, (0..rules.space.constraints.len()).collect())
    }

    fn among(rules: &'a Rules, suspects: Vec<usize>) -> Self {
        // One of these is built for each finding, so it copies only the domains that it needs.
        let mut domains = vec![Vec::new(); rules.domains.len()];
        let own = suspects.iter().map(|&suspect| &rules.space.constraints[suspect].condition);
        for variable in own.chain([&rules.class_condition]).flat_map(Expr::variables).unique() {
            domains[variable].clone_from(&rules.domains[variable]);
        }
        let switches = (domains.len()..).take(suspects.len()).map(|variable| (variable, 1)).collect_vec();
        domains.resize(domains.len() + suspects.len(), vec![Value::Bool(false), Value::Bool(true)]);
        let switched = |(&suspect, switch): (&usize, &Cell)| {
            Expr::Var(switch.0).implies(rules.space.constraints[suspect].condition.clone())
        };
        let conditions = suspects.iter().zip(&switches).map(switched).collect_vec();
        let solver = Solver::new(&domains, conditions.iter().chain([&rules.class_condition]));
        Blame { rules, suspects, switches, solver }
    }

    /// The numbers, from 1, of constraints that rule `cells` out; `None` if a valid row has the cells. Unless they are
    /// a hard puzzle, none of them can be spared.
    pub fn explain(&mut self, cells: &[Cell]) -> Option<Vec<usize>> {
        let core = self.core(cells, &self.switches.clone())?;
        let mut culprits = core.iter().map(|&switch| self.suspect(switch)).collect_vec();
        _ = within_conflicts(MOST_CONFLICTS, || Blame::among(self.rules, culprits.clone()).spare(cells, &mut culprits));
        Some(culprits.into_iter().map(|suspect| suspect + 1).collect())
    }

    /// Writes ever fewer suspects that rule `cells` out to `culprits`.
    fn spare(&mut self, cells: &[Cell], culprits: &mut Vec<usize>) {
        let (mut needed, mut untried) = (Vec::new(), self.switches.clone());
        while let Some(switch) = untried.pop() {
            match self.core(cells, &[&untried[..], &needed].concat()) {
                Some(core) => {
                    untried.retain(|switch| core.binary_search(switch).is_ok());
                    *culprits = untried.iter().chain(&needed).map(|&switch| self.suspect(switch)).collect();
                }
                None => needed.insert(0, switch),
            }
        }
    }

    /// Switches these constraints, numbered from 1, off for good.
    pub fn acquit(&mut self, numbers: &[usize]) {
        let first = self.rules.domains.len();
        self.switches.retain(|switch| !numbers.contains(&(self.suspects[switch.0 - first] + 1)));
    }

    fn suspect(&self, switch: Cell) -> usize {
        self.suspects[switch.0 - self.rules.domains.len()]
    }

    /// Those of `switches` that the solver used to rule `cells` out, if it could.
    fn core(&mut self, cells: &[Cell], switches: &[Cell]) -> Option<Vec<Cell>> {
        (!self.solver.allows(&[cells, switches].concat())).then(|| self.solver.to_blame(switches))
    }
}
