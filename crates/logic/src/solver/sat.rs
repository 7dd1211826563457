//! The one home of the SAT library.

pub(crate) use batsat::Lit;
use batsat::{Callbacks, ClauseKind, SolverInterface, SolverOpts, Theory, TheoryArg, lbool};

/// After this many backjumps a search stops following preferences, whose fixed order suits easy problems only.
const PATIENCE: usize = 200;

/// Watches the clauses that the solver learns.
struct Lessons {
    /// The library keeps clauses of two literals for ever yet counts them against its limit on learnt clauses, and
    /// once they fill it, it sorts them all before every decision. Adding each as an ordinary clause raises the limit
    /// in step.
    pairs: Vec<[Lit; 2]>,
    /// How many more may be learnt before a search gives up.
    allowance: u64,
}

impl Callbacks for Lessons {
    fn on_new_clause(&mut self, clause: &[Lit], _: ClauseKind) {
        self.pairs.extend(<[Lit; 2]>::try_from(clause));
        self.allowance = self.allowance.saturating_sub(1);
    }

    fn stop(&self) -> bool {
        self.allowance == 0
    }
}

/// An incremental SAT solver that can be told which literals to try first.
pub(crate) struct Sat {
    solver: batsat::Solver<Lessons>,
    /// A literal that always holds.
    pub truth: Lit,
    /// Literals in no clause, each assumed only to open a decision level for a preference.
    spacers: Vec<Lit>,
    buffer: Vec<Lit>,
}

impl Sat {
    pub fn new() -> Sat {
        // The library's default would forget nearly all that it learns on a small formula.
        let options = SolverOpts { min_learnts_lim: 2000, learntsize_factor: 1.0, ..SolverOpts::default() };
        let mut solver = batsat::Solver::new(options, Lessons { pairs: Vec::new(), allowance: u64::MAX });
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        Sat { solver, truth, spacers: Vec::new(), buffer: Vec::new() }
    }

    pub fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.backtrack();
        self.buffer.clear();
        self.buffer.extend(clause);
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    /// Looks for a solution in which `assumed` holds, trying `preferred` in order. `is_true` then reads it.
    pub fn solve(&mut self, assumed: &[Lit], preferred: &[Lit]) -> bool {
        self.backtrack();
        while let Some(pair) = self.solver.cb_mut().pairs.pop() {
            self.add(pair);
        }
        while self.spacers.len() < preferred.len() {
            self.spacers.push(Lit::new(self.solver.new_var(lbool::UNDEF, false), true));
        }
        let spacers = &self.spacers[..preferred.len()];
        self.buffer.clear();
        self.buffer.extend(assumed.iter().chain(spacers));
        let mut guide = Guide::new(assumed.len(), preferred);
        let is_solved = self.solver.solve_limited_preserving_trail_th(&mut guide, &self.buffer) == lbool::TRUE;
        // The assumptions to blame are announced like a learnt clause, but not kept.
        if self.solver.unsat_core().len() == 2 {
            self.solver.cb_mut().pairs.pop();
        }
        is_solved
    }

    /// Draws the direct consequences of `assumed`, for `is_true` to read. False if they contradict each other.
    pub fn propagate(&mut self, assumed: &[Lit]) -> bool {
        // A last assumption that cannot hold stops the search before its first decision.
        self.solve(&[assumed, &[!self.truth]].concat(), &[]);
        self.solver.is_ok() && self.solver.unsat_core() == [self.truth]
    }

    /// Like [`Sat::solve`], but takes each conflict from `conflicts`, and gives no answer once they are spent.
    pub fn solve_within(&mut self, assumed: &[Lit], preferred: &[Lit], conflicts: &mut u64) -> Option<bool> {
        self.solver.cb_mut().allowance = *conflicts;
        let is_solved = self.solve(assumed, preferred);
        *conflicts = std::mem::replace(&mut self.solver.cb_mut().allowance, u64::MAX);
        (is_solved || *conflicts > 0 || !self.solver.is_ok()).then_some(is_solved)
    }

    pub fn variables(&self) -> u64 {
        self.solver.num_vars().into()
    }

    pub fn propagations(&self) -> u64 {
        self.solver.num_propagations()
    }

    pub fn is_true(&self, literal: Lit) -> bool {
        self.solver.raw_value_lit(literal) == lbool::TRUE
    }

    /// Whether the last failure rests on this assumption.
    pub fn is_to_blame(&self, assumed: Lit) -> bool {
        self.solver.unsat_core_contains_lit(!assumed)
    }

    fn backtrack(&mut self) {
        self.solver.pop_model(&mut Guide::new(0, &[]));
    }
}

/// Makes the solver's decisions for it, as the library has no way to set a variable's phase.
///
/// Each time a spacer opens a level, the next open preference is "propagated" from it. Everything else on that
/// level follows from the preference, so conflict analysis treats it as the decision and never learns a spacer.
struct Guide<'a> {
    assumed: usize,
    preferred: &'a [Lit],
    /// For each open level, how many preferences had been dealt with when it opened.
    marks: Vec<usize>,
    next: usize,
    is_level_new: bool,
    backjumps: usize,
}

impl<'a> Guide<'a> {
    fn new(assumed: usize, preferred: &'a [Lit]) -> Self {
        Guide { assumed, preferred, marks: Vec::new(), next: 0, is_level_new: false, backjumps: 0 }
    }
}

impl Theory for Guide<'_> {
    fn create_level(&mut self) {
        self.marks.push(self.next);
        self.is_level_new = self.marks.len() > self.assumed && self.backjumps < PATIENCE;
    }

    fn pop_levels(&mut self, count: usize) {
        let level = self.marks.len().saturating_sub(count);
        self.next = self.marks.get(level).copied().unwrap_or(0);
        self.marks.truncate(level);
        self.is_level_new = false;
        self.backjumps += 1;
    }

    fn n_levels(&self) -> usize {
        self.marks.len()
    }

    fn partial_check(&mut self, solver: &mut TheoryArg) {
        if !std::mem::take(&mut self.is_level_new) {
            return;
        }
        while let Some(&literal) = self.preferred.get(self.next) {
            self.next += 1;
            if solver.value(literal.var()) == lbool::UNDEF {
                solver.propagate(literal);
                return;
            }
        }
    }

    fn final_check(&mut self, _: &mut TheoryArg) {}

    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        unreachable!("conflict analysis stops at a preference")
    }
}
