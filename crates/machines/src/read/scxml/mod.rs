//! W3C SCXML: its states and transitions.

mod content;
mod events;
mod fields;
mod outside;

use std::path::Path;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use roxmltree::Node;
use rustc_hash::FxHashSet;

use super::Names;
use crate::code::{Code, Expr, Statement};
use crate::javascript::{Dialect, Scripts};
use crate::machine::{
    Guard, Machine, ROOT, Semantics, Site, State, StateId, StateKind, Transition, TransitionKind, Trigger,
};
use crate::value::Value;

type Element<'x> = Node<'x, 'x>;

struct Reader<'x> {
    source: &'x Source,
    folder: Option<&'x Path>,
    scripts: Scripts,
    /// The element of each state.
    elements: Vec<Element<'x>>,
    /// The namespace of the chart's own elements, which files as users write them may leave out.
    namespace: Option<&'x str>,
    /// The events that any transition waits for.
    triggers: Vec<Trigger>,
    /// The words that may be declared variables.
    declared: FxHashSet<String>,
    names: Names,
    /// The first local that no enclosing `foreach` uses.
    free_local: usize,
    services: Vec<outside::Service>,
}

pub(super) fn read(source: &Source, folder: Option<&Path>) -> Result<Machine, Diagnostic> {
    let document = source.parse_xml()?;
    let root = document.root_element();
    if root.tag_name().name() != "scxml" {
        return Err(source.error(root.range(), "an SCXML chart starts with `<scxml>`"));
    }
    let dialect = match &*root.attribute("datamodel").unwrap_or_default().to_lowercase() {
        "" | "null" | "ecmascript" | "javascript" | "js" => Dialect::JavaScript,
        "jexl" => Dialect::Jexl,
        _ => Dialect::Other,
    };
    let name = root.attribute("name").map_or_else(|| super::stem(source), str::to_owned);
    let mut reader = Reader {
        source,
        folder,
        scripts: Scripts::new(Machine::new(name, Semantics::Scxml), dialect),
        elements: vec![root],
        namespace: root.tag_name().namespace(),
        triggers: Vec::new(),
        declared: FxHashSet::default(),
        names: Names::default(),
        free_local: 0,
        services: Vec::new(),
    };
    reader.scripts.machine.states[ROOT].site = reader.site(root);
    reader.add_states(ROOT)?;
    if reader.elements.len() == 1 {
        return Err(reader.error(root, "the chart has no states"));
    }
    reader.survey()?;
    (0..reader.elements.len()).try_for_each(|state| reader.fill(state))?;
    let scripts: Vec<_> = reader.children(root, "script").map(|script| reader.code(script, &[script])).try_collect()?;
    reader.scripts.machine.setup.extend(scripts);
    let mut machine = reader.scripts.finish();
    outside::add_services(&mut machine, reader.services);
    events::list_inputs(&mut machine);
    Ok(machine)
}

fn triggers(transition: Element) -> Vec<Trigger> {
    let trigger = |written: &str| {
        let event = written.strip_suffix(".*").unwrap_or(written).trim_end_matches('.');
        Trigger { event: if event.is_empty() { "*" } else { event }.into(), guard: None }
    };
    transition.attribute("event").unwrap_or_default().split_whitespace().map(trigger).collect()
}

impl<'x> Reader<'x> {
    fn site(&self, element: Element) -> Site {
        Site::at(self.source, element.range().start)
    }

    fn error(&self, element: Element, message: impl Into<String>) -> Diagnostic {
        self.source.error(element.range(), message)
    }

    /// The child elements that are SCXML's own.
    fn own_children(&self, parent: Element<'x>) -> impl Iterator<Item = Element<'x>> + use<'x> {
        let namespace = self.namespace;
        parent.children().filter(move |child| child.is_element() && child.tag_name().namespace() == namespace)
    }

    fn children(&self, parent: Element<'x>, name: &'static str) -> impl Iterator<Item = Element<'x>> + use<'x> {
        self.own_children(parent).filter(move |child| child.tag_name().name() == name)
    }

    fn add_states(&mut self, parent: StateId) -> Result<(), Diagnostic> {
        const OTHERS: [&str; 8] =
            ["transition", "onentry", "onexit", "initial", "datamodel", "script", "invoke", "donedata"];
        let outer = self.elements[parent];
        let is_include = |child: &Element| child.has_tag_name(("http://www.w3.org/2001/XInclude", "include"));
        if let Some(include) = outer.children().find(is_include).or(outer.has_attribute("src").then_some(outer)) {
            return Err(self.error(include, "states cannot be included from another file").with_help("copy them in"));
        }
        for element in self.own_children(outer) {
            let kind = match element.tag_name().name() {
                "state" => StateKind::Plain,
                "parallel" => StateKind::Parallel,
                "final" => StateKind::Final,
                "history" if element.attribute("type") == Some("deep") => StateKind::DeepHistory,
                "history" => StateKind::ShallowHistory,
                other if OTHERS.contains(&other) => continue,
                other => {
                    let known = ["state", "parallel", "final", "history"].into_iter().chain(OTHERS);
                    return Err(self
                        .error(element, format!("`<{other}>` cannot stand here"))
                        .with_nearest(other, known));
                }
            };
            let site = self.site(element);
            let made_up = || format!("{}@{}", element.tag_name().name(), self.elements.len());
            let name = element.attribute("id").map_or_else(made_up, |id| id.trim().to_owned());
            if self.scripts.states.insert(name.clone(), self.elements.len()).is_some() {
                return Err(self.error(element, format!("two states have the id `{name}`")));
            }
            if !matches!(self.scripts.machine.states[parent].kind, StateKind::Plain | StateKind::Parallel) {
                return Err(self.error(element, format!("`<{}>` cannot hold states", outer.tag_name().name())));
            }
            self.elements.push(element);
            let state = self.scripts.machine.add_state(State { name, kind, parent, site, ..State::default() });
            self.add_states(state)?;
        }
        Ok(())
    }

    /// Notes what code may refer to before it is written: events that are waited for, variables and functions.
    fn survey(&mut self) -> Result<(), Diagnostic> {
        let is_in_chart = |own: &Element| own.ancestors().all(|outer| outer.tag_name().name() != "content");
        for element in self.elements[ROOT].descendants().filter(Node::is_element).filter(is_in_chart) {
            let names = match element.tag_name().name() {
                "transition" => {
                    self.triggers.extend(triggers(element));
                    continue;
                }
                "script" => {
                    let text = self.text(element)?;
                    self.scripts.announce(&text);
                    text
                }
                _ => ["id", "item", "index", "name"].iter().filter_map(|&name| element.attribute(name)).join(" "),
            };
            if matches!(element.tag_name().name(), "script" | "data" | "foreach" | "var") {
                self.declared.extend(content::words(&names).map(str::to_owned));
            }
        }
        Ok(())
    }

    fn targets(&self, element: Element, attribute: &str) -> Result<Vec<StateId>, Diagnostic> {
        let (machine, states) = (&self.scripts.machine, &self.scripts.states);
        let named = |name: &str| {
            let known = machine.states.iter().skip(1).map(|state| &*state.name);
            let missing = || self.error(element, format!("there is no state `{name}`")).with_nearest(name, known);
            states.get(name).copied().ok_or_else(missing)
        };
        let targets: Vec<_> =
            element.attribute(attribute).unwrap_or_default().split_whitespace().unique().map(named).try_collect()?;
        for (&one, &other) in targets.iter().tuple_combinations() {
            let common =
                machine.lineage(one).find(|&outer| outer == other || machine.holds(outer, other)).unwrap_or(ROOT);
            if machine.states[common].kind != StateKind::Parallel || common == one || common == other {
                let [one, other] = [one, other].map(|state| &machine.states[state].name);
                return Err(self.error(element, format!("`{one}` and `{other}` are not in parallel regions")));
            }
        }
        Ok(targets)
    }

    fn fill(&mut self, state: StateId) -> Result<(), Diagnostic> {
        let element = self.elements[state];
        let data = self.children(element, "datamodel").flat_map(|model| self.children(model, "data")).collect_vec();
        let data: Vec<_> = data.into_iter().map(|own| self.code(own, &[own])).try_collect()?;
        let mut entry = Vec::new();
        if state != ROOT && self.elements[ROOT].attribute("binding") == Some("late") {
            entry.extend(data.into_iter().map(|code| self.first_time_only(code)));
        } else {
            self.scripts.machine.setup.extend(data);
        }
        for block in self.children(element, "onentry") {
            entry.push(self.content(block)?);
        }
        for invoke in self.children(element, "invoke") {
            entry.push(self.invocation(state, invoke)?);
        }
        let exit = self.children(element, "onexit").map(|block| self.content(block)).try_collect()?;
        let result = self.children(element, "donedata").next().map(|own| self.result(own));
        let own = &mut self.scripts.machine.states[state];
        (own.entry, own.exit, own.result) = (entry, exit, result);
        self.add_initial(state)?;
        self.children(element, "transition").try_for_each(|transition| self.add_transition(state, transition, false))
    }

    fn first_time_only(&mut self, code: Code) -> Code {
        let is_bound =
            Expr::Variable(self.scripts.declare(&format!("(bound {})", self.scripts.machine.variables.len())));
        let note = Statement::Do(is_bound.clone().assign(Expr::Constant(Value::Bool(true))));
        Code { body: vec![Statement::If(is_bound, Vec::new(), [vec![note], code.body].concat())], ..code }
    }

    fn add_initial(&mut self, state: StateId) -> Result<(), Diagnostic> {
        let (element, own) = (self.elements[state], &self.scripts.machine.states[state]);
        let first = own.children.iter().copied().find(|&child| self.scripts.machine.states[child].kind.is_state());
        if let Some(&history) = own.children.first().filter(|_| first.is_none()) {
            return Err(self.error(self.elements[history], "this history has no states beside it to remember"));
        }
        if own.kind.is_history() && self.children(element, "transition").next().is_none() {
            // Without a default, history starts as its parent would.
            let parent = &self.scripts.machine.states[own.parent];
            let is_state = |&target: &StateId| self.scripts.machine.states[target].kind.is_state();
            let initial =
                parent.initial.iter().flat_map(|&initial| self.scripts.machine.transitions[initial].targets.clone());
            let mut targets = initial.filter(is_state).collect_vec();
            targets.extend(parent.children.iter().copied().find(is_state).filter(|_| targets.is_empty()));
            self.add_implicit(state, TransitionKind::External, targets);
            return Ok(());
        }
        let Some(first) = first.filter(|_| own.kind == StateKind::Plain) else { return Ok(()) };
        if let Some(transition) =
            self.children(element, "initial").flat_map(|own| self.children(own, "transition")).next()
        {
            return self.add_transition(state, transition, true);
        }
        let attribute = if element.has_attribute("initialstate") { "initialstate" } else { "initial" };
        let mut targets = self.targets(element, attribute)?;
        targets.extend(targets.is_empty().then_some(first));
        self.refuse_outside(state, &targets, element)?;
        self.add_implicit(state, TransitionKind::Initial, targets);
        Ok(())
    }

    fn add_implicit(&mut self, source: StateId, kind: TransitionKind, targets: Vec<StateId>) {
        let own = &self.scripts.machine.states[source];
        let (name, site) = (self.names.unique(&format!("{}:initial", own.name)), own.site.clone());
        let transition = Transition { name, kind, source, targets, is_implicit: true, site, ..Transition::default() };
        self.scripts.machine.add_transition(transition);
    }

    fn refuse_outside(&self, state: StateId, targets: &[StateId], element: Element) -> Result<(), Diagnostic> {
        let machine = &self.scripts.machine;
        if targets.is_empty() || targets.iter().any(|&target| !machine.holds(state, target)) {
            return Err(
                self.error(element, format!("this must lead to a state within `{}`", machine.states[state].name))
            );
        }
        Ok(())
    }

    fn add_transition(&mut self, source: StateId, element: Element<'x>, is_initial: bool) -> Result<(), Diagnostic> {
        let (targets, site, triggers) = (self.targets(element, "target")?, self.site(element), triggers(element));
        let machine = &self.scripts.machine;
        let own = &machine.states[source];
        if is_initial || own.kind.is_history() {
            self.refuse_outside(if is_initial { source } else { own.parent }, &targets, element)?;
        }
        let is_beside =
            |&target: &StateId| machine.states[target].kind.is_history() && machine.states[target].parent == own.parent;
        if own.kind.is_history() && targets.iter().any(is_beside) {
            return Err(self.error(element, "the default of a history cannot be a history of the same state"));
        }
        let kind = match element.attribute("type") {
            _ if is_initial => TransitionKind::Initial,
            _ if targets.is_empty() => TransitionKind::Internal,
            Some("internal") => TransitionKind::Local,
            _ => TransitionKind::External,
        };
        let events = if is_initial { "initial".to_owned() } else { triggers.iter().map(|own| &own.event).join(",") };
        let arrow = targets.iter().map(|&target| &machine.states[target].name).join(",");
        let name = format!("{}:{events}{}{arrow}", own.name, if targets.is_empty() { "" } else { "->" });
        let condition = element.attribute("cond").filter(|text| !text.trim().is_empty());
        let transition = Transition {
            name: self.names.unique(&name),
            guard: condition.map_or(Guard::Always, |text| Guard::When(self.scripts.guard(text, &site))),
            action: Some(self.content(element)?).filter(|code| !code.body.is_empty()).into_iter().collect(),
            is_implicit: false,
            kind,
            source,
            targets,
            triggers,
            site,
        };
        self.scripts.machine.add_transition(transition);
        Ok(())
    }
}
