//! Folds into each capsule and protocol what it inherits.

use std::rc::Rc;

use fewest_model::Diagnostic;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::design::{Capsule, Change, Design, MOST_NESTING, Port, Protocol, Transition, Vertex, Word};
use crate::cpp::{Behavior, Signal};

/// The capsules and protocols of a design, by name.
pub(super) struct Index<'d, 's> {
    capsules: FxHashMap<&'d str, &'d Capsule<'s>>,
    protocols: IndexMap<&'d str, &'d Protocol<'s>>,
}

impl<'d, 's> Index<'d, 's> {
    pub fn new(design: &'d Design<'s>) -> Result<Self, Diagnostic> {
        let mut seen = FxHashMap::default();
        for name in design.names() {
            if let Some(first) = seen.insert(&name.text, name) {
                let error = name.at.error(format!("`{}` is declared twice", name.text));
                return Err(error.with_help(format!("it is also declared at {}", first.at.site())));
            }
        }
        Ok(Index {
            capsules: design.capsules.iter().map(|capsule| (&*capsule.name.text, capsule)).collect(),
            protocols: design.protocols.iter().map(|protocol| (&*protocol.name.text, protocol)).collect(),
        })
    }

    pub fn has_protocol(&self, name: &str) -> bool {
        self.protocols.contains_key(name)
    }

    /// The incoming and the outgoing signals of a protocol.
    pub fn signals(&self, name: &Word<'s>) -> Result<[Vec<Signal>; 2], Diagnostic> {
        let (mut line, mut next) = (Vec::new(), Some(name));
        while let Some(name) = next {
            let protocol = self.protocols.get(&*name.text).ok_or_else(|| {
                let error = name.at.error(format!("there is no protocol `{}`", name.text));
                let known = self.protocols.keys().copied().chain(["Timing", "Log", "Frame"]);
                match fewest_model::nearest(&name.text, known.clone()) {
                    Some(_) => error.with_nearest(&name.text, known),
                    None => error.with_help("if another file declares it, name the folder that holds all of the model"),
                }
            })?;
            line.push(protocol);
            next = protocol.base.as_ref();
            limit(line.len(), &protocol.name)?;
        }
        let merged = |signals: fn(&'d Protocol<'s>) -> &'d [Signal]| {
            let all = line.iter().rev().flat_map(|protocol| signals(protocol));
            all.map(|signal| (&signal.name, signal.clone())).collect::<IndexMap<_, _>>().into_values().collect()
        };
        Ok([merged(|protocol| &protocol.incoming), merged(|protocol| &protocol.outgoing)])
    }

    /// A capsule and its ancestors, the nearest first. The last one has a base only if the design lacks that.
    pub fn line(&self, capsule: &'d Capsule<'s>) -> Result<Vec<&'d Capsule<'s>>, Diagnostic> {
        let base = |capsule: &&Capsule| self.capsules.get(&*capsule.base.as_ref()?.text).copied();
        let line: Vec<_> = std::iter::successors(Some(capsule), base).take(MOST_NESTING + 1).collect();
        limit(line.len(), &capsule.name).map(|()| line)
    }
}

fn limit(length: usize, name: &Word) -> Result<(), Diagnostic> {
    let message = || format!("`{}` inherits in a circle, or through more than {MOST_NESTING} levels", name.text);
    if length > MOST_NESTING { Err(name.at.error(message())) } else { Ok(()) }
}

/// What can be redefined.
trait Element: Clone {
    const WHAT: &str;

    /// Its key, which is empty if nothing can refer to it; its name; and what it changes.
    fn identity(&self) -> (&str, &Word<'_>, Change);

    fn redefine(&mut self, new: &Self);
}

/// The last one of a line, with all that it inherits. What is excluded is gone, and so is what depends on it.
pub(super) fn flattened<'s>(line: &[&Capsule<'s>]) -> Result<Capsule<'s>, Diagnostic> {
    let levels = || line.iter().rev().copied();
    let mut whole = line[0].clone();
    let (ports, no_ports) = merged(levels().map(|level| &level.ports[..]))?;
    let (vertices, mut no_vertices) = merged(levels().map(|level| &level.vertices[..]))?;
    (whole.ports, whole.vertices) = (ports, vertices);
    whole.vertices.retain(|vertex| {
        let is_orphan = no_vertices.contains(&vertex.parent);
        no_vertices.extend(is_orphan.then(|| vertex.key.clone()));
        !is_orphan
    });
    whole.transitions = merged(levels().map(|level| &level.transitions[..]))?.0;
    whole.transitions.retain_mut(|transition| {
        let had_triggers = !transition.triggers.is_empty();
        transition.triggers.retain(|trigger| !no_ports.contains(&trigger.port.text));
        let mut ends = transition.source.iter().chain(&transition.target);
        !ends.any(|end| no_vertices.contains(&end.text)) && had_triggers != transition.triggers.is_empty()
    });
    whole.bindings = levels().flat_map(|level| level.bindings.clone()).collect();
    Ok(whole)
}

/// The elements of all levels, the base's first, and the keys of those that are excluded.
fn merged<'e, T: Element + 'e>(
    levels: impl Iterator<Item = &'e [T]>,
) -> Result<(Vec<T>, FxHashSet<String>), Diagnostic> {
    let (mut all, mut positions) = (Vec::<Option<T>>::new(), FxHashMap::<&str, usize>::default());
    let mut excluded = FxHashSet::default();
    for element in levels.flatten() {
        let (key, name, change) = element.identity();
        let known = positions.get(key).copied().filter(|&at| all[at].is_some());
        match (change, known) {
            (Change::Imply, Some(_)) => {}
            // Transitions may share a name, though only the last of them can be redefined.
            (Change::Add, Some(_)) if T::WHAT != Transition::WHAT => {
                let error = name.at.error(format!("there already is a {} `{}`", T::WHAT, name.text));
                return Err(error.with_help("give it another name, or write `redefine` before it if it is inherited"));
            }
            (Change::Add | Change::Imply, _) => {
                excluded.remove(key);
                positions.insert(key, all.len());
                all.push(Some(element.clone()));
            }
            (Change::Redefine, Some(at)) => all[at].iter_mut().for_each(|old| old.redefine(element)),
            (Change::Exclude, Some(at)) => {
                all[at] = None;
                excluded.insert(key.to_owned());
            }
            (_, None) if positions.contains_key(key) => {}
            (_, None) => {
                let error = name.at.error(format!("no {} `{}` is inherited here", T::WHAT, name.text));
                return Err(error.with_nearest(
                    &name.text,
                    all.iter().flatten().map(|own| &*own.identity().1.text).filter(|own| !own.is_empty()),
                ));
            }
        }
    }
    Ok((all.into_iter().flatten().collect(), excluded))
}

/// Puts new code in the place of the old, which `CALLSUPER` can still run.
fn replace(old: &mut Option<Rc<Behavior>>, new: &Option<Rc<Behavior>>) {
    if let Some(new) = new {
        *old = Some(Rc::new(Behavior { code: new.code.clone(), class: new.class.clone(), inherited: old.take() }));
    }
}

impl Element for Port<'_> {
    const WHAT: &'static str = "port";

    fn identity(&self) -> (&str, &Word<'_>, Change) {
        (&self.name.text, &self.name, self.change)
    }

    fn redefine(&mut self, new: &Self) {
        self.protocol = new.protocol.clone().or(self.protocol.take());
        self.multiplicity = new.multiplicity.clone().or(self.multiplicity.take());
        self.notifies = new.notifies;
    }
}

impl Element for Vertex<'_> {
    const WHAT: &'static str = "state or pseudostate";

    fn identity(&self) -> (&str, &Word<'_>, Change) {
        (&self.key, &self.name, self.change)
    }

    fn redefine(&mut self, new: &Self) {
        replace(&mut self.entry, &new.entry);
        replace(&mut self.exit, &new.exit);
    }
}

impl Element for Transition<'_> {
    const WHAT: &'static str = "transition";

    fn identity(&self) -> (&str, &Word<'_>, Change) {
        (&self.key, &self.name, self.change)
    }

    fn redefine(&mut self, new: &Self) {
        self.name.at = new.name.at.clone();
        self.kind = new.kind.or(self.kind);
        self.source = new.source.clone().or(self.source.take());
        self.target = new.target.clone().or(self.target.take());
        if !new.triggers.is_empty() {
            self.triggers = new.triggers.clone();
        }
        replace(&mut self.guard, &new.guard);
        replace(&mut self.effect, &new.effect);
    }
}
