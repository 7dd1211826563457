//! Parameters that apply only when a condition holds.
//!
//! Such a parameter gets a last value, `Null`, which it has just when its condition does not hold. A comparison
//! with it is then undecided, and SQL's rules apply: a constraint must not be false, a condition must be true.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use fewest_logic::{Comparison, Expr, Level, Value};
use itertools::Itertools;

use super::draft::Step;
use crate::{Choice, Constraint, Origin, Source, Space, Span};

/// How a parameter prints in a test to which it does not apply.
const SPELLING: &str = "n/a";

/// How many conditions may depend on one another in a row. Each parameter of a chain needs a test of its own.
const LONGEST_CHAIN: usize = 1000;

#[derive(Debug)]
pub(super) struct Condition<'s> {
    pub holds: Expr,
    pub origin: Origin,
    pub written: Spot<'s>,
}

/// A place in any of a model's texts, as a workbook has several.
pub(super) type Spot<'s> = (&'s Source, Span);

/// The conditions of a model, by parameter.
#[derive(Debug, Default)]
pub(super) struct Conditionals<'s> {
    conditions: BTreeMap<usize, Condition<'s>>,
    /// The first place that asks whether a parameter applies.
    questions: BTreeMap<usize, Spot<'s>>,
}

impl<'s> Conditionals<'s> {
    /// Makes a parameter conditional.
    pub fn add(&mut self, parameter: usize, condition: Condition<'s>) -> Step {
        let (source, span) = condition.written.clone();
        match self.conditions.insert(parameter, condition) {
            None => Ok(()),
            Some(_) => Err(source.error(span, "this parameter already has a condition")),
        }
    }

    /// The test that a parameter does not apply. It is never undecided.
    pub fn is_absent(&mut self, parameter: usize, written: Spot<'s>) -> Expr {
        self.questions.entry(parameter).or_insert(written);
        Expr::Compare(Comparison::Equal, Box::new(Expr::Var(parameter)), Box::new(Expr::Const(Value::Null)))
    }

    /// Turns the conditions into values and constraints of `space`.
    pub fn lower(self, space: &mut Space) -> Step {
        if let Some((parameter, (source, span))) =
            self.questions.iter().find(|(asked, _)| !self.conditions.contains_key(asked))
        {
            let message = format!("`{}` has no condition, so it always applies", space.parameters[*parameter].name);
            return Err(source.error(span.clone(), message));
        }
        if self.conditions.is_empty() {
            return Ok(());
        }
        self.refuse_cycles_and_long_chains(space)?;
        let mut absent = Absent(BTreeMap::new());
        for &parameter in self.conditions.keys() {
            let choices = &mut space.parameters[parameter].choices;
            absent.0.insert(parameter, choices.len() as Level);
            choices.push(Choice::new(Value::Null, free_spelling(choices)));
        }
        for constraint in &mut space.constraints {
            constraint.condition = absent.decide(&constraint.condition, true);
        }
        for (parameter, Condition { holds, origin, .. }) in self.conditions {
            let condition = Expr::Iff(Box::new(absent.decide(&holds, false)), Box::new(!absent.test(parameter)));
            space.constraints.push(Constraint { condition, origin });
        }
        space.constraints.sort_by_key(|constraint| constraint.origin.line);
        Ok(())
    }

    /// Searches depth first, on a stack of its own because a chain of conditions may be long.
    fn refuse_cycles_and_long_chains(&self, space: &Space) -> Step {
        let needs = |parameter: usize| {
            let mut needed = Vec::new();
            mentioned(&self.conditions[&parameter].holds, true, &mut needed);
            needed.retain(|other| self.conditions.contains_key(other));
            needed
        };
        let (mut is_on_path, mut lengths) = (BTreeMap::new(), BTreeMap::new());
        for &start in self.conditions.keys() {
            let mut path = vec![(start, needs(start))];
            is_on_path.insert(start, true);
            while let Some((parameter, needed)) = path.last_mut() {
                let Some(next) = needed.pop() else {
                    let length = 1 + needs(*parameter).iter().map(|other| lengths[other]).max().unwrap_or(0);
                    if length > LONGEST_CHAIN {
                        let (source, span) = &self.conditions[parameter].written;
                        let message = format!("this ends a chain of more than the limit of {LONGEST_CHAIN} conditions");
                        return Err(source.error(span.clone(), message));
                    }
                    lengths.insert(*parameter, length);
                    is_on_path.insert(*parameter, false);
                    path.pop();
                    continue;
                };
                if is_on_path.get(&next) == Some(&true) {
                    let cycle = path.iter().map(|step| step.0).skip_while(|&member| member != next).chain([next]);
                    let names = cycle.map(|member| format!("`{}`", space.parameters[member].name)).join(" on ");
                    let message = format!("a condition depends on itself: {names}");
                    let (source, span) = &self.conditions[&next].written;
                    return Err(source.error(span.clone(), message));
                } else if let Entry::Vacant(unseen) = is_on_path.entry(next) {
                    unseen.insert(true);
                    path.push((next, needs(next)));
                }
            }
        }
        Ok(())
    }
}

/// `n/a`, in as many parentheses as it takes to differ from the real values.
fn free_spelling(choices: &[Choice]) -> String {
    let mut spelling = SPELLING.to_owned();
    while choices.iter().flat_map(|choice| &choice.spellings).any(|own| own.eq_ignore_ascii_case(&spelling)) {
        spelling = format!("({spelling})");
    }
    spelling
}

/// The parameter that `expr` asks about, if it came from [`Conditionals::is_absent`].
fn question(expr: &Expr) -> Option<usize> {
    let Expr::Compare(_, left, right) = expr else { return None };
    if let (Expr::Var(parameter), Expr::Const(Value::Null)) = (&**left, &**right) { Some(*parameter) } else { None }
}

fn mentioned(expr: &Expr, counts_questions: bool, found: &mut Vec<usize>) {
    match expr {
        _ if !counts_questions && question(expr).is_some() => {}
        Expr::Var(parameter) | Expr::Among(parameter, _) => found.push(*parameter),
        _ => expr.operands().for_each(|operand| mentioned(operand, counts_questions, found)),
    }
}

/// The level at which each conditional parameter does not apply.
struct Absent(BTreeMap<usize, Level>);

impl Absent {
    fn test(&self, parameter: usize) -> Expr {
        Expr::Among(parameter, vec![self.0[&parameter]])
    }

    /// A two-valued form of `expr`, which comes out as `undecided` where `expr` is so.
    fn decide(&self, expr: &Expr, undecided: bool) -> Expr {
        let decide_all = |operands: &[Expr]| operands.iter().map(|operand| self.decide(operand, undecided)).collect();
        if let Some(parameter) = question(expr) {
            return self.test(parameter);
        }
        match expr {
            Expr::Not(operand) => !self.decide(operand, !undecided),
            Expr::And(operands) => Expr::And(decide_all(operands)),
            Expr::Or(operands) => Expr::Or(decide_all(operands)),
            Expr::Among(parameter, levels) => {
                let absent = self.0.get(parameter).filter(|_| undecided);
                Expr::Among(*parameter, levels.iter().chain(absent).copied().collect())
            }
            _ => self.decide_comparison(expr, undecided),
        }
    }

    fn decide_comparison(&self, comparison: &Expr, undecided: bool) -> Expr {
        let mut parameters = Vec::new();
        mentioned(comparison, false, &mut parameters);
        let conditional = parameters.into_iter().filter(|parameter| self.0.contains_key(parameter)).unique();
        let absences = conditional.map(|parameter| self.test(parameter)).collect_vec();
        match (absences.is_empty(), undecided) {
            (true, _) => comparison.clone(),
            (false, true) => Expr::Or(vec![Expr::Or(absences), comparison.clone()]),
            (false, false) => Expr::And(vec![!Expr::Or(absences), comparison.clone()]),
        }
    }
}
