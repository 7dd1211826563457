//! Makes the machine of each capsule.

use std::rc::Rc;

use fewest_model::{Diagnostic, Diagnostics};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::design::{Capsule, Design, Step};
use super::inheritance::{Index, flattened};
use super::ports::{Signals, drop_faulty_triggers, ports, signals};
use super::skeleton::Skeleton;
use crate::cpp::tokens::tokenize;
use crate::cpp::{Behavior, Lowering, Port, Program, Received, Service};
use crate::machine::{self, Guard, Machine, ROOT, StateKind, TransitionKind};

/// What stands for the start among signals.
const START: (usize, usize) = (usize::MAX, 0);

pub(super) fn machines(design: &Design, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Machine>, Diagnostics> {
    let index = Index::new(design)?;
    let mut capsules = Vec::new();
    for capsule in design.capsules.iter().filter(|capsule| !capsule.is_abstract) {
        let line = index.line(capsule)?;
        if let Some(base) = line.last().and_then(|first| first.base.as_ref()) {
            let message =
                format!("`{}` is left out, since its base `{}` is not in the model", capsule.name.text, base.text);
            warnings.push(base.at.error(message).into_warning().with_help("name a folder that holds both"));
            continue;
        }
        let mut whole = flattened(&line)?;
        if !whole.vertices.is_empty() || !whole.transitions.is_empty() {
            let ports = ports(&whole, &index)?;
            if design.is_lenient {
                drop_faulty_triggers(&mut whole, &ports, warnings);
            }
            capsules.push((ports, whole));
        }
    }
    let program = Program::new(&design.files, &design.classes, &design.parts);
    let (mut lowered, errors): (Vec<_>, Vec<_>) =
        capsules.iter().map(|(ports, capsule)| lower(capsule, ports, &program)).partition_result();
    if !errors.is_empty() {
        return Err(Diagnostics(errors.into_iter().dedup().collect()));
    }
    let written = lowered.iter_mut().map(Lowering::complete).collect_vec();
    let writers = written.iter().flatten().counts();
    let finish = |(lowering, own): (Lowering, &FxHashSet<usize>)| {
        lowering.finish(|global| writers.get(&global).is_some_and(|&count| count > usize::from(own.contains(&global))))
    };
    Ok(lowered.into_iter().zip(&written).map(finish).update(drop_idle_fallback).collect())
}

/// Most capsules only log what is unexpected. Without a transition for that, no test tries such events.
fn drop_idle_fallback(machine: &mut Machine) {
    if machine.transitions.pop_if(|last| last.is_implicit && last.action[0].body.is_empty()).is_some() {
        machine.states[ROOT].outgoing.clear();
    }
}

fn lower<'p>(capsule: &Capsule, ports: &'p [Port], program: &'p Program) -> Step<Lowering<'p>> {
    let mut skeleton = Skeleton::new(capsule)?;
    let mut triggering = Vec::new();
    for transition in &capsule.transitions {
        skeleton.add_transition(transition)?;
        triggering.push(transition.triggers.iter().map(|trigger| signals(ports, trigger)).collect::<Step<Vec<_>>>()?);
    }
    if skeleton.machine.states[ROOT].initial.is_none() {
        return Err(capsule
            .name
            .at
            .error(format!("the state machine of `{}` has no initial transition", capsule.name.text)));
    }
    skeleton.name_transitions(&capsule.transitions);
    let Skeleton { machine, vertices } = skeleton;
    let received = received(&machine, &triggering);
    let clash = || capsule.name.at.error(format!("the model's C++ also declares `{}`", capsule.name.text));
    let mut lowering = Lowering::new(program, ports, machine).ok_or_else(clash)?;
    let heard: FxHashSet<usize> = triggering.iter().flatten().flatten().map(|(port, _)| *port).collect();
    for (at, port) in
        ports.iter().enumerate().filter(|(_, port)| port.service == Service::Messages && port.peer.is_none())
    {
        if heard.contains(&at) || capsule.ports.get(at).is_none_or(|own| own.is_behavior) {
            (0..port.incoming.len()).for_each(|signal| lowering.add_input(at, signal));
        }
    }
    for vertex in capsule.vertices.iter().filter(|vertex| vertex.kind.is_some_and(StateKind::is_state)) {
        let [entry, exit] = [&vertex.entry, &vertex.exit].map(|own| action(&mut lowering, own, &Signals::new()));
        let state = &mut lowering.machine.states[vertices[&*vertex.key].0];
        (state.entry, state.exit) = (entry, exit);
    }
    for (at, transition) in capsule.transitions.iter().enumerate() {
        for (own, (trigger, signals)) in transition.triggers.iter().zip(&triggering[at]).enumerate() {
            let guard = condition(&trigger.guard).map(|guard| lowering.guard(guard, &context(signals)));
            lowering.machine.transitions[at].triggers[own].guard = guard;
        }
        if let Some(guard) = condition(&transition.guard) {
            lowering.machine.transitions[at].guard = Guard::When(lowering.guard(guard, &context(&received[at])));
        }
        lowering.machine.transitions[at].action = action(&mut lowering, &transition.effect, &received[at]);
    }
    if let Some(code) = lowering.fallback() {
        lowering.machine.add_transition(machine::Transition {
            name: "(unexpected)".into(),
            kind: TransitionKind::Internal,
            triggers: vec![machine::Trigger { event: "*".into(), guard: None }],
            is_implicit: true,
            site: code.site.clone(),
            action: vec![code],
            ..Default::default()
        });
    }
    Ok(lowering)
}

fn context(signals: &Signals) -> Received {
    Received {
        signals: signals.iter().copied().filter(|&own| own != START).collect(),
        may_start: signals.contains(&START),
    }
}

fn action(lowering: &mut Lowering, behavior: &Option<Rc<Behavior>>, signals: &Signals) -> Vec<crate::code::Code> {
    behavior.iter().map(|behavior| lowering.action(behavior, &context(signals))).collect()
}

/// The guard, unless it is empty or `else`.
fn condition(guard: &Option<Rc<Behavior>>) -> Option<&Behavior> {
    guard.as_deref().filter(|guard| !tokenize(&guard.code.text).iter().all(|token| token.is("else") || token.is(";")))
}

/// For each transition, the signals that can have started a chain through it.
fn received(machine: &Machine, triggering: &[Vec<Signals>]) -> Vec<Signals> {
    let mut received = triggering.iter().map(|own| own.iter().flatten().copied().collect::<Signals>()).collect_vec();
    machine.states[ROOT].initial.into_iter().for_each(|initial| _ = received[initial].insert(START));
    let mut waiting = (0..received.len()).collect_vec();
    while let Some(at) = waiting.pop() {
        let Some(target) = machine.transitions[at].targets.first().map(|&target| &machine.states[target]) else {
            continue;
        };
        let next = match target.kind.is_state() {
            true => target.initial.as_slice(),
            false if target.outgoing.is_empty() && target.parent != ROOT => {
                machine.states[target.parent].initial.as_slice()
            }
            false => &target.outgoing,
        };
        let arriving = received[at].clone();
        for &next in next {
            if !arriving.is_subset(&received[next]) {
                received[next].extend(&arriving);
                waiting.push(next);
            }
        }
    }
    received
}
