//! MC/DC of rules. A rule is a decision, and what it asks of each input is a condition.
//!
//! Conditions are only ever joined by "and", so a pair is the rule firing and a test that fails just one condition.
//! Unique cause and masking then mean the same.

use fewest_mcdc::{Condition, Decision, Evaluation, Formula, MOST_CONDITIONS, Suite};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::model::{Model, Test};
use crate::obligations::{Goal, Owed};

impl Model {
    /// What the tests evaluate. Those whose index is in `invalid`, which is ascending, evaluate nothing.
    pub fn mcdc(&self, tests: &[Test], invalid: &[usize]) -> Suite {
        self.with_owed(Goal::Conditions, |owed| {
            let (decisions, evaluations) = owed.decisions();
            let mut evaluator = self.evaluator();
            let test = |(at, (test, id)): (usize, (&Test, String))| {
                let met = owed.met_by(&self.evaluate_with(&mut evaluator, test.inputs.clone()), &mut evaluator);
                let met = met.into_iter().unique().filter(|_| invalid.binary_search(&at).is_err());
                let values = serde_json::to_value(&test.inputs).ok().and_then(|own| serde_json::from_value(own).ok());
                let evaluations = met.flat_map(|target| evaluations[target].iter().copied()).collect();
                fewest_mcdc::Test { id, values, comment: String::new(), evaluations }
            };
            let tests = tests.iter().zip(self.ids(tests)).enumerate().map(test).collect();
            Suite { decisions, tests, ..Suite::default() }
        })
    }
}

impl Owed<'_> {
    /// A decision for each rule with conditions, and the evaluations that each target stands for.
    fn decisions(&self) -> (Vec<Decision>, Vec<Vec<(usize, Evaluation)>>) {
        let (model, partition) = (self.model, self.solver.partition);
        let of_rules = (0..self.targets.len()).into_group_map_by(|&at| {
            let target = &self.targets[at];
            (model.tables()[target.table].origin, target.rule)
        });
        let is_impossible: FxHashSet<_> = self.impossible.iter().map(|own| (&own.table, own.rule - 1)).collect();
        let (mut decisions, mut evaluations) = (Vec::new(), vec![Vec::new(); self.targets.len()]);
        for (first, rule) in
            model.written_tables().flat_map(|at| (0..model.tables()[at].rules.len()).map(move |rule| (at, rule)))
        {
            let table = &model.tables()[first];
            let targets = of_rules.get(&(table.origin, rule)).map_or(&[][..], Vec::as_slice);
            let copy = targets.first().map_or(first, |&at| self.targets[at].table);
            // A rule wider than any decision may be is measured in pieces.
            for sides in partition.frames[copy].cube(rule).0.chunks(MOST_CONDITIONS) {
                let condition = |(at, set): &(usize, _)| {
                    let term = &partition.terms[*at];
                    let is_impossible =
                        is_impossible.contains(&(&table.name, rule)) || self.idle.contains(&(copy, rule, *at));
                    Condition { is_impossible, ..Condition::new(term.describe(&model.graph, set, &term.classes.all())) }
                };
                for &target in targets {
                    let failed = self.targets[target].limit.map(|limit| limit.0);
                    if failed.is_none_or(|term| sides.iter().any(|side| side.0 == term)) {
                        let values = sides.iter().map(|side| Some(failed != Some(side.0)));
                        evaluations[target].push((decisions.len(), values.collect()));
                    }
                }
                let conditions = sides.iter().map(condition).collect_vec();
                let text = conditions.iter().map(|own| &own.text).join(" and ");
                let formula = Formula::And((0..sides.len()).map(Formula::Condition).collect());
                decisions.push(Decision::new(
                    format!("rule {} of {}", rule + 1, table.name),
                    text,
                    formula,
                    conditions,
                ));
            }
        }
        (decisions, evaluations)
    }
}
