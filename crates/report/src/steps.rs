//! The steps of a machine's tests, from their JSON to words.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Number, Value};

use crate::wording::settings;

/// A step, or an output.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    after: Option<Number>,
    event: Option<String>,
    args: Value,
    expect: Expected,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expected {
    states: Vec<String>,
    outputs: Vec<Step>,
}

impl Step {
    /// "coin(cents=50)".
    fn event(&self) -> Cow<'_, str> {
        let name = self.event.as_ref().map(|name| match &self.args {
            Value::Null => Cow::from(name),
            Value::Object(named) if named.is_empty() => name.into(),
            Value::Object(named) => format!("{name}({})", settings(named)).into(),
            other => format!("{name}({other})").into(),
        });
        match &self.after {
            Some(delay) => [format!("after {delay} ms").into()].into_iter().chain(name).join(" ").into(),
            None => name.unwrap_or_default(),
        }
    }

    /// "2. coin(cents=50): in Paid, sends beep".
    pub fn line(&self, number: usize) -> String {
        let Expected { states, outputs } = &self.expect;
        let states = (!states.is_empty()).then(|| format!("in {}", states.iter().format(", ")));
        let outputs = (!outputs.is_empty()).then(|| format!("sends {}", outputs.iter().map(Step::event).format(", ")));
        format!("{number}. {}: {}", self.event(), states.iter().chain(&outputs).format("; "))
    }
}

/// "coin → choose(drink=2)".
pub(crate) fn events(steps: &[Step]) -> String {
    steps.iter().map(Step::event).join(" → ")
}

/// The same, if the value is a list of steps that each have an event.
pub(crate) fn events_in(list: &Value) -> Option<String> {
    let steps = Vec::<Step>::deserialize(list).ok()?;
    steps.iter().all(|step| step.event.is_some()).then(|| events(&steps))
}
