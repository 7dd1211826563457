//! The XMI of Papyrus-RT (`.uml`) and of RSA-RTE (`.emx`, with its `.efx` fragments). The two differ in little.

mod classes;
mod elements;
mod machines;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;

use super::design::{Capsule, Change, Design, Port, Protocol};
use crate::cpp::{DATA, Part, Signal};
pub(super) use elements::unescaped;
use elements::{Element, Files};

/// One design for each set of files that refer to one another.
pub(super) fn read<'s>(sources: &[&'s Source]) -> Result<Vec<Design<'s>>, Diagnostic> {
    let documents =
        sources.iter().map(|source| Ok((*source, source.parse_xml()?))).collect::<Result<Vec<_>, Diagnostic>>()?;
    Files::groups(&documents).iter().map(design).collect()
}

fn design<'s>(files: &Files<'_, 's>) -> Result<Design<'s>, Diagnostic> {
    let mut design = Design { sources: files.sources(), is_lenient: true, ..Design::default() };
    for element in files.classifiers() {
        match element.kind() {
            "Collaboration" if element.is_protocol() => design.protocols.push(protocol(element)),
            "Class" | "DataType" | "PrimitiveType" | "Enumeration" => {
                let has_machine = element.is_capsule() || element.state_machine().is_some();
                classes::declare(element, has_machine, &mut design);
                design.parts.extend(element.all("ownedAttribute").filter_map(part));
                design.capsules.extend(has_machine.then(|| capsule(element)).transpose()?);
            }
            _ => {}
        }
    }
    Ok(design)
}

fn protocol<'s>(collaboration: Element<'_, 's>) -> Protocol<'s> {
    let base = collaboration.bases().next().map(|base| base.word());
    let mut protocol = Protocol { name: collaboration.word(), base, incoming: Vec::new(), outgoing: Vec::new() };
    let siblings = collaboration.owner().into_iter().flat_map(|package| package.all("packagedElement"));
    for interface in siblings.filter(|own| own.kind() == "Interface") {
        let direction =
            interface.property("rtMsgKind").unwrap_or(if interface.name().ends_with('~') { "out" } else { "in" });
        let signals =
            interface.all("ownedOperation").map(|operation| signal(operation, operation.is_papyrus())).collect_vec();
        protocol.incoming.extend(signals.iter().filter(|_| direction != "out").cloned());
        protocol.outgoing.extend(signals.into_iter().filter(|_| direction != "in"));
    }
    protocol
}

fn signal(operation: Element, has_names: bool) -> Signal {
    let parameters = operation.all("ownedParameter").filter(|own| own.attribute("direction") != Some("return"));
    let parameter = |own: Element| {
        (if has_names { own.name() } else { DATA.into() }, own.place().snippet(&classes::type_text(own, "")))
    };
    Signal { name: operation.name(), parameters: parameters.map(parameter).collect(), has_names }
}

fn capsule<'s>(class: Element<'_, 's>) -> Result<Capsule<'s>, Diagnostic> {
    let mut capsule = Capsule::new(class.word(), class.flag("isAbstract"));
    let base = class.bases().find(|base| {
        base.is_capsule()
            || base.is_proxy() && class.state_machine().is_none_or(|own| own.one("extendedStateMachine").is_some())
    });
    capsule.base = base.filter(|_| class.is_capsule()).map(|base| base.word());
    capsule.ports = class.all("ownedAttribute").filter(|own| own.kind() == "Port").map(port).collect();
    for connector in class.all("ownedConnector") {
        let own_ends = connector.all("end").filter(|end| end.one("partWithPort").is_none());
        capsule.bindings.extend(own_ends.filter_map(|end| end.one("role")).map(|port| port.name()).collect_array());
    }
    class.state_machine().map(|machine| machines::read(machine, &mut capsule)).transpose()?;
    Ok(capsule)
}

fn part(attribute: Element) -> Option<Part> {
    let capsule = attribute.one("type").filter(|own| own.is_capsule())?.name();
    let most = attribute.one("upperValue").map_or(Some(1), |upper| upper.value()?.parse().ok());
    Some(Part { name: attribute.name(), capsule, most })
}

fn port<'s>(port: Element<'_, 's>) -> Port<'s> {
    let protocol = port.one("type").map(|protocol| protocol.word());
    let change = port.change();
    Port {
        name: port.word(),
        protocol: protocol.filter(|_| change != Change::Exclude),
        change,
        is_conjugated: port.flag("isConjugated") || port.flag("isConjugate"),
        is_behavior: port.flag("isBehavior"),
        notifies: port.flag("isNotification"),
        multiplicity: port.one("upperValue").and_then(|upper| Some(upper.place().snippet(&upper.value()?))),
    }
}
