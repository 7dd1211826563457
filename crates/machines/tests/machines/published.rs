//! Other people's SCXML and GraphWalker models.

use std::collections::BTreeSet;

use fewest_machines::goal::Goal;
use fewest_machines::interpreter::{Guesses, Input, Interpreter};
use fewest_machines::read::{Model, files};
use fewest_machines::survey::{Options, Reach, Survey};
use fewest_machines::value::Value;
use itertools::Itertools;

use crate::shared;

#[test]
#[ignore = "reads ../shared/data"]
fn every_conformance_chart_reaches_its_stated_states() {
    let charts = files(&shared("scxml/conformance"));
    assert_eq!(charts.len(), 94);
    for (path, _) in charts {
        let machine = Model::read(&path, None).unwrap().machines.remove(0);
        assert_eq!(machine.opaque, [], "{path:?}");
        let script: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let interpreter = Interpreter::new(&machine);
        let mut step = interpreter.start(Value::Undefined, &mut Guesses::default());
        let mut expected = &script["initialConfiguration"];
        let mut events = script["events"].as_array().unwrap().iter();
        loop {
            let states = step.configuration.leaves(&machine).map(|state| &*machine.states[state].name).sorted();
            let stated = expected.as_array().unwrap().iter().map(|state| state.as_str().unwrap()).sorted();
            assert_eq!((states.collect_vec(), &step.fault), (stated.collect_vec(), &None), "{path:?}");
            let Some(event) = events.next() else { break };
            let input = Input::new(event["event"]["name"].as_str().unwrap(), Value::Undefined);
            step = interpreter.step(&step.configuration, &input, &mut Guesses::default());
            expected = &event["nextConfiguration"];
        }
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn every_graph_gets_its_shortest_walk() {
    let targets = std::fs::read_to_string(shared("targets.csv")).unwrap();
    for row in targets.lines().skip(1).map(|line| line.split(',').collect_vec()) {
        let machine = Model::read(&shared(row[0]), None).unwrap().machines.remove(0);
        let generated = Survey::new(&machine, Options::default()).generate();
        let taken = generated.tests[0].moves.iter().flat_map(|own| &own.1.transitions).unique().count();
        let found = (generated.tests.len(), taken.to_string(), generated.tests[0].steps().to_string());
        assert_eq!(found, (1, row[1].to_owned(), row[3].to_owned()), "{}", row[0]);
        assert!(generated.is_shortest && machine.opaque.is_empty(), "{}", row[0]);
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_tests_of_every_chart_meet_all_that_can_be_met() {
    for machine in &Model::read(&shared("scxml"), None).unwrap().machines {
        for goal in [Goal::Transitions, Goal::States] {
            let survey = Survey::new(machine, Options { goal, most_configurations: 5000, ..Options::default() });
            let covered: BTreeSet<_> = survey.generate().tests.iter().flat_map(|test| test.covered()).collect();
            let missing = survey.owed(|reach| *reach != Reach::Never).into_iter().filter(|own| !covered.contains(own));
            assert_eq!(missing.map(|own| machine.name_of(own)).collect_vec(), [""; 0], "{}", machine.name);
        }
    }
}
