//! Finds assignments that satisfy conditions, or shows that there are none.

mod circuit;
mod encode;
mod interval;
mod limit;
mod sat;
mod shortage;
mod term;
mod word;

use std::borrow::Cow;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) use self::circuit::Circuit;
use self::encode::Encoder;
use self::limit::Limit;
pub use self::limit::{MOST_CONFLICTS, TooHard, unless_too_hard, within_conflicts};
pub(crate) use self::sat::Lit;
use self::sat::Sat;
use self::shortage::Equalities;
pub(crate) use self::word::Word;
use crate::{Expr, Level, Value};

/// The conflicts of the first attempt at a question. Each further attempt has twice as many.
const FIRST_ATTEMPT: u64 = 500;

/// Answers many questions about one set of conditions, and learns from each.
///
/// The same questions in the same order get the same answers on any machine.
pub struct Solver {
    sat: Sat,
    /// For each variable a literal for each level; none for a variable that no condition mentions.
    literals: Vec<Vec<Lit>>,
    mentioned: Vec<usize>,
    /// Comparisons that the evaluator checks on each proposed solution, with the literals that stand for them.
    deferred: Vec<(Expr, Lit)>,
    equalities: Equalities,
    /// The values of the mentioned variables.
    domains: Vec<Vec<Value>>,
    /// What each solution is checked against; kept in debug builds only.
    conditions: Vec<Expr>,
    solution: Vec<Level>,
    limit: Limit,
}

impl Solver {
    /// A solver for the assignments in which all `conditions` hold.
    pub fn new<'a>(domains: &[Vec<Value>], conditions: impl IntoIterator<Item = &'a Expr>) -> Solver {
        let mut encoder = Encoder::new(domains);
        let encoded = conditions.into_iter().inspect(|condition| encoder.require(condition));
        let conditions = encoded.filter(|_| cfg!(debug_assertions)).cloned().collect();
        let Encoder { circuit, literals, deferred, equalities, .. } = encoder;
        let if_mentioned = |(domain, own): (&Vec<Value>, &Vec<Lit>)| domain[..own.len()].to_vec();
        Solver {
            sat: circuit.sat,
            mentioned: literals.iter().positions(|own| !own.is_empty()).collect(),
            domains: domains.iter().zip(&literals).map(if_mentioned).collect(),
            literals,
            deferred,
            equalities,
            conditions,
            solution: vec![0; domains.len()],
            limit: Limit::current(),
        }
    }

    /// Whether some assignment with the `fixed` values satisfies all conditions.
    ///
    /// If so, the fixed values and the mentioned variables are written to `row`; if not, `row` is unchanged.
    /// Levels already in `row` are kept where possible, earlier variables first. A level outside its domain
    /// states no preference.
    pub fn complete(&mut self, fixed: &[(usize, Level)], row: &mut [Level]) -> bool {
        let preferred = self.mentioned.iter().map(|&variable| (variable, row[variable])).collect_vec();
        self.complete_preferring(fixed, &preferred, row)
    }

    /// Like [`Solver::complete`], but takes as many `preferred` values as it readily can, earlier ones first.
    pub fn complete_preferring(
        &mut self,
        fixed: &[(usize, Level)],
        preferred: &[(usize, Level)],
        row: &mut [Level],
    ) -> bool {
        if !self.solve(fixed, self.literals_of(preferred)) {
            return false;
        }
        self.mentioned.iter().for_each(|&variable| row[variable] = self.solution[variable]);
        fixed.iter().for_each(|&(variable, level)| row[variable] = level);
        true
    }

    /// Whether some assignment with the `fixed` values satisfies all conditions.
    pub fn allows(&mut self, fixed: &[(usize, Level)]) -> bool {
        self.solve(fixed, Vec::new())
    }

    /// A measure of the work done so far, the same on any machine.
    pub fn propagations(&self) -> u64 {
        self.sat.propagations()
    }

    fn literal(&self, (variable, level): (usize, Level)) -> Option<Lit> {
        self.literals[variable].get(usize::from(level)).copied()
    }

    fn literals_of(&self, values: &[(usize, Level)]) -> Vec<Lit> {
        values.iter().filter_map(|&value| self.literal(value)).collect()
    }

    fn solve(&mut self, fixed: &[(usize, Level)], preferred: Vec<Lit>) -> bool {
        let mut conflicts = self.limit.of_one_question();
        let is_solved = self.solve_within(fixed, preferred, &mut conflicts);
        self.limit.book(conflicts);
        is_solved
    }

    /// Takes the conflicts that it meets from `conflicts`.
    fn solve_within(&mut self, fixed: &[(usize, Level)], mut preferred: Vec<Lit>, conflicts: &mut u64) -> bool {
        let assumed = self.literals_of(fixed);
        while self.search(&assumed, &preferred, conflicts) {
            for &variable in &self.mentioned {
                let level = self.literals[variable].iter().position(|&literal| self.sat.is_true(literal));
                self.solution[variable] = level.expect("a solution gives each variable a level") as Level;
            }
            if self.confirm_deferred(fixed) {
                debug_assert!(self.conditions.iter().all(|condition| condition.holds(&self.domains, &self.solution)));
                // The SAT solver cannot see an unmentioned variable that is fixed at two levels.
                fixed.iter().for_each(|&(variable, level)| self.solution[variable] = level);
                return fixed.iter().all(|&(variable, level)| self.solution[variable] == level);
            }
            // Keeping earlier variables, while lessons free later ones first, makes this a depth-first search.
            preferred = self.last_solution();
        }
        false
    }

    /// A mere preference can lead into a puzzle that the search never leaves, so each attempt starts somewhere else.
    fn search(&mut self, assumed: &[Lit], preferred: &[Lit], conflicts: &mut u64) -> bool {
        let (mut attempt, mut start) = (0, Cow::from(preferred));
        loop {
            let granted = FIRST_ATTEMPT.saturating_mul(2_u64.saturating_pow(attempt)).min(*conflicts);
            let mut left = granted;
            let answer = self.sat.solve_within(assumed, &start, &mut left);
            *conflicts -= granted - left;
            if let Some(is_solved) = answer {
                return is_solved;
            }
            if *conflicts == 0 {
                limit::give_up(self.limit.of_one_question())
            }
            start = match attempt {
                0 if self.learn_of_shortage(assumed) => start,
                0 => self.last_solution().into(),
                _ => self.anywhere(attempt.into()).into(),
            };
            attempt += 1;
        }
    }

    /// Whether variables that must differ were found to have too few values.
    fn learn_of_shortage(&mut self, assumed: &[Lit]) -> bool {
        let may_count = !self.equalities.is_empty() && self.sat.propagate(assumed);
        let lesson = may_count.then(|| shortage::lesson(&self.sat, &self.equalities, &self.literals, &self.domains));
        lesson.flatten().map(|lesson| self.sat.add(lesson)).is_some()
    }

    fn last_solution(&self) -> Vec<Lit> {
        self.mentioned.iter().filter_map(|&at| self.literal((at, self.solution[at]))).collect()
    }

    fn anywhere(&self, seed: u64) -> Vec<Lit> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut any_level = |at: usize| (at, random.random_range(0..self.literals[at].len() as Level));
        self.mentioned.iter().filter_map(|&at| self.literal(any_level(at))).collect()
    }

    /// Whether the solution guessed each deferred comparison right. A wrong guess is ruled out for all values nearby.
    fn confirm_deferred(&mut self, fixed: &[(usize, Level)]) -> bool {
        let mut lessons = Vec::new();
        for (comparison, stand_in) in &self.deferred {
            let truth = stand_in.apply_sign(comparison.holds(&self.domains, &self.solution));
            if !self.sat.is_true(truth) {
                let mut variables = comparison.variables();
                variables.sort_by_key(|&variable| fixed.iter().all(|value| value.0 != variable));
                let escapes = interval::escapes(comparison, &self.domains, &self.solution, &variables);
                lessons.push([self.literals_of(&escapes), vec![truth]].concat());
            }
        }
        let is_confirmed = lessons.is_empty();
        lessons.into_iter().for_each(|lesson| self.sat.add(lesson));
        is_confirmed
    }

    /// After a question about `fixed` has failed, those of its values that suffice to make it fail.
    pub fn to_blame(&self, fixed: &[(usize, Level)]) -> Vec<(usize, Level)> {
        let is_to_blame = |value: &(usize, Level)| self.literal(*value).is_some_and(|at| self.sat.is_to_blame(at));
        fixed.iter().copied().filter(is_to_blame).collect()
    }

    /// Values that cannot stand beside the `fixed` ones, or `None` if those cannot stand together.
    ///
    /// This propagates and does not search, so it is quick and may miss some of either.
    pub fn ruled_out(&mut self, fixed: &[(usize, Level)]) -> Option<Vec<(usize, Level)>> {
        if !self.sat.propagate(&self.literals_of(fixed)) {
            return None;
        }
        let mut values = Vec::new();
        for &variable in &self.mentioned {
            let levels = self.literals[variable].iter().positions(|&literal| self.sat.is_true(!literal));
            values.extend(levels.map(|level| (variable, level as Level)));
        }
        Some(values)
    }
}
