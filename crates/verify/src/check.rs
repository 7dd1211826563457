//! Faults in a model itself.

use fewest_logic::{Level, Value};
use fewest_model::Space;

use crate::blame::Blame;
use crate::possible::Possible;
use crate::rows::Numbering;
use crate::rules::Rules;

/// A fault, and the constraints that cause it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What is wrong.
    pub kind: FindingKind,
    /// Constraints that cause it, numbered from 1, ascending. Unless they are a hard puzzle, none can be spared.
    ///
    /// Empty if the limit of one negative value in a row is the whole cause.
    pub rules: Vec<usize>,
}

/// What is wrong with a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    /// No row is valid.
    Contradiction,
    /// No valid row has this value.
    DeadValue {
        /// The parameter's index.
        parameter: usize,
        /// The value's level.
        level: Level,
    },
}

/// The model's separate contradictions or, if it has none, its values that can never occur.
///
/// A conditional parameter that always applies is no fault, so `Null` is never reported.
pub fn check(space: &Space) -> Vec<Finding> {
    let rules = Rules::new(space);
    let mut solver = rules.solver();
    if !solver.allows(&[]) {
        return contradictions(&rules);
    }
    let numbering = Numbering::new(space);
    let mut possible = Possible::new(&rules, &numbering, solver);
    possible.assume(Vec::new());
    let mut blame = None;
    let dead = possible.live.zeroes().map(|value| numbering.cell(value));
    let explain = |(parameter, level)| {
        let rules = blame.get_or_insert_with(|| Blame::new(&rules)).explain(&[(parameter, level)])?;
        Some(Finding { kind: FindingKind::DeadValue { parameter, level }, rules })
    };
    dead.filter(|&cell| rules.choice(cell).value != Value::Null).filter_map(explain).collect()
}

/// If no row is valid, the constraints that contradict each other, as in [`Finding::rules`].
pub fn contradiction(space: &Space) -> Option<Vec<usize>> {
    let rules = Rules::new(space);
    if rules.solver().allows(&[]) { None } else { Blame::new(&rules).explain(&[]) }
}

fn contradictions(rules: &Rules) -> Vec<Finding> {
    let mut blame = Blame::new(rules);
    let mut findings = Vec::new();
    while let Some(rules) = blame.explain(&[]) {
        blame.acquit(&rules);
        let is_hopeless = rules.is_empty();
        findings.push(Finding { kind: FindingKind::Contradiction, rules });
        if is_hopeless {
            break;
        }
    }
    findings
}
