//! From a path of the tree to a test with concrete payloads, and back.

use fewest_logic::symbolic::{Answer, Assignment, Scalar, Sort, Term, Terms};
use itertools::Itertools;

use super::payload::{OTHER_TEXT, Template};
use super::{Move, Tree};
use crate::interpreter::Input;
use crate::suite::Test;
use crate::value::Value;

impl<'m> Tree<'m> {
    /// The test that leads to a node, with what a run on its concrete payloads gives.
    ///
    /// There is none if the solver cannot decide the whole path, though it could each step.
    pub fn test(&mut self, node: usize) -> Option<Test<'m>> {
        let inputs = self.inputs(self.nodes[node].arrival)?;
        let count = inputs.len();
        Some(Test::of(&self.interpreter, inputs)).filter(|test| test.moves.len() == count)
    }

    /// Concrete inputs, the start first, that end with this step.
    pub(crate) fn inputs(&mut self, last: Move) -> Option<Vec<Input>> {
        let mut steps = self
            .lineage(last.from as usize)
            .filter(|&node| node != 0)
            .map(|node| (self.nodes[node].arrival, self.nodes[node].projection))
            .collect_vec();
        steps.reverse();
        steps.push((last, 0));
        let terms = &mut self.paths.terms;
        // Each step's variables are numbered afresh. Here they get numbers that last for the whole path.
        let (mut known, mut count, mut conditions, mut inputs) = (Vec::<Term>::new(), 0, Vec::new(), Vec::new());
        for (step, projection) in steps {
            let mut input = self.templates[step.input as usize].input.clone();
            let origins = &self.projections.get(projection).origins;
            let mut own = vec![step.condition];
            input.message.payload.collect_terms(&mut own);
            own.extend(origins.iter().map(|&(index, sort)| terms.variable(index, sort)));
            let (first, held) = (count, known.len() as u32);
            let lasting = |terms: &mut Terms, index: u32, sort| {
                known.get(index as usize).copied().unwrap_or_else(|| {
                    count = count.max(first + index - held + 1);
                    terms.variable(first + index - held, sort)
                })
            };
            let mut lasting = terms.substitute(&own, lasting)?.into_iter();
            conditions.extend(lasting.next());
            input.message.payload =
                input.message.payload.map_terms(&mut |old| Value::Symbolic(lasting.next().unwrap_or(old)));
            known = lasting.collect();
            inputs.push(input);
        }
        let Answer::Possible(mut values) = self.paths.prover.solve(terms, &conditions) else { return None };
        let mut sent = Vec::new();
        inputs.iter().for_each(|input| input.message.payload.collect_terms(&mut sent));
        let bound = values.iter().map(|own| own.0).collect_vec();
        for (index, sort) in terms.variables(&sent).into_iter().filter(|own| bound.binary_search(&own.0).is_err()) {
            values.set(index, telling(index, sort));
        }
        for payload in inputs.iter_mut().map(|input| &mut input.message.payload) {
            *payload = payload.map_terms(&mut |term| terms.evaluate(term, &values).into());
        }
        Some(inputs)
    }

    /// The nodes that a test passes, the root first, for as long as it stays in the tree.
    pub fn follow(&self, test: &Test) -> Vec<usize> {
        let (terms, mut path, mut values) = (&self.paths.terms, vec![0], Assignment::default());
        for (input, step) in &test.moves {
            let fits = |&child: &usize| {
                let arrival = self.nodes[child].arrival;
                let Template { input: template, has_parameters, .. } = &self.templates[arrival.input as usize];
                (&template.message.event, template.after) == (&input.message.event, input.after)
                    && self.label(arrival).transitions == step.transitions
                    && (!has_parameters || bind(terms, &template.message.payload, &input.message.payload, &mut values))
                    && terms.evaluate(arrival.condition, &values).is_true()
            };
            let Some(child) = self.children(path[path.len() - 1]).find(fits) else { break };
            let before = std::mem::take(&mut values);
            for (index, &(origin, sort)) in (0..).zip(&self.projections.get(self.nodes[child].projection).origins) {
                values.set(index, before.get(origin, sort));
            }
            path.push(child);
        }
        path
    }
}

/// A value for a variable that no condition mentions. Zero, or the same value twice, would hide faults in outputs.
fn telling(index: u32, sort: Sort) -> Scalar {
    let number = i128::from(index % 7) + 2;
    match sort {
        Sort::Bool => Scalar::Bool(index.is_multiple_of(2)),
        Sort::Int { min, max } if (min..=max).contains(&number) => Scalar::Int(number),
        Sort::Int { min, max } => Scalar::Int(min + number % (max - min + 1)),
        Sort::Real => Scalar::Real(number as f64 + 0.5),
    }
}

/// Gives the variables of a template the values of a payload. False if the payload is not of that form.
fn bind(terms: &Terms, template: &Value, payload: &Value, values: &mut Assignment) -> bool {
    match template {
        Value::Symbolic(term) => terms.variables(&[*term]).into_iter().all(|(index, sort)| {
            let value = match (sort, payload) {
                (Sort::Bool, &Value::Bool(truth)) => Scalar::Bool(truth),
                (Sort::Int { min, max }, &Value::Int(number)) if (min..=max).contains(&number) => Scalar::Int(number),
                (Sort::Real, &Value::Int(number)) => Scalar::Real(number as f64),
                (Sort::Real, &Value::Real(number)) => Scalar::Real(number.0),
                _ => return false,
            };
            values.set(index, value);
            true
        }),
        Value::Record(fields) => fields.iter().all(|(name, template)| {
            payload.fields().iter().any(|own| own.0 == *name && bind(terms, template, &own.1, values))
        }),
        Value::List(items) => items.iter().zip(payload.parts()).all(|(item, own)| bind(terms, item, own, values)),
        Value::Text(text) if &**text == OTHER_TEXT => true,
        Value::Undefined | Value::Unknown(_) => true,
        _ => template == payload,
    }
}
