//! Decision tables through the library.

mod brute_force;
mod dmn;
mod functions;
mod jdm;
mod layouts;
mod published;
mod reading;
mod workbooks;

use fewest_tables::{FindingKind, Format, Goal, Model, Value};

fn sheet(text: &str) -> Model {
    Model::decode("t.csv", text.as_bytes(), Some(Format::Sheet)).unwrap_or_else(|errors| panic!("{errors}"))
}

fn outputs(model: &Model, inputs: &str) -> String {
    model.evaluate(&Value::from_json(inputs).unwrap()).outputs.to_string()
}

fn warns(model: &Model, part: &str) -> bool {
    model.warnings.iter().any(|own| own.message.contains(part))
}

#[track_caller]
fn assert_all_fire(model: &Model) {
    assert_eq!(model.generate(Goal::Rules).covered, model.rule_count());
    for goal in [Goal::Rules, Goal::Boundaries, Goal::Conditions] {
        let written = model.write(&model.generate(goal).tests, fewest_model::SuiteFormat::Json).unwrap();
        let coverage = model.cover(&model.decode_cases("s.json", &written).unwrap().cases, goal);
        assert_eq!((coverage.missing, coverage.invalid), (Vec::new(), Vec::new()));
    }
}

/// The kinds and rules of the faults that `check` finds.
fn faults(model: &Model) -> Vec<(FindingKind, Vec<usize>)> {
    model.check().into_iter().filter(|own| own.is_fault).map(|own| (own.kind, own.rules)).collect()
}
