//! MC/DC of guards.
//!
//! Each condition of a guard is wrapped in an effect that notes its value in the step. Exploring then tells steps apart
//! by those values, and a symbolic payload forks on each condition, with no further help from the interpreter.

use std::collections::BTreeSet;

use fewest_mcdc::{Condition, Criterion, Decision, Evaluation, Formula, MOST_CONDITIONS, Status, Suite};
use itertools::Itertools;

use crate::code::{Code, Effect, Expr, Statement};
use crate::graph::{BEFORE, Label};
use crate::machine::{Guard, Machine};
use crate::suite::{Test, ids};
use crate::survey::Survey;
use crate::value::Type;

/// A decision, one of its conditions, and the value that it had.
pub type Noted = (u32, u8, bool);

impl Machine {
    /// Makes the guards note their conditions, so that a [`Survey`] looks for pairs. What the machine does is unchanged.
    pub fn measure_guards(&mut self, criterion: Criterion) {
        let mut decisions = Vec::new();
        for transition in self.transitions.iter_mut().filter(|own| !own.is_implicit) {
            let own = if let Guard::When(code) = &mut transition.guard { Some(code) } else { None };
            for code in transition.triggers.iter_mut().filter_map(|own| own.guard.as_mut()).chain(own) {
                let mut body = std::mem::take(&mut code.body);
                find_decisions(&mut body, &mut |expr| instrument(expr, &transition.name, code, &mut decisions));
                code.body = body;
            }
        }
        self.guards = Some(Suite { name: self.name.clone(), criterion, decisions, tests: Vec::new() });
    }

    /// The whole evaluations among the notes of one step. An unknown condition leaves its evaluation unfinished.
    fn evaluations(&self, notes: &[Noted]) -> Vec<(usize, Evaluation)> {
        let Some(Suite { decisions, .. }) = &self.guards else { return Vec::new() };
        let evaluation = |notes: &[Noted]| {
            let (decision, mut evaluation) = (notes[0].0 as usize, Evaluation::default());
            notes.iter().for_each(|&(_, condition, value)| evaluation.set(condition.into(), value));
            decisions[decision].formula.outcome(evaluation).map(|_| (decision, evaluation))
        };
        notes.chunk_by(|one, next| one.0 == next.0 && one.1 < next.1).filter_map(evaluation).collect()
    }
}

/// Visits what a guard returns, and the conditions of its `if`s.
fn find_decisions(body: &mut [Statement], visit: &mut impl FnMut(&mut Expr)) {
    for statement in body {
        match statement {
            Statement::Return(answer) => visit(answer),
            Statement::If(condition, yes, no) => {
                visit(condition);
                [yes, no].into_iter().for_each(|block| find_decisions(block, visit));
            }
            Statement::Loop { body, .. } | Statement::Breakable(body) => find_decisions(body, visit),
            _ => {}
        }
    }
}

fn is_logical(expr: &Expr) -> bool {
    match expr {
        Expr::Not(operand) | Expr::Convert(Type::Bool, operand) => is_logical(operand),
        other => matches!(other, Expr::And(..) | Expr::Or(..)),
    }
}

fn formula(expr: &mut Expr, condition: &mut dyn FnMut(&mut Expr) -> usize) -> Formula {
    let is_inner = is_logical(expr);
    match expr {
        Expr::And(left, right) => Formula::And(vec![formula(left, condition), formula(right, condition)]),
        Expr::Or(left, right) => Formula::Or(vec![formula(left, condition), formula(right, condition)]),
        Expr::Not(operand) if is_inner => Formula::Not(Box::new(formula(operand, condition))),
        Expr::Convert(_, operand) if is_inner => formula(operand, condition),
        leaf => Formula::Condition(condition(leaf)),
    }
}

fn instrument(expr: &mut Expr, transition: &str, guard: &Code, decisions: &mut Vec<Decision>) {
    if matches!(expr, Expr::Constant(_)) {
        return;
    }
    let mut numbers = 0..;
    formula(expr, &mut |_| numbers.next().unwrap_or_default());
    // One that is wider than any decision may be counts as a single condition.
    let (count, decision) = (if numbers.start > MOST_CONDITIONS { 1 } else { numbers.start }, decisions.len() as u32);
    let mut numbers = 0..;
    let mut note = |leaf: &mut Expr| {
        let condition = numbers.next().unwrap_or_default();
        *leaf = Expr::Effect(Effect::Note { decision, condition: condition as u8 }, vec![leaf.clone()]);
        condition
    };
    let formula = if count == 1 { Formula::Condition(note(expr)) } else { formula(expr, &mut note) };
    let line = guard.site.line;
    let conditions = texts(&guard.text, count).into_iter().map(|text| Condition { line, ..Condition::new(text) });
    let decision = Decision::new(transition, guard.text.split_whitespace().join(" "), formula, conditions.collect());
    decisions.push(Decision { file: guard.site.file.to_string(), line, ..decision });
}

/// How the conditions are written. Lowered code keeps no text, so they get numbers unless the guard is one expression.
fn texts(guard: &str, count: usize) -> Vec<String> {
    let text = guard.trim().trim_start_matches("return ").trim_end_matches(';');
    let balanced = |mut piece: &str| {
        let excess = |own: &str| own.matches('(').count() as isize - own.matches(')').count() as isize;
        while excess(piece) != 0 {
            let trimmed = piece.trim();
            piece = if excess(piece) > 0 {
                trimmed.trim_start_matches('!').strip_prefix('(')
            } else {
                trimmed.strip_suffix(')')
            }?;
        }
        Some(piece.split_whitespace().join(" "))
    };
    let pieces: Option<Vec<_>> = text.split("&&").flat_map(|own| own.split("||")).map(balanced).collect();
    let written = pieces.filter(|all| all.len() == count && !text.contains(';'));
    written.unwrap_or_else(|| (1..=count).map(|number| format!("condition {number}")).collect())
}

impl<'m> Survey<'m> {
    /// The distinct evaluations of guards in each kind of step that a test may take, as if each were a test.
    fn possible(&self) -> Option<Suite> {
        let machine = self.machine();
        let mut suite = machine.guards.clone()?;
        let sure = self.graph.labels().filter(|label| label.guess.is_none() && label.fault.is_none());
        let kinds = sure.map(|label| &label.notes).unique().map(|notes| machine.evaluations(notes));
        suite.tests.extend(kinds.map(|evaluations| fewest_mcdc::Test { evaluations, ..Default::default() }));
        Some(suite)
    }

    /// Whether guards are measured, and no pair has been found for some condition.
    pub(crate) fn lacks_condition_pairs(&self) -> bool {
        self.possible().is_some_and(|suite| !suite.measure().missing.is_empty())
    }

    /// What these tests evaluate. Where all of the machine was explored, conditions without any pair are marked.
    pub fn mcdc(&self, tests: &[Test]) -> Suite {
        let Some(mut suite) = self.possible() else { return Suite::default() };
        let is_sure = self.graph.labels().all(|label| label.guess.is_none() && label.fault.is_none());
        if is_sure && self.graph.is_complete() && self.is_exhaustive && self.machine().opaque.is_empty() {
            let report = suite.measure();
            let measured = report.decisions.iter().flat_map(|own| &own.conditions);
            let conditions = suite.decisions.iter_mut().flat_map(|own| &mut own.conditions).zip(measured);
            conditions.for_each(|(own, measured)| own.is_impossible = measured.status != Status::Covered);
        }
        let measure = |(test, id): (&Test, String)| {
            let evaluations =
                test.moves.iter().flat_map(|own| self.machine().evaluations(&own.1.notes)).unique().collect();
            fewest_mcdc::Test { id, evaluations, ..Default::default() }
        };
        let own = tests.iter().zip(ids(tests)).filter(|(test, _)| test.machine.name == self.machine().name);
        suite.tests = own.map(measure).collect();
        suite
    }

    /// Tests that hold a pair for every condition that has one, and take every transition that can be taken.
    ///
    /// Few kinds of step are chosen that hold the pairs. Each test then goes to the nearest thing that is still wanted.
    pub(crate) fn cover_guards(&self, kept: &[Test]) -> Option<Vec<Test<'m>>> {
        let machine = self.machine();
        let mut evaluations: BTreeSet<_> =
            self.possible()?.reduced().tests.into_iter().flat_map(|own| own.evaluations).collect();
        let mut transitions: BTreeSet<_> =
            (0..machine.transitions.len()).filter(|&at| !machine.transitions[at].is_implicit).collect();
        let strike = |test: &Test, transitions: &mut BTreeSet<usize>, evaluations: &mut BTreeSet<_>, from: usize| {
            for (_, step) in &test.moves[from..] {
                step.transitions.iter().for_each(|own| _ = transitions.remove(own));
                machine.evaluations(&step.notes).iter().for_each(|own| _ = evaluations.remove(own));
            }
        };
        kept.iter().for_each(|test| strike(test, &mut transitions, &mut evaluations, 0));
        let mut tests = Vec::new();
        loop {
            let (mut test, mut node, mut useful) = (Test::new(machine), Some(BEFORE), 0);
            while let Some(from) = node {
                let is_wanted = |label: &Label| {
                    label.transitions.iter().any(|own| transitions.contains(own))
                        || machine.evaluations(&label.notes).iter().any(|own| evaluations.contains(own))
                };
                let (path, left) = (self.graph.path_from(from, is_wanted), evaluations.len() + transitions.len());
                _ = path.into_iter().flatten().try_for_each(|input| test.push(&self.interpreter, input));
                strike(&test, &mut transitions, &mut evaluations, useful);
                let has_gained = evaluations.len() + transitions.len() < left;
                useful = if has_gained { test.moves.len() } else { useful };
                node =
                    test.moves.last().filter(|_| has_gained).and_then(|last| self.graph.node_of(&last.1.configuration));
            }
            test.moves.truncate(useful);
            if useful == 0 {
                return Some(tests);
            }
            tests.push(test);
        }
    }
}
