//! Other people's SCXML and GraphWalker models.

use fewest_machines::interpreter::{Guesses, Input, Interpreter};
use fewest_machines::read::{Model, files};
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
