//! Compares what an implementation did in one step with what the model says.

use itertools::Itertools;
use serde_json::Value as Json;

use super::json::{arguments, shown_name};
use crate::interpreter::{Message, Step};
use crate::machine::{Machine, StateId};

/// By how much of their size two numbers with fractions may differ.
const TOLERANCE: f64 = 1e-6;

/// What was seen after a step. What it leaves out is not compared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The innermost active states, and perhaps those around them.
    pub states: Option<Vec<String>>,
    /// Each output's name, and its arguments.
    pub outputs: Option<Vec<(String, Json)>>,
}

/// How an observation departs from the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// The states are others.
    State,
    /// An output is not there.
    MissingOutput,
    /// There is an output too many.
    ExtraOutput,
    /// An output has other arguments, or is out of order.
    WrongOutput,
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Mismatch::State => "a wrong state",
            Mismatch::MissingOutput => "a missing output",
            Mismatch::ExtraOutput => "an unexpected output",
            Mismatch::WrongOutput => "a wrong output",
        })
    }
}

/// One item or a list of them.
fn items(written: &Json) -> &[Json] {
    written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice)
}

impl Observation {
    /// Reads `states` or `state`, and `outputs`, from a JSON object. Gives nothing if they are malformed.
    pub fn of(written: &Json) -> Option<Observation> {
        let field =
            |names: &[&str]| names.iter().find_map(|name| written.get(name)).filter(|own| !own.is_null()).map(items);
        let output = |output: &Json| match output.as_str() {
            Some(name) => Some((name.to_owned(), Json::Null)),
            None => Some((output.get("event")?.as_str()?.to_owned(), output["args"].clone())),
        };
        let states = field(&["states", "state", "nextConfiguration"])
            .map(|own| own.iter().map(|own| Some(own.as_str()?.to_owned())).collect::<Option<_>>());
        let outputs = field(&["outputs"]).map(|own| own.iter().map(output).collect::<Option<_>>());
        let is_sound = written.is_object() && states != Some(None) && outputs != Some(None);
        is_sound.then(|| Observation { states: states.flatten(), outputs: outputs.flatten() })
    }

    /// How it departs from the step, if it does.
    pub fn mismatch(&self, machine: &Machine, step: &Step) -> Option<Mismatch> {
        let is_called = |state: StateId, name: &str| {
            let own = shown_name(machine, state);
            let short = own.rsplit_once('.').map(|parts| parts.1);
            // A state may go by the last part of its name, unless another has that name in full.
            own == name
                || machine.states[state].name == name
                || short == Some(name) && machine.states.iter().all(|other| other.name != name)
        };
        if let Some(names) = &self.states {
            let mut leaves = step.configuration.leaves(machine).filter(|&state| machine.states[state].kind.is_state());
            let is_stateless = step.configuration.active().all(|state| !machine.states[state].kind.is_state());
            let are_active = names.iter().all(|name| step.configuration.active().any(|state| is_called(state, name)));
            if !is_stateless && (!are_active || !leaves.all(|leaf| names.iter().any(|name| is_called(leaf, name)))) {
                return Some(Mismatch::State);
            }
        }
        let seen = self.outputs.as_ref()?;
        let is_it = |expected: &Message, seen: &(String, Json)| {
            *expected.event == seen.0 && agrees(&arguments(&expected.payload), &seen.1)
        };
        let mut rest = seen.iter();
        let has_all = step.outputs.iter().all(|expected| rest.any(|seen| is_it(expected, seen)));
        if has_all && (seen.len() == step.outputs.len() || step.open_outputs.is_some()) {
            return None;
        }
        let counts = seen.iter().map(|seen| &*seen.0).counts();
        let lacks = step
            .outputs
            .iter()
            .map(|own| &*own.event)
            .counts()
            .iter()
            .any(|(name, count)| counts.get(name) < Some(count));
        Some(if has_all {
            Mismatch::ExtraOutput
        } else if lacks {
            Mismatch::MissingOutput
        } else {
            Mismatch::WrongOutput
        })
    }
}

/// Whether `seen` has all that is expected. An object may have more fields, as the model may not know them all.
fn agrees(expected: &Json, seen: &Json) -> bool {
    match (expected, seen) {
        (Json::Object(fields), _) => fields.iter().all(|(name, field)| agrees(field, &seen[name])),
        (Json::Array(items), Json::Array(seen)) => {
            items.len() == seen.len() && items.iter().zip(seen).all(|(item, seen)| agrees(item, seen))
        }
        (Json::Number(one), Json::Number(other)) if one.is_f64() || other.is_f64() => {
            let tolerance = if one.is_f64() { TOLERANCE } else { 0.0 };
            one.as_f64()
                .zip(other.as_f64())
                .is_some_and(|(one, other)| (one - other).abs() <= tolerance * one.abs().max(other.abs()))
        }
        _ => expected == seen,
    }
}
