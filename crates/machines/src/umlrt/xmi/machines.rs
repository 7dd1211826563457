//! The state machines of XMI.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::elements::Element;
use crate::cpp::Behavior;
use crate::machine::{StateKind, TransitionKind};
use crate::umlrt::design::{Capsule, Change, MOST_NESTING, Step, Transition, Trigger, Vertex, Word, behavior};

struct Reader<'c, 's> {
    capsule: &'c mut Capsule<'s>,
    /// References could make a state hold itself.
    seen: FxHashSet<String>,
}

pub(super) fn read<'s>(machine: Element<'_, 's>, capsule: &mut Capsule<'s>) -> Step {
    Reader { capsule, seen: FxHashSet::default() }.contents(machine, "", 0)
}

/// What the reference leads to, which has to be in the model's files.
fn present<'f, 's>(element: Element<'f, 's>, what: &str) -> Step<Element<'f, 's>> {
    if !element.is_proxy() {
        return Ok(element);
    }
    let error = element.place().error(format!("the {what} with the id `{}` is not in the model", element.id()));
    Err(error.with_help("if another file holds it, name the folder that holds all of the model"))
}

impl<'s> Reader<'_, 's> {
    /// What a state machine or a state holds.
    fn contents(&mut self, holder: Element<'_, 's>, key: &str, depth: usize) -> Step {
        if depth > MOST_NESTING {
            return Err(holder.place().error(format!("states are nested deeper than the limit of {MOST_NESTING}")));
        }
        let regions = holder.all("region").map(|own| present(own, "region")).collect::<Step<Vec<_>>>()?;
        if let Some(second) = regions.iter().filter(|region| region.one("subvertex").is_some()).nth(1) {
            return Err(second
                .place()
                .error(format!("`{}` has parallel regions, which UML-RT does not have", holder.name())));
        }
        for vertex in holder.all("connectionPoint").chain(regions.iter().flat_map(|region| region.all("subvertex"))) {
            self.vertex(present(vertex, "state")?, key, depth)?;
        }
        regions.iter().flat_map(|region| region.all("transition")).try_for_each(|own| self.transition(own, key))
    }

    fn vertex(&mut self, element: Element<'_, 's>, parent: &str, depth: usize) -> Step {
        let written = if element.kind() == "State" || element.kind() == "FinalState" {
            element.kind()
        } else {
            element.attribute("kind").unwrap_or("initial")
        };
        let kind = match written {
            "initial" => None,
            "State" => Some(StateKind::Plain),
            "FinalState" | "terminate" => Some(StateKind::Final),
            "choice" => Some(StateKind::Choice),
            "junction" => Some(StateKind::Junction),
            "entryPoint" if !parent.is_empty() => Some(StateKind::EntryPoint),
            "exitPoint" if !parent.is_empty() => Some(StateKind::ExitPoint),
            "deepHistory" => Some(StateKind::DeepHistory),
            "shallowHistory" => Some(StateKind::ShallowHistory),
            _ => return Err(element.place().error(format!("UML-RT has no pseudostate of the kind `{written}` here"))),
        };
        if element.id().is_empty() || !self.seen.insert(element.id().into()) {
            return Err(element.place().error("this state or pseudostate has no id of its own"));
        } else if element.one("submachine").is_some() {
            return Err(element
                .place()
                .error(format!("`{}` has a submachine, which UML-RT does not have", element.name())));
        }
        let mut name = element.word();
        match kind {
            Some(StateKind::DeepHistory) => name.text = "history*".into(),
            Some(StateKind::ShallowHistory) => name.text = "history".into(),
            _ if name.text.is_empty() => name.text = written.into(),
            _ => {}
        }
        let (key, [entry, exit]) = (element.key(), ["entry", "exit"].map(|own| self.action(element.one(own))));
        self.capsule.vertices.push(Vertex {
            entry,
            exit,
            ..Vertex::new(key.clone(), parent, name, element.change(), kind)
        });
        self.contents(element, &key, depth + 1)
    }

    fn action(&self, action: Option<Element>) -> Option<Rc<Behavior>> {
        Some(behavior(action?.body()?, self.capsule))
    }

    fn guard(&self, constraint: Element) -> Option<Rc<Behavior>> {
        let specification = constraint.one("specification")?;
        let code = specification.body().or_else(|| Some(specification.place().snippet(&specification.value()?)))?;
        Some(behavior(code, self.capsule))
    }

    fn transition(&mut self, element: Element<'_, 's>, parent: &str) -> Step {
        let mut transition = Transition::new(element.key(), parent, element.word(), element.change());
        let [source, target] =
            ["source", "target"].map(|end| element.one(end).map(|own| present(own, end)).transpose());
        let (source, target) = (source?, target?);
        // The tools give every initial transition this name, and Art gives it none.
        if transition.name.text == "Initial" {
            transition.name.text.clear();
        }
        [transition.source, transition.target] =
            [source, target].map(|end| Some(Word { text: end?.key(), at: element.place() }));
        transition.kind = match element.attribute("kind") {
            Some("internal") => Some(TransitionKind::Internal),
            Some("local") => Some(TransitionKind::Local),
            _ => (transition.change == Change::Add).then_some(TransitionKind::External),
        };
        transition.guard =
            element.one("guard").map(|own| present(own, "guard")).transpose()?.and_then(|own| self.guard(own));
        transition.effect = self.action(element.one("effect"));
        for trigger in element.all("trigger") {
            let constrains = |rule: &Element| rule.all("constrainedElement").any(|own| own.id() == trigger.id());
            let guard = element.all("ownedRule").find(constrains).and_then(|rule| self.guard(rule));
            let event = trigger.one("event").ok_or_else(|| trigger.place().error("this trigger has no event"))?;
            let operation = event.one("operation");
            let text = if event.kind() == "AnyReceiveEvent" { "*".into() } else { operation.unwrap_or(event).name() };
            let mut ports =
                trigger.all("port").map(|port| Ok(present(port, "port")?.name())).collect::<Step<Vec<_>>>()?;
            if ports.is_empty() {
                let operation = operation.filter(|own| own.owner().is_some_and(|owner| owner.kind() == "Class"));
                let is_new = !self.capsule.operations.iter().any(|own| own.name == text);
                self.capsule.operations.extend(operation.filter(|_| is_new).map(|own| super::signal(own, true)));
                ports.push(String::new());
            }
            let word = |text| Word { text, at: trigger.place() };
            let triggers = ports.into_iter().map(|port| Trigger {
                port: word(port),
                signal: word(text.clone()),
                guard: guard.clone(),
            });
            transition.triggers.extend(triggers.collect_vec());
        }
        self.capsule.transitions.push(transition);
        Ok(())
    }
}
