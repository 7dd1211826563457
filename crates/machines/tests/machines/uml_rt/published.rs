//! Other people's UML-RT models.

use fewest_machines::machine::Machine;
use itertools::Itertools;

use super::{drive, read, shown, summaries, walks};
use crate::shared;

fn capsule(model: &str, name: &str) -> Machine {
    read(&shared(model)).into_iter().find(|machine| machine.name == name).unwrap()
}

/// The text that a test of semantics has gathered at the end. Its own assertions have held, and it has passed.
fn result(model: &str, events: &[&str]) -> String {
    let machine = capsule(model, "Top");
    let steps = drive(&machine, &[], events);
    assert!(steps.iter().all(|step| step.fault.is_none() && step.guess.is_none()), "{steps:?}");
    let last = &steps[events.len()].configuration;
    assert!(last.has_ended);
    shown(&last.variables[machine.variables.iter().position(|own| &*own.name == "result").unwrap()])
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_tests_of_semantics_give_their_stated_order() {
    let order =
        "-->CompositeState history -->Nested -->Nested2 -->Nested3 Nested3--> Nested2--> Nested--> CompositeState--> ";
    assert_eq!(result("art/deep_history", &["timer.timeout"; 2]), order);
    for model in ["art/choice_and_junction", "emx/choice_and_junction.emx"] {
        assert_eq!(result(model, &["ticker.timeout"; 6]), "choice_first choice_second choice_else ");
    }

    let model = "art/capsule_trigger_guard";
    assert_eq!(summaries(&capsule(model, "Top"), &[], &[]), ["initial->S1 => S1: p.outEvent2(2) p.outEvent1(1)"]);
    let steps = summaries(&capsule(model, "Cap"), &[], &["p.outEvent2 2", "p.outEvent1 1"]);
    assert_eq!(steps[1..], ["t1 => S2", "t2 => Done"]);

    let model = "art/choice_guard_redefinition";
    for (name, first, expected) in [("Base", 0, "_ini, aTrans => A: p.ack"), ("Derived", 1, "_ini, bTrans => B: p.ack")]
    {
        let machine = capsule(model, name);
        assert_eq!(summaries(&machine, &[first], &[]), [expected]);
        let calls = machine.variables.iter().position(|own| own.name.ends_with("Guard")).unwrap();
        assert_eq!(shown(&drive(&machine, &[first], &[])[0].configuration.variables[calls]), "1");
    }
    let steps = summaries(&capsule(model, "Top"), &[1, 1], &["p_base.ack", "p_derived.ack"]);
    assert_eq!(steps, ["initial->State1 => State1", "State1->State2 => State2", "State2->State3 => State3"]);
}

#[test]
#[ignore = "reads ../shared/data"]
fn each_emx_model_walks_as_its_art_twin() {
    for name in ["choice_and_junction", "PiComputer"] {
        let [art, emx] = [format!("art/{name}"), format!("emx/{name}.emx")].map(|model| {
            read(&shared(&model)).iter().map(|machine| (machine.name.clone(), walks(machine))).collect_vec()
        });
        assert_eq!(art.len(), emx.len());
        for ((name, art), (other, emx)) in art.iter().zip(&emx) {
            assert_eq!((name, art.len()), (other, emx.len()));
            // Only the Art model leaves the sum of its adder uninitialised.
            for (art, emx) in art.iter().zip(emx) {
                assert!(
                    art == emx || art.strip_suffix("result(?)").is_some_and(|known| emx.starts_with(known)),
                    "{art}\n{emx}"
                );
            }
        }
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn every_model_loads_with_no_more_opaque_transitions_than_stated() {
    let stated = [
        ("art/MoreOrLess", 3, 3, 26),
        ("art/PiComputer", 3, 0, 11),
        ("art/TrafficLight", 3, 1, 8),
        ("art/TrafficLightWeb", 3, 0, 20),
        ("art/capsule_trigger_guard", 2, 0, 5),
        ("art/choice_and_junction", 1, 0, 9),
        ("art/choice_guard_redefinition", 3, 0, 9),
        ("art/deep_history", 1, 0, 9),
        ("emx/PiComputer.emx", 3, 0, 11),
        ("emx/choice_and_junction.emx", 1, 0, 9),
        ("papyrus-rt/CarDoorLock.uml", 2, 0, 15),
        ("papyrus-rt/ParcelRouter.uml", 5, 1, 25),
        ("papyrus-rt/PingPongReferee.uml", 3, 0, 14),
        ("papyrus-rt/Replication.uml", 4, 2, 43),
    ];
    for (model, capsules, opaque, transitions) in stated {
        let machines = read(&shared(model));
        let count = |of: fn(&Machine) -> usize| machines.iter().map(of).sum::<usize>();
        let found = (machines.len(), count(|own| own.opaque_transitions().len()), count(|own| own.transitions.len()));
        assert_eq!(found, (capsules, opaque, transitions), "{model}");
    }
}
