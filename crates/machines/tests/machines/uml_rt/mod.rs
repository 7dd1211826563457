//! Art, Papyrus-RT and RSA-RTE, and the C++ in them.

mod compiler;
mod cpp;
mod formats;
mod published;
mod semantics;

use std::path::{Path, PathBuf};

use fewest_machines::interpreter::{Guesses, Input, Interpreter, Step};
use fewest_machines::machine::{Machine, payload};
use fewest_machines::read::Model;
use fewest_machines::value::{Type, Value};
use fewest_model::Source;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/uml-rt").join(path)
}

fn read(path: &Path) -> Vec<Machine> {
    Model::read(path, None).unwrap_or_else(|error| panic!("{error}")).machines
}

/// The last machine of an Art text.
fn art(text: &str) -> Machine {
    let model = Model::parse(Source::new("model.art", text), None).unwrap_or_else(|error| panic!("{error}"));
    model.machines.into_iter().max_by_key(|machine| machine.states[0].site.line).unwrap()
}

fn shown(value: &Value) -> String {
    match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Real(number) => format!("{:?}", number.0),
        Value::Text(text) => text.to_string(),
        Value::Unknown(_) => "?".into(),
        Value::List(_) | Value::Record(_) => format!("({})", value.parts().map(shown).join(", ")),
        _ => String::new(),
    }
}

/// What was sent, and whatever is in doubt or went wrong.
fn outcome(machine: &Machine, step: &Step) -> String {
    let outputs = step.outputs.iter().map(|output| format!("{}{}", output.event, shown(&output.payload)));
    let doubts = [step.open_outputs.map(|_| "...".into()), step.guess.map(|_| "guessed".into())];
    outputs
        .chain(doubts.into_iter().flatten())
        .chain(step.fault.as_ref().map(|fault| fault.describe(machine)))
        .join(" ")
}

/// `transitions => state: outcome`
fn summary(machine: &Machine, step: &Step) -> String {
    let transitions = step.transitions.iter().map(|&own| &machine.transitions[own].name).join(", ");
    let states = step.configuration.leaves(machine).map(|own| &machine.states[own].name).join(", ");
    format!("{transitions} => {states}: {}", outcome(machine, step)).trim_end_matches([':', ' ']).trim_start().into()
}

/// The start and a step for each event. An event may be followed by whole numbers, its arguments.
fn drive(machine: &Machine, start: &[i128], events: &[&str]) -> Vec<Step> {
    let interpreter = Interpreter::new(machine);
    let start = payload(&machine.start_parameters, start.iter().map(|&number| Value::Int(number)));
    let mut steps = vec![interpreter.start(start, &mut Guesses::default())];
    for event in events {
        let mut words = event.split(' ');
        let name = words.next().unwrap();
        let parameters = machine.inputs.iter().find(|own| &*own.name == name).map_or(&[][..], |own| &own.parameters);
        let input = Input::new(name, payload(parameters, words.map(|word| Value::Int(word.parse().unwrap()))));
        steps.push(interpreter.step(&steps.last().unwrap().configuration, &input, &mut Guesses::default()));
    }
    steps
}

fn summaries(machine: &Machine, start: &[i128], events: &[&str]) -> Vec<String> {
    drive(machine, start, events).iter().map(|step| summary(machine, step)).collect()
}

fn random_value(kind: &Type, random: &mut Xoshiro256PlusPlus) -> Value {
    match kind {
        Type::Bool => Value::Bool(random.random()),
        Type::Double => Value::real(random.random_range(-8..8).into()),
        Type::Enum(values) => Value::Int(values[random.random_range(0..values.len())].1),
        Type::Record(fields) => {
            Value::record(fields.iter().map(|own| (own.name.clone(), random_value(&own.kind, random))))
        }
        _ => Value::Int([0, 1, 2, 3, 7, 60, 85, 100][random.random_range(0..8)]),
    }
}

/// Seeded random walks, which between them take every transition. Each line is an event and what it led to.
fn walks(machine: &Machine) -> Vec<String> {
    let (interpreter, mut random) = (Interpreter::new(machine), Xoshiro256PlusPlus::seed_from_u64(1));
    let (mut lines, mut taken) = (Vec::new(), Vec::new());
    for _ in 0..50 {
        let mut step = interpreter.start(Value::Undefined, &mut Guesses::default());
        for _ in 0..12 {
            lines.push(summary(machine, &step));
            taken.extend(step.transitions.iter().copied());
            let mut offers = interpreter.offers(&step.configuration);
            if offers.is_empty() || step.fault.is_some() {
                break;
            }
            let mut offer = offers.swap_remove(random.random_range(0..offers.len()));
            if let Some(event) = offer.event {
                let values = event.parameters.iter().map(|own| random_value(&own.kind, &mut random)).collect_vec();
                offer.input.message.payload = payload(&event.parameters, values);
            }
            lines.push(format!("{}{}", offer.input.message.event, shown(&offer.input.message.payload)));
            step = interpreter.step(&step.configuration, &offer.input, &mut Guesses::default());
        }
    }
    assert_eq!(taken.iter().unique().count(), machine.transitions.len(), "{}", machine.name);
    lines
}
