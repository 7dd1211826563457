//! The states and transitions of a capsule as a machine, with their names but without their code.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::design::{Capsule, Step, Transition, Trigger, Vertex, Word};
use crate::machine::{self, Guard, Machine, ROOT, Semantics, State, StateId, StateKind, TransitionKind};
use crate::read::Names;

pub(super) struct Skeleton<'c, 's> {
    pub machine: Machine,
    /// By key. An initial pseudostate has the state that holds it.
    pub vertices: FxHashMap<&'c str, (StateId, Option<&'c Vertex<'s>>)>,
}

fn qualified(machine: &Machine, parent: StateId, name: &str) -> String {
    if parent == ROOT { name.into() } else { format!("{}.{name}", machine.states[parent].name) }
}

impl<'c, 's> Skeleton<'c, 's> {
    /// Adds the states. An entry or exit point that no chain passes through only stands for its state.
    pub fn new(capsule: &'c Capsule<'s>) -> Step<Self> {
        let mut machine = Machine::new(&capsule.name.text, Semantics::UmlRt);
        machine.states[ROOT].site = capsule.name.at.site();
        let keys = |end: fn(&'c Transition<'s>) -> Option<&'c Word<'s>>| -> FxHashSet<&str> {
            capsule.transitions.iter().filter_map(end).map(|end| &*end.text).collect()
        };
        let leading_on = keys(|own| own.source.as_ref().filter(|_| own.triggers.is_empty()));
        let reached = keys(|own| own.target.as_ref());
        let (mut vertices, mut names) = (FxHashMap::from_iter([("", (ROOT, None))]), Names::default());
        for vertex in &capsule.vertices {
            let parent = vertices.get(&*vertex.parent).map(|(parent, _)| *parent);
            let parent =
                parent.ok_or_else(|| vertex.name.at.error("the state that holds this is not in the state machine"))?;
            let kind = vertex.kind.filter(|kind| match kind {
                StateKind::EntryPoint => leading_on.contains(&*vertex.key),
                StateKind::ExitPoint => leading_on.contains(&*vertex.key) || reached.contains(&*vertex.key),
                _ => true,
            });
            let id = kind.map_or(parent, |kind| {
                let name = names.unique(&qualified(&machine, parent, &vertex.name.text));
                machine.states[parent].resumes |= parent != ROOT && kind.is_state();
                machine.add_state(State { name, kind, parent, site: vertex.name.at.site(), ..State::default() })
            });
            vertices.insert(&vertex.key, (id, Some(vertex)));
        }
        Ok(Skeleton { machine, vertices })
    }

    fn vertex(&self, end: &Word) -> Step<(StateId, &'c Vertex<'s>)> {
        if let Some(&(id, Some(vertex))) = self.vertices.get(&*end.text) {
            return Ok((id, vertex));
        }
        let known = self.vertices.keys().copied().filter(|key| !key.is_empty()).sorted();
        Err(end.at.error(format!("there is no state or pseudostate `{}`", end.text)).with_nearest(&end.text, known))
    }

    pub fn add_transition(&mut self, transition: &Transition) -> Step {
        let error = |message: &str| transition.name.at.error(message);
        let mut kind = transition.kind.unwrap_or_default();
        let (mut source, from) =
            self.vertex(transition.source.as_ref().ok_or_else(|| error("this transition has no source"))?)?;
        let mut targets = Vec::new();
        if kind != TransitionKind::Internal {
            let (target, to) =
                self.vertex(transition.target.as_ref().ok_or_else(|| error("this transition has no target"))?)?;
            to.kind.ok_or_else(|| error("no transition can lead to an initial pseudostate"))?;
            targets.push(target);
        }
        match (from.kind, transition.triggers.is_empty()) {
            (None, _) if self.machine.states[source].initial.is_some() => {
                return Err(error("there already is an initial transition here"));
            }
            (None, true) => kind = TransitionKind::Initial,
            // It is triggered wherever the state is active, and leaves that state only by an exit point.
            (Some(point @ (StateKind::EntryPoint | StateKind::ExitPoint)), false) => {
                source = self.vertices[&*from.parent].0;
                kind = if point == StateKind::EntryPoint { TransitionKind::Local } else { TransitionKind::External };
            }
            (Some(kind), _) if kind.is_state() => {}
            (Some(_), true) => kind = TransitionKind::External,
            (_, false) => return Err(error("a transition from a pseudostate cannot have a trigger")),
        }
        let trigger = |Trigger { port, signal, .. }: &Trigger| {
            let parts = [&*port.text, &*signal.text].into_iter().filter(|part| !matches!(*part, "" | "*"));
            machine::Trigger { event: parts.format(".").to_string().into(), guard: None }
        };
        let triggers = transition.triggers.iter().map(trigger).collect();
        let is_branch = kind == TransitionKind::External && !self.machine.states[source].kind.is_state();
        let guard = if is_branch { Guard::Else } else { Guard::Always };
        let site = transition.name.at.site();
        self.machine.add_transition(machine::Transition {
            kind,
            source,
            targets,
            triggers,
            guard,
            site,
            ..Default::default()
        });
        Ok(())
    }

    /// A transition goes by its name within its state, or else by its ends; and by more where that is not unique.
    pub fn name_transitions(&mut self, declared: &[Transition]) {
        let machine = &self.machine;
        let name = |(declared, own): (&Transition, &machine::Transition)| {
            let source = match own.kind {
                TransitionKind::Initial => qualified(machine, own.source, "initial"),
                _ => machine.states[own.source].name.clone(),
            };
            let ends =
                own.targets.iter().fold(source, |source, &target| format!("{source}->{}", machine.states[target].name));
            let triggers = own.triggers.iter().map(|trigger| &trigger.event).join(", ");
            let whole = if triggers.is_empty() { ends.clone() } else { format!("{ends} on {triggers}") };
            let is_internal = own.kind == TransitionKind::Internal;
            let parent =
                self.vertices.get(&*declared.parent).filter(|_| !is_internal).map_or(own.source, |parent| parent.0);
            match &*declared.name.text {
                "" => [if is_internal { whole.clone() } else { ends }, whole],
                name => [qualified(machine, parent, name), format!("{name}: {ends}")],
            }
        };
        let candidates = declared.iter().zip(&machine.transitions).map(name).collect_vec();
        let (counts, mut names) = (candidates.iter().map(|[short, _]| short).counts(), Names::default());
        for (at, [short, long]) in candidates.iter().enumerate() {
            let transition = &mut self.machine.transitions[at];
            transition.name = names.unique(if counts[short] == 1 { short } else { long });
            if self.machine.states[transition.source].outgoing.len() == 1 {
                transition.guard = Guard::Always;
            }
        }
    }
}
