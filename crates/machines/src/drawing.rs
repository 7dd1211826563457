//! A machine with its coverage, as JSON, Graphviz and Mermaid.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;
use serde::Serialize;

use crate::goal::Obligation;
use crate::machine::{Guard, Machine, ROOT, StateId, StateKind, Transition, TransitionKind};
use crate::survey::{Reach, Survey};

/// The colour of what the tests miss.
pub(crate) const MISSING: &str = "#cf222e";

/// Each status with its colour and whether its lines are dashed, so that it shows without colour too.
const STYLES: [(&str, &str, bool); 4] = [
    ("covered", "#1a7f37", false),
    ("missing", MISSING, true),
    ("undecided", "#bf8700", true),
    ("unreachable", "#8c959f", true),
];

/// A surveyed machine, and what a suite covers of it.
pub struct Drawing<'a> {
    /// The machine, and what can be covered.
    pub survey: &'a Survey<'a>,
    /// What is covered, if there is a suite.
    pub covered: Option<&'a BTreeSet<Obligation>>,
}

/// `event [guard] / action`.
fn label(transition: &Transition) -> String {
    let guards = transition.guards().map(|guard| crate::brief(&guard.text)).filter(|text| !text.is_empty());
    let guards =
        guards.chain((transition.guard == Guard::Else).then(|| "else".to_owned())).map(|text| format!("[{text}]"));
    let action = crate::brief(&transition.action.iter().map(|code| &code.text).join(" "));
    let events = transition.triggers.iter().map(|trigger| &trigger.event).join(", ");
    let action = if action.is_empty() { action } else { format!("/ {action}") };
    [events].into_iter().chain(guards).chain([action]).filter(|part| !part.is_empty()).join(" ")
}

fn kind_name(kind: StateKind) -> &'static str {
    match kind {
        StateKind::Plain => "state",
        StateKind::Parallel => "parallel",
        StateKind::Final => "final",
        StateKind::Start => "start",
        StateKind::Choice => "choice",
        StateKind::Junction => "junction",
        StateKind::EntryPoint => "entry-point",
        StateKind::ExitPoint => "exit-point",
        StateKind::ShallowHistory => "shallow-history",
        StateKind::DeepHistory => "deep-history",
    }
}

/// What stands in a state's shape.
fn caption(machine: &Machine, state: StateId) -> &str {
    let own = &machine.states[state];
    match own.kind {
        StateKind::ShallowHistory => "H",
        StateKind::DeepHistory => "H*",
        _ => own
            .name
            .strip_prefix(&machine.states[own.parent].name)
            .and_then(|rest| rest.strip_prefix('.'))
            .unwrap_or(&own.name),
    }
}

pub(crate) fn quoted_for_graphviz(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    )
}

pub(crate) fn quoted_for_mermaid(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " _.,-+=/!?".contains(letter);
    let spelled = text.chars().map(|own| if is_plain(own) { own.to_string() } else { format!("#{};", u32::from(own)) });
    format!("\"{} \"", spelled.format("")).replace(" \"", if text.is_empty() { " \"" } else { "\"" })
}

/// An arrow between nodes, each named for its state with `s`, or with `i` for the dot that an initial transition leaves.
struct Arrow {
    from: (char, StateId),
    to: StateId,
    label: String,
    style: Option<(&'static str, bool)>,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    states: Vec<Vertex<'a>>,
    transitions: Vec<Edge<'a>>,
}

#[derive(Serialize)]
struct Vertex<'a> {
    id: &'a str,
    parent: Option<&'a str>,
    kind: &'static str,
    #[serde(flatten)]
    standing: Standing<'a>,
}

#[derive(Serialize)]
struct Edge<'a> {
    id: &'a str,
    kind: String,
    source: Option<&'a str>,
    targets: Vec<Option<&'a str>>,
    label: String,
    #[serde(flatten)]
    standing: Standing<'a>,
}

#[derive(Serialize)]
struct Standing<'a> {
    file: &'a str,
    line: usize,
    status: Option<&'static str>,
}

impl Drawing<'_> {
    fn status(&self, obligation: Obligation) -> Option<&'static str> {
        Some(match (self.survey.reach.get(&obligation)?, self.covered) {
            (_, Some(covered)) if covered.contains(&obligation) => "covered",
            (Reach::Certain, Some(_)) => "missing",
            (Reach::Certain, None) => "reachable",
            (Reach::Never, _) => "unreachable",
            (Reach::Undecided(_), _) => "undecided",
        })
    }

    fn style(&self, obligation: Obligation) -> Option<(&'static str, bool)> {
        let status = self.status(obligation)?;
        STYLES.iter().find(|style| style.0 == status).map(|style| (style.1, style.2))
    }

    fn transitions(&self) -> impl Iterator<Item = (usize, &Transition)> {
        let machine = self.survey.machine();
        machine.transitions.iter().enumerate().filter(|own| !machine.is_jump(own.1))
    }

    /// The states and transitions, each with its status.
    pub fn json(&self) -> impl Serialize {
        let machine = self.survey.machine();
        let name = |state: StateId| (state != ROOT).then(|| &*machine.states[state].name);
        let standing = |obligation| {
            let site = machine.site_of(obligation);
            Standing { file: &site.file, line: site.line, status: self.status(obligation) }
        };
        let states = machine.states.iter().enumerate().skip(1).map(|(at, state)| Vertex {
            id: &state.name,
            parent: name(state.parent),
            kind: kind_name(state.kind),
            standing: standing(Obligation::State(at)),
        });
        let transitions = self.transitions().map(|(at, transition)| Edge {
            id: &transition.name,
            kind: format!("{:?}", transition.kind).to_lowercase(),
            source: name(transition.source),
            targets: transition.targets.iter().map(|&target| name(target)).collect(),
            label: label(transition),
            standing: standing(Obligation::Transition(at)),
        });
        Listed { name: &machine.name, states: states.collect(), transitions: transitions.collect() }
    }

    fn arrows(&self) -> Vec<Arrow> {
        let mut arrows = Vec::new();
        for (at, own) in self.transitions() {
            let from = (if own.kind == TransitionKind::Initial { 'i' } else { 's' }, own.source);
            for &to in own.targets.iter().chain(own.targets.is_empty().then_some(&own.source)) {
                arrows.push(Arrow { from, to, label: label(own), style: self.style(Obligation::Transition(at)) });
            }
        }
        arrows
    }

    /// The machines in Graphviz's language, each as a cluster.
    pub fn graphviz(drawings: &[Drawing]) -> String {
        let mut text = "digraph {\n  compound=true\n  newrank=true\n  node [shape=box, style=rounded]\n".to_owned();
        for (drawing, number) in drawings.iter().zip(1..) {
            let (machine, prefix) = (drawing.survey.machine(), format!("m{number}"));
            drawing.graphviz_state(ROOT, &prefix, 1, &mut text);
            for Arrow { from, to, label, style } in drawing.arrows() {
                let mut attributes = vec![format!("label={}", quoted_for_graphviz(&label))];
                attributes.extend(style.map(|(colour, is_dashed)| {
                    format!("color=\"{colour}\", style={}", if is_dashed { "dashed" } else { "solid" })
                }));
                // An arrow ends on a cluster's border only if its other end is outside.
                let is_apart = |one: StateId, other: StateId| {
                    !machine.states[one].children.is_empty() && one != other && !machine.holds(one, other)
                };
                attributes.extend(
                    (from.0 == 's' && is_apart(from.1, to)).then(|| format!("ltail=cluster_{prefix}s{}", from.1)),
                );
                attributes.extend(is_apart(to, from.1).then(|| format!("lhead=cluster_{prefix}s{to}")));
                let _ = writeln!(text, "  {prefix}{}{} -> {prefix}s{to} [{}]", from.0, from.1, attributes.join(", "));
            }
        }
        text + "}\n"
    }

    fn graphviz_state(&self, state: StateId, prefix: &str, depth: usize, text: &mut String) {
        let (machine, indent) = (self.survey.machine(), "  ".repeat(depth));
        let own = &machine.states[state];
        let title = if state == ROOT { &machine.name } else { caption(machine, state) };
        let title = quoted_for_graphviz(&if own.kind == StateKind::Parallel {
            format!("{title} (parallel)")
        } else {
            title.to_owned()
        });
        let (colour, is_dashed) = self.style(Obligation::State(state)).unwrap_or(("black", false));
        let look =
            format!("label={title}; color=\"{colour}\"; style=\"rounded{}\"", if is_dashed { ",dashed" } else { "" });
        if own.children.is_empty() {
            let shape = match own.kind {
                StateKind::Plain | StateKind::Parallel => "shape=box",
                StateKind::Final => "shape=box; peripheries=2",
                StateKind::Choice => "shape=diamond",
                _ => "shape=circle",
            };
            let _ = writeln!(text, "{indent}{prefix}s{state} [{look}; {shape}]");
            return;
        }
        let _ = writeln!(text, "{indent}subgraph cluster_{prefix}s{state} {{\n{indent}  {look}");
        let _ = writeln!(text, "{indent}  {prefix}s{state} [shape=point, style=invis]");
        if own.initial.is_some() {
            let _ = writeln!(text, "{indent}  {prefix}i{state} [shape=point, style=filled, width=0.15]");
        }
        own.children.iter().for_each(|&child| self.graphviz_state(child, prefix, depth + 1, text));
        let _ = writeln!(text, "{indent}}}");
    }

    /// The machines as a Mermaid flowchart. Its state diagrams can neither colour a transition nor let one cross borders.
    pub fn mermaid(drawings: &[Drawing]) -> String {
        let (mut text, mut styles, mut count) = ("flowchart TD\n".to_owned(), Vec::new(), 0);
        for (drawing, number) in drawings.iter().zip(1..) {
            let prefix = format!("m{number}");
            drawing.mermaid_state(ROOT, &prefix, 1, &mut text);
            for Arrow { from, to, label, style } in drawing.arrows() {
                let line = if style.is_some_and(|style| style.1) { "-.->" } else { "-->" };
                let label = if label.is_empty() { label } else { format!("|{}|", quoted_for_mermaid(&label)) };
                let _ = writeln!(text, "  {prefix}{}{} {line}{label} {prefix}s{to}", from.0, from.1);
                styles.extend(style.map(|style| (style.0, count)));
                count += 1;
            }
        }
        for (colour, arrows) in styles.into_iter().into_group_map().into_iter().sorted() {
            let _ = writeln!(text, "  linkStyle {} stroke:{colour}", arrows.iter().join(","));
        }
        text
    }

    fn mermaid_state(&self, state: StateId, prefix: &str, depth: usize, text: &mut String) {
        let (machine, indent) = (self.survey.machine(), "  ".repeat(depth));
        let own = &machine.states[state];
        let title = if state == ROOT { &machine.name } else { caption(machine, state) };
        let title = quoted_for_mermaid(&if own.kind == StateKind::Parallel {
            format!("{title} (parallel)")
        } else {
            title.to_owned()
        });
        if own.children.is_empty() {
            let shape = match own.kind {
                StateKind::Plain | StateKind::Parallel => format!("({title})"),
                StateKind::Final => format!("((({title})))"),
                StateKind::Choice => format!("{{{title}}}"),
                _ => format!("(({title}))"),
            };
            let _ = writeln!(text, "{indent}{prefix}s{state}{shape}");
        } else {
            let _ = writeln!(text, "{indent}subgraph {prefix}s{state} [{title}]");
            if own.initial.is_some() {
                let _ = writeln!(text, "{indent}  {prefix}i{state}((\" \"))");
            }
            own.children.iter().for_each(|&child| self.mermaid_state(child, prefix, depth + 1, text));
            let _ = writeln!(text, "{indent}end");
        }
        if let Some((colour, is_dashed)) = self.style(Obligation::State(state)) {
            let _ = writeln!(
                text,
                "{indent}style {prefix}s{state} stroke:{colour}{}",
                if is_dashed { ",stroke-dasharray:4" } else { "" }
            );
        }
    }
}
