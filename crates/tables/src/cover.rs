//! Measures any suite against a model.

use itertools::Itertools;

use crate::compare::Mismatch;
use crate::evaluate::Fault;
use crate::inputs::{look_up, occurrences};
use crate::model::{Model, Test};
use crate::obligations::{Goal, Obligation};
use crate::suite::Case;
use crate::value::Value;

/// What a suite covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// The obligations that can be met, or may be.
    pub required: usize,
    /// Those that no valid test meets.
    pub missing: Vec<Obligation>,
    /// The rules that no valid inputs fire. They are not required.
    pub impossible: Vec<Obligation>,
    /// The tests that cover nothing, each with its index.
    pub invalid: Vec<(usize, Flaw)>,
    /// For each test, how many obligations it is the first to meet.
    pub gains: Vec<u64>,
}

/// Why a test is invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// An input has a value of the wrong type, or one that the model does not allow.
    Input {
        /// The input's name.
        name: String,
        /// Its value.
        value: Value,
    },
    /// A column of the table with this name does not allow its input.
    Column(String),
    /// It expects other outputs than the model gives.
    Expectation(Vec<Mismatch>),
}

impl Model {
    /// Evaluates each case, and finds what none of them covers.
    pub fn cover(&self, cases: &[Case], goal: Goal) -> Coverage {
        self.with_owed(goal, |mut owed| {
            let (mut evaluator, mut checker) = (self.evaluator(), self.evaluator());
            let mut is_met = vec![false; owed.targets.len()];
            let required = owed.targets.len() + owed.undecided.len();
            let (mut invalid, mut gains) = (Vec::new(), vec![0; cases.len()]);
            for (at, case) in cases.iter().enumerate() {
                let test = self.evaluate_with(&mut evaluator, self.inputs.typed(&case.inputs));
                let mismatches = Some(self.unexpected(&test, &case.expected)).filter(|own| !own.is_empty());
                match self.input_flaw(&test, &mut checker).or(mismatches.map(Flaw::Expectation)) {
                    Some(flaw) => invalid.push((at, flaw)),
                    None => {
                        let met = owed.met_by(&test, &mut evaluator).into_iter();
                        let new = met.filter(|&target| !std::mem::replace(&mut is_met[target], true)).count();
                        gains[at] = (new + owed.settle(&[test])) as u64;
                    }
                }
            }
            let unmet = owed.targets.iter().zip(is_met).filter(|own| !own.1).map(|own| owed.obligation(own.0));
            let missing = unmet.chain(owed.undecided.iter().cloned()).collect_vec();
            Coverage { required, missing, impossible: owed.impossible, invalid, gains }
        })
    }

    /// Null is a flaw of no input, as any may be missing.
    fn input_flaw(&self, test: &Test, evaluator: &mut crate::evaluate::Evaluator) -> Option<Flaw> {
        evaluator.start(&test.inputs);
        for variable in &self.inputs.variables {
            for path in occurrences(&test.inputs, &variable.path, usize::MAX) {
                let Some(value) = look_up(&test.inputs, &path).filter(|value| **value != Value::Null) else { continue };
                let is_fraction = variable.is_whole && value.number().is_some_and(|own| !own.is_integer());
                let declarations = self
                    .graph
                    .declarations
                    .iter()
                    .filter(|own| variable.is_plain() && variable.nodes.contains(&own.place));
                let is_allowed = declarations.filter_map(|own| own.allowed).all(|allowed| evaluator.holds(allowed));
                if variable.is_declared && value.kind() != variable.kind || is_fraction || !is_allowed {
                    return Some(Flaw::Input { name: variable.root_name(), value: value.clone() });
                }
            }
        }
        // A value that one table does not allow may be just what another is tested with.
        let refusal = test.hits.iter().find(|hit| hit.fault == Some(Fault::NotAllowed));
        refusal
            .filter(|_| test.hits.iter().all(|hit| hit.rules.is_empty()))
            .map(|hit| Flaw::Column(self.tables()[hit.table].name.clone()))
    }
}
