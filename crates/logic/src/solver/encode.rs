//! Conditions as circuits, with one literal for each value of a variable.

use itertools::Itertools;

use super::circuit::Circuit;
use super::sat::Lit;
use super::shortage::Equalities;
use super::term::Term;
use crate::{Comparison, Expr, Level, Value};

pub(super) struct Encoder<'a> {
    domains: &'a [Vec<Value>],
    pub circuit: Circuit,
    /// For each variable a literal for each level, or none until a condition mentions it.
    pub literals: Vec<Vec<Lit>>,
    /// Comparisons that have no circuit, each with the free literal that stands for it.
    pub deferred: Vec<(Expr, Lit)>,
    pub equalities: Equalities,
}

impl<'a> Encoder<'a> {
    pub fn new(domains: &'a [Vec<Value>]) -> Self {
        Encoder {
            domains,
            circuit: Circuit::new(),
            literals: vec![Vec::new(); domains.len()],
            deferred: Vec::new(),
            equalities: Equalities::new(),
        }
    }

    /// Rules out all assignments in which `condition` does not hold.
    pub fn require(&mut self, condition: &Expr) {
        for variable in condition.variables() {
            if self.literals[variable].is_empty() {
                self.literals[variable] = self.circuit.one_of(self.domains[variable].len());
            }
        }
        for conjunct in condition.conjuncts() {
            let mut clause = Vec::new();
            self.gather(conjunct, true, &mut clause);
            self.circuit.sat.add(clause);
        }
    }

    /// Adds literals of which one holds exactly when the truth of `condition` is `wanted`.
    fn gather(&mut self, condition: &Expr, wanted: bool, clause: &mut Vec<Lit>) {
        match (condition, wanted) {
            (Expr::Not(operand), _) => self.gather(operand, !wanted, clause),
            (Expr::Or(operands), true) | (Expr::And(operands), false) => {
                operands.iter().for_each(|operand| self.gather(operand, wanted, clause));
            }
            _ => clause.push(self.truth(condition).apply_sign(wanted)),
        }
    }

    fn truth(&mut self, condition: &Expr) -> Lit {
        match condition {
            Expr::Const(_) | Expr::Compute(..) => self.circuit.constant(*condition == Expr::Const(Value::Bool(true))),
            Expr::Var(variable) => self.among(*variable, &condition.levels_that_hold(self.domains, *variable)),
            Expr::Among(variable, levels) => self.among(*variable, levels),
            Expr::Not(operand) => !self.truth(operand),
            Expr::And(_) | Expr::Or(_) => {
                let (is_or, mut clause) = (matches!(condition, Expr::Or(_)), Vec::new());
                self.gather(condition, is_or, &mut clause);
                self.circuit.any(clause).apply_sign(is_or)
            }
            Expr::Iff(left, right) => {
                let (left, right) = (self.truth(left), self.truth(right));
                !self.circuit.differ(left, right)
            }
            Expr::Compare(test, left, right) => {
                if let [variable] = condition.variables()[..] {
                    return self.among(variable, &condition.levels_that_hold(self.domains, variable));
                }
                if let (Comparison::Equal | Comparison::NotEqual, Expr::Var(one), Expr::Var(other)) =
                    (test, &**left, &**right)
                {
                    return self.equality(*one.min(other), *one.max(other)).apply_sign(*test == Comparison::Equal);
                }
                if let Some((left, right)) = self.terms(left, right) {
                    return self.circuit.compare(*test, &left, &right);
                }
                let stand_in = self.circuit.sat.fresh();
                self.deferred.push((condition.clone(), stand_in));
                stand_in
            }
        }
    }

    fn equality(&mut self, low: usize, high: usize) -> Lit {
        let [left, right] = [low, high].map(|variable| self.variable(variable));
        *self.equalities.entry((low, high)).or_insert_with(|| self.circuit.compare(Comparison::Equal, &left, &right))
    }

    fn variable(&self, variable: usize) -> Term {
        Term::Cases(self.domains[variable].iter().cloned().zip(self.literals[variable].iter().copied()).collect_vec())
    }

    fn among(&mut self, variable: usize, levels: &[Level]) -> Lit {
        let literals = &self.literals[variable];
        if let [level] = *levels {
            return literals[usize::from(level)];
        }
        if levels.len() * 2 <= literals.len() {
            return self.circuit.any(levels.iter().map(|&level| literals[usize::from(level)]));
        }
        let others = (0..).zip(literals).filter(|(level, _)| levels.binary_search(level).is_err());
        !self.circuit.any(others.map(|(_, &literal)| literal))
    }

    fn terms(&mut self, left: &Expr, right: &Expr) -> Option<(Term, Term)> {
        Some((self.term(left)?, self.term(right)?))
    }

    fn term(&mut self, operand: &Expr) -> Option<Term> {
        Some(Term::Cases(match operand {
            Expr::Const(value) => vec![(value.clone(), self.circuit.constant(true))],
            Expr::Var(variable) => return Some(self.variable(*variable)),
            Expr::Compute(operation, left, right) => {
                let (left, right) = self.terms(left, right)?;
                return self.circuit.apply(*operation, &left, &right);
            }
            _ => {
                let truth = self.truth(operand);
                vec![(Value::Bool(false), !truth), (Value::Bool(true), truth)]
            }
        }))
    }
}
