//! How a chart deals with what is outside it: `<send>` and `<invoke>`.

use fewest_model::Diagnostic;

use super::content::{UNDEFINED, words};
use super::{Element, Reader};
use crate::code::{Binary, Builtin, Code, Effect, Expr, Mode, OpaqueId, Queueing, Statement};
use crate::footprint::Footprints;
use crate::interpreter::builtins::milliseconds;
use crate::machine::{Machine, StateId};
use crate::value::Value;

/// An invoked service, with the code of its `<finalize>`.
pub(super) struct Service {
    state: StateId,
    snippet: OpaqueId,
    finalize: Vec<Statement>,
}

/// Lets each service write what its `<finalize>` may, which is known only once all functions are read.
pub(super) fn add_services(machine: &mut Machine, services: Vec<Service>) {
    let footprints = Footprints::new(machine);
    let footprints: Vec<_> = services.iter().map(|service| footprints.of_block(&service.finalize)).collect();
    for (service, footprint) in services.into_iter().zip(footprints) {
        let changed = footprint.reads.into_iter().filter(|&own| footprint.mutates && own < machine.variables.len());
        let writes = &mut machine.opaque[service.snippet].writes;
        writes.extend(footprint.writes.into_iter().chain(changed));
        machine.states[service.state].services.extend((!writes.is_empty()).then_some(service.snippet));
    }
}

impl<'x> Reader<'x> {
    /// What is invoked belongs to the environment, but what it makes the chart assign is unknown.
    pub(super) fn invocation(&mut self, state: StateId, invoke: Element<'x>) -> Result<Code, Diagnostic> {
        let snippet = self.snippet(invoke, "starts a service, whose events are taken for inputs", false);
        for block in self.children(invoke, "finalize") {
            let mut finalize = self.content(block)?.body;
            // An empty one takes the service's values for those that were passed to it.
            let passed = invoke.attribute("namelist").filter(|_| finalize.is_empty()).unwrap_or_default();
            for name in passed.split_whitespace().filter_map(|place| words(place).next()) {
                finalize.push(Statement::Do(Expr::Variable(self.scripts.declare(name)).assign(UNDEFINED)));
            }
            self.services.push(Service { state, snippet, finalize });
        }
        let body = vec![Statement::Do(Expr::Opaque(snippet))];
        Ok(Code { site: self.site(invoke), text: "<invoke>".to_owned(), body })
    }

    pub(super) fn send(&mut self, element: Element<'x>) -> Result<Expr, Diagnostic> {
        const OWN_TYPE: &str = "scxml";
        let Some(kind) = self.attribute(element, "typeexpr") else {
            let is_for_chart = element.attribute("type").is_none_or(|kind| kind.to_lowercase().contains(OWN_TYPE));
            return self.send_by_type(element, is_for_chart);
        };
        let kind = Expr::Builtin(Builtin::ToLowerCase, Mode::Script, vec![kind]);
        let found = Expr::Builtin(Builtin::IndexOf, Mode::Script, vec![kind, Expr::text(OWN_TYPE)]);
        let is_for_chart = Expr::binary(Binary::GreaterOrEqual, Mode::Script, found, Expr::int(0));
        let (own, other) = (self.send_by_type(element, true)?, self.send_by_type(element, false)?);
        Ok(Expr::Choose(Box::new(is_for_chart), Box::new(own), Box::new(other)))
    }

    fn send_by_type(&mut self, element: Element<'x>, is_for_chart: bool) -> Result<Expr, Diagnostic> {
        let event = self.text_or_expression(element, "event").unwrap_or(Expr::text(""));
        let delay = match element.attribute("delay").filter(|delay| !delay.trim().is_empty()) {
            Some(delay) => {
                let malformed =
                    || self.error(element, format!("`{delay}` is no time")).with_help("write one such as 500ms or 2s");
                Some(milliseconds(delay).ok_or_else(malformed)? as i128).filter(|&delay| delay > 0).map(Expr::int)
            }
            None => self
                .attribute(element, "delayexpr")
                .map(|own| Expr::Builtin(Builtin::Milliseconds, Mode::Script, vec![own])),
        };
        let target = element.attribute("target").map(str::trim).filter(|target| !target.is_empty());
        let is_heard = match &event {
            Expr::Constant(Value::Text(name)) => self.triggers.iter().any(|trigger| trigger.matches(name)),
            _ => true,
        };
        let effect = match (target, &delay) {
            _ if element.has_attribute("targetexpr") => {
                let sent = self.opaque(element, "has a computed target", true);
                // The target may be the chart itself, unless this is an answer.
                let may_return = is_heard && element.attribute("targetexpr").map(str::trim) != Some("_event.origin");
                if let Some(opaque) = self.scripts.machine.opaque.last_mut().filter(|_| may_return && is_for_chart) {
                    opaque.queueing = Queueing::Anything;
                }
                return Ok(sent);
            }
            (None | Some("#_internal"), Some(_)) if is_for_chart => Effect::StartTimer { repeats: false },
            (_, Some(_)) => return Ok(self.opaque(element, "sends an output after a delay", true)),
            (Some("#_internal"), None) => Effect::Raise,
            (None, None) if is_for_chart && is_heard => Effect::Post,
            _ => Effect::Send,
        };
        // A timer that nothing can cancel needs no handle of its own.
        let place = element.attribute("idlocation");
        let handle = element.attribute("id").map(Expr::text).unwrap_or(if place.is_some() {
            UNDEFINED
        } else {
            Expr::Constant(Value::Null)
        });
        let is_timed = delay.is_some();
        let timing = delay.into_iter().flat_map(|delay| [delay, handle.clone()]);
        let sent = Expr::Effect(effect, [event, self.payload(element)].into_iter().chain(timing).collect());
        Ok(match place {
            Some(place) if is_timed => self.assignment(element, place, sent),
            Some(place) => {
                let id = self.opaque(element, "makes an id", false);
                Expr::Sequence(vec![self.assignment(element, place, id), sent])
            }
            None => sent,
        })
    }
}
