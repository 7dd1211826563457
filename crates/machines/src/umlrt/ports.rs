//! What each port of a capsule sends and receives, and which of that a trigger means.

use std::collections::BTreeSet;

use fewest_model::Diagnostic;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::design::{Capsule, Step, Trigger};
use super::inheritance::Index;
use crate::cpp::{Port, Service, Signal};
use crate::machine::StateKind;

/// The signals that the run-time sends when a port is connected or disconnected.
const NOTIFICATIONS: [&str; 2] = ["rtBound", "rtUnbound"];

/// Ports, each with one of its incoming signals, by position.
pub(super) type Signals = BTreeSet<(usize, usize)>;

/// The capsule's ports in their order, and then the one of the trigger operations.
pub(super) fn ports<'s>(capsule: &Capsule<'s>, index: &Index<'_, 's>) -> Step<Vec<Port>> {
    let bare = |name: &str| Signal { name: name.into(), parameters: Vec::new(), has_names: false };
    let position = |name: &String| capsule.ports.iter().position(|port| port.name.text == *name && port.is_behavior);
    let bindings = capsule.bindings.iter().filter_map(|[one, other]| position(one).zip(position(other)));
    let peers: FxHashMap<_, _> = bindings.flat_map(|(one, other)| [(one, other), (other, one)]).collect();
    let mut ports = Vec::new();
    for (at, port) in capsule.ports.iter().enumerate() {
        let built_in = port.protocol.as_ref().filter(|own| !index.has_protocol(&own.text)).map(|own| &*own.text);
        let (service, [mut incoming, mut outgoing]) = match (built_in, &port.protocol) {
            (Some("Timing"), _) => (Service::Timing, [vec![bare("timeout")], Vec::new()]),
            (Some("Log"), _) => (Service::Log, Default::default()),
            (Some("Frame"), _) => (Service::Frame, Default::default()),
            (Some("External"), _) => (Service::Messages, [vec![bare("event")], Vec::new()]),
            (Some("Exception"), _) | (_, None) => (Service::Messages, Default::default()),
            (_, Some(protocol)) => (Service::Messages, index.signals(protocol)?),
        };
        if port.is_conjugated && built_in.is_none() {
            std::mem::swap(&mut incoming, &mut outgoing);
        }
        let triggers = capsule.transitions.iter().flat_map(|transition| &transition.triggers);
        let heard = triggers.filter(|trigger| trigger.port.text == port.name.text).map(|trigger| &*trigger.signal.text);
        let is_possible = |name: &&str| NOTIFICATIONS.contains(name) || built_in == Some("Exception") && *name != "*";
        let notifications = NOTIFICATIONS.into_iter().filter(|_| port.notifies);
        incoming.extend(notifications.chain(heard.filter(is_possible)).unique().map(bare));
        let (name, multiplicity) = (port.name.text.clone(), port.multiplicity.clone());
        ports.push(Port { name, service, incoming, outgoing, multiplicity, peer: peers.get(&at).copied() });
    }
    let (name, incoming) = (String::new(), capsule.operations.clone());
    ports.push(Port {
        name,
        service: Service::Messages,
        incoming,
        outgoing: Vec::new(),
        multiplicity: None,
        peer: None,
    });
    Ok(ports)
}

pub(super) fn signals(ports: &[Port], Trigger { port: name, signal, .. }: &Trigger) -> Step<Signals> {
    let Some((at, port)) = ports.iter().find_position(|port| port.name == name.text) else {
        let known = ports.iter().map(|port| &*port.name).filter(|name| !name.is_empty());
        return Err(name.at.error(format!("there is no port `{}`", name.text)).with_nearest(&name.text, known));
    };
    let meant = port.incoming.iter().positions(|own| signal.text == "*" || own.name == signal.text);
    let signals: Signals = meant.map(|own| (at, own)).collect();
    if !signals.is_empty() || signal.text == "*" {
        return Ok(signals);
    }
    let error = signal.at.error(match &*port.name {
        "" if port.incoming.is_empty() => format!("the trigger `{}` has no port", signal.text),
        "" => format!("there is no trigger operation `{}`", signal.text),
        port => format!("the port `{port}` does not receive `{}`", signal.text),
    });
    Err(match port.outgoing.iter().any(|own| own.name == signal.text) {
        true => error.with_help("the port sends that event; a conjugated port swaps the two directions"),
        false => error.with_nearest(&signal.text, port.incoming.iter().map(|own| &*own.name)),
    })
}

/// Drops each trigger that can never fire, or that stands where no trigger is looked at.
pub(super) fn drop_faulty_triggers(capsule: &mut Capsule, ports: &[Port], warnings: &mut Vec<Diagnostic>) {
    let vertices: FxHashMap<_, _> = capsule.vertices.iter().map(|vertex| (&vertex.key, vertex)).collect();
    for transition in capsule.transitions.iter_mut().filter(|transition| !transition.triggers.is_empty()) {
        let Some((source, from)) =
            transition.source.as_mut().and_then(|own| vertices.get(&own.text).map(|from| (own, from)))
        else {
            continue;
        };
        let is_point = matches!(from.kind, Some(StateKind::EntryPoint | StateKind::ExitPoint));
        transition.triggers.retain(|trigger| {
            let fault = match is_point || from.kind.is_some_and(StateKind::is_state) {
                true => signals(ports, trigger).err(),
                false => Some(trigger.signal.at.error("a transition from a pseudostate cannot have a trigger")),
            };
            let Some(mut fault) = fault else { return true };
            fault.message.push_str(", so the trigger is ignored");
            let warning = fault.into_warning();
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
            false
        });
        // Or it would turn into the link that leads on from the point.
        if is_point && transition.triggers.is_empty() {
            source.text.clone_from(&from.parent);
        }
    }
}
