//! Small charts, and what they do.

use fewest_machines::interpreter::{Input, Interpreter};
use fewest_machines::machine::Machine;
use fewest_machines::read::Model;
use fewest_machines::suite::{Test, expectation};
use fewest_machines::survey::{Options, Survey};
use fewest_machines::value::Value;
use fewest_model::Source;
use serde_json::Value as Json;

pub fn parsed(name: &str, text: &str) -> Result<Machine, String> {
    Model::parse(Source::new(name, text), None)
        .map(|mut model| model.machines.remove(0))
        .map_err(|error| error.to_string())
}

pub fn chart(body: &str) -> Machine {
    parsed("c.scxml", &format!("<scxml xmlns='http://www.w3.org/2005/07/scxml'>{body}</scxml>")).unwrap()
}

/// What is expected after the start and after each event.
pub fn played(machine: &Machine, events: &str) -> Vec<Json> {
    let inputs = [""].into_iter().chain(events.split_whitespace()).map(|event| Input::new(event, Value::Undefined));
    let test = Test::of(&Interpreter::new(machine), inputs);
    test.moves.iter().map(|(_, step)| expectation(machine, step)).collect()
}

/// The findings of `check`, each as its kind and its message.
pub fn findings(machine: &Machine) -> Vec<String> {
    let survey = Survey::new(machine, Options { is_thorough: true, most_configurations: 3000, ..Options::default() });
    survey.findings().iter().map(|finding| format!("{}: {}", finding.kind, finding.message)).collect()
}
