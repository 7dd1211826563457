//! A test in the making, in the form that the evaluator takes.

use fewest_logic::{Expr, Level, Value};
use fewest_model::Space;
use itertools::Itertools;

use super::Drawn;

/// Each dense range has one level more than it lists, whose value is the number that was drawn.
pub(super) struct Trial<'s> {
    pub space: &'s Space,
    pub domains: Vec<Vec<Value>>,
    pub row: Vec<Level>,
    dense: Vec<usize>,
    /// Each conditional parameter, with its condition and the level at which it does not apply.
    conditionals: Vec<(usize, &'s Expr, Level)>,
}

impl<'s> Trial<'s> {
    pub fn new(space: &'s Space) -> Trial<'s> {
        let dense = space.parameters.iter().positions(|parameter| parameter.dense_range().is_some()).collect_vec();
        let mut domains = space.domains();
        dense.iter().for_each(|&at| domains[at].push(Value::Null));
        let conditionals = space.constraints.iter().filter_map(|own| conditional(space, &own.condition)).collect();
        Trial { space, domains, row: vec![0; space.parameters.len()], dense, conditionals }
    }

    /// The parameters that have a dense range.
    pub fn dense(&self) -> &[usize] {
        &self.dense
    }

    pub fn listed_level(&self, parameter: usize) -> Option<Level> {
        Some(self.row[parameter]).filter(|&level| usize::from(level) < self.space.parameters[parameter].choices.len())
    }

    pub fn value(&self, parameter: usize) -> &Value {
        &self.domains[parameter][usize::from(self.row[parameter])]
    }

    pub fn get(&self, parameter: usize) -> Drawn {
        self.listed_level(parameter).map_or_else(|| Drawn::Number(self.value(parameter).clone()), Drawn::Listed)
    }

    pub fn set(&mut self, parameter: usize, drawn: Drawn) {
        self.row[parameter] = match drawn {
            Drawn::Listed(level) => level,
            Drawn::Number(number) => {
                let domain = &mut self.domains[parameter];
                let last = domain.len() - 1;
                domain[last] = number;
                domain.iter().position(|listed| *listed == domain[last]).unwrap_or(last) as Level
            }
        };
    }

    pub fn holds(&self, condition: &Expr) -> bool {
        condition.holds(&self.domains, &self.row)
    }

    /// Whether a parameter applies follows from the others, so it is worked out and not left to chance.
    pub fn leave_out_what_does_not_apply(&mut self) {
        if self.conditionals.is_empty() {
            return;
        }
        let drawn = self.row.clone();
        // Conditions form no cycle, so each round settles at least one more of them.
        for _ in 0..self.conditionals.len() {
            let mut is_settled = true;
            for &(parameter, condition, absent) in &self.conditionals {
                let level = if self.holds(condition) { drawn[parameter] } else { absent };
                is_settled &= std::mem::replace(&mut self.row[parameter], level) == level;
            }
            if is_settled {
                break;
            }
        }
    }
}

/// Recognises the constraint that a parameter has a value just when its condition holds.
fn conditional<'s>(space: &Space, constraint: &'s Expr) -> Option<(usize, &'s Expr, Level)> {
    let Expr::Iff(condition, applies) = constraint else { return None };
    let Expr::Not(absence) = &**applies else { return None };
    let Expr::Among(parameter, levels) = &**absence else { return None };
    let &[absent] = &levels[..] else { return None };
    let is_absence = space.parameters[*parameter].choices[usize::from(absent)].value == Value::Null;
    is_absence.then_some((*parameter, condition, absent))
}
