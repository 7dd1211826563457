//! The sections for the JSON that `gen`, `cover` and `check` give of state machines: docs/reference/machines.md.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::page::{damaged, parse};
use crate::steps::events_in;
use crate::wording::{counted, number};
use crate::{Card, Cards, Curves, Error, Line, Machine, Page, Reach, Shape, State, Tests, Tone, Transition};

#[derive(Deserialize)]
struct Document<'j> {
    machines: Vec<Listed>,
    #[serde(default)]
    goal: String,
    /// A list for `gen`, and a number for `cover`.
    #[serde(borrow)]
    tests: Option<&'j RawValue>,
    #[serde(default)]
    walks: Vec<Walk>,
    #[serde(default)]
    invalid: Vec<usize>,
    findings: Option<Vec<Finding>>,
}

/// A test, or a part of one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Walk {
    machine: String,
    transitions: Vec<String>,
    states: Vec<String>,
    start: Option<Box<Walk>>,
    steps: Vec<Walk>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    states: Vec<Vertex>,
    transitions: Vec<Edge>,
}

#[derive(Deserialize)]
struct Vertex {
    id: String,
    parent: Option<String>,
    kind: Shape,
    status: Option<String>,
}

#[derive(Deserialize)]
struct Edge {
    id: String,
    kind: String,
    source: Option<String>,
    targets: Vec<String>,
    label: String,
    file: Option<String>,
    line: Option<usize>,
    status: Option<String>,
}

#[derive(Deserialize)]
struct Finding {
    kind: String,
    machine: String,
    message: String,
    fault: Option<bool>,
    file: Option<String>,
    line: Option<usize>,
    #[serde(default)]
    witness: Value,
}

/// By a machine's name and the id of one of its transitions or states, the number of the first test that meets that.
type Firsts<'j> = HashMap<(&'j str, &'j str), usize>;

fn site(file: &Option<String>, line: Option<usize>) -> String {
    let line = line.filter(|&line| line > 0).map(|line| line.to_string());
    file.iter().chain(&line).join(":")
}

fn firsts<'j>(walks: &'j [Walk], ids_of: impl Fn(&'j Walk) -> &'j Vec<String>) -> Firsts<'j> {
    let mut firsts = Firsts::new();
    for (walk, number) in walks.iter().zip(1..) {
        for id in [walk].into_iter().chain(walk.start.as_deref()).chain(&walk.steps).flat_map(&ids_of) {
            firsts.entry((&walk.machine, id)).or_insert(number);
        }
    }
    firsts
}

pub(super) fn add(page: &mut Page, json: &[u8]) -> Result<(), Error> {
    let Document { machines, goal, tests, walks, invalid, findings } = parse("the JSON", json)?;
    let tests = tests.map(RawValue::get).filter(|list| list.starts_with('['));
    let walks = tests.map_or(Ok(walks), serde_json::from_str).map_err(damaged("the JSON"))?;
    let (taken, entered) = (firsts(&walks, |step| &step.transitions), firsts(&walks, |step| &step.states));
    let machines = machines.iter().map(|listed| machine(listed, &taken, &entered)).collect_vec();
    let (noun, reaches): (_, Vec<_>) = match goal.as_str() {
        "states" => ("state", machines.iter().flat_map(|own| &own.states).map(|own| own.reach).collect()),
        _ => ("transition", machines.iter().flat_map(|own| &own.transitions).map(|own| own.reach).collect()),
    };
    let kinds = reaches.iter().map(|own| own.without_test()).filter(|&own| own != Reach::Unmeasured).counts();
    for (reach, &count) in kinds.iter().sorted() {
        page.add_share(
            &format!("{noun}{} {}", if count == 1 { "" } else { "s" }, reach.words()),
            count as u64,
            reach.tone(),
        );
    }
    let [met, missing] = [Reach::Met, Reach::Missing].map(|own| kinds.get(&own).map_or(0, |&count| count as u64));
    if page.headline.is_empty() {
        (page.headline, page.is_well) = match &findings {
            Some(findings) => {
                (counted(findings.len() as u64, "finding"), findings.iter().all(|own| own.fault == Some(false)))
            }
            None => (
                format!("{} of {} covered", number(met), counted(met + missing, noun)),
                missing == 0 && invalid.is_empty(),
            ),
        };
    }
    page.warnings
        .extend((!invalid.is_empty()).then(|| format!("these tests are invalid: {}", invalid.iter().join(", "))));
    let cards = findings.iter().flatten().map(|own| card(own, machines.len() > 1));
    page.add(Cards::new("Findings", cards.sorted_by_key(|card| card.tone != Tone::Bad)));
    let line = Line::of_firsts("this suite", reaches.iter().filter_map(|own| own.after()));
    if walks.len() > 1 && !line.points.is_empty() {
        page.add(Curves::over_tests("Coverage", noun, met + missing, vec![line], walks.len()));
    }
    machines.into_iter().for_each(|own| page.add(own));
    if let Some(tests) = tests {
        page.add(Tests::of_listed(&serde_json::from_str::<Vec<_>>(tests).map_err(damaged("the JSON"))?)?);
    }
    Ok(())
}

fn machine(listed: &Listed, taken: &Firsts, entered: &Firsts) -> Machine {
    let reach = |status: &Option<String>, firsts: &Firsts, id: &str| {
        Reach::of_status(status.as_deref().unwrap_or_default(), firsts.get(&(listed.name.as_str(), id)).copied())
    };
    let places: HashMap<&String, usize> = listed.states.iter().map(|own| &own.id).zip(0..).collect();
    let place = |id: &Option<String>| places.get(id.as_ref()?).copied();
    let state = |Vertex { id, parent, kind, status }: &Vertex| State {
        name: id.clone(),
        parent: place(parent),
        shape: *kind,
        reach: reach(status, entered, id),
    };
    let mut states = listed.states.iter().map(state).collect_vec();
    let transition = |edge: &Edge| {
        let is_start = |&at: &usize| edge.kind != "initial" || states[at].shape == Shape::Start;
        // The state that an initial transition belongs to gets the dot that UML starts it from.
        let source = place(&edge.source).filter(is_start).unwrap_or_else(|| {
            states.push(State {
                name: "start".to_owned(),
                parent: place(&edge.source),
                shape: Shape::Start,
                ..State::default()
            });
            states.len() - 1
        });
        let targets = edge.targets.iter().filter_map(|id| places.get(id).copied()).collect();
        let reach = reach(&edge.status, taken, &edge.id);
        Transition {
            id: edge.id.clone(),
            source,
            targets,
            label: edge.label.clone(),
            place: site(&edge.file, edge.line),
            reach,
        }
    };
    // A walk begins at a dot of its own, and needs no second one.
    let is_needless = |edge: &Edge| {
        let is_dot = |id: &String| places.get(id).is_some_and(|&at| listed.states[at].kind == Shape::Start);
        edge.status.is_none() && edge.source.is_none() && edge.targets.iter().all(is_dot)
    };
    let transitions = listed.transitions.iter().filter(|edge| !is_needless(edge)).map(transition).collect();
    Machine { name: listed.name.clone(), states, transitions }
}

fn card(finding: &Finding, names_machine: bool) -> Card {
    let is_doubt = finding.fault == Some(false) || ["opaque", "bound", "undecided"].contains(&finding.kind.as_str());
    let mut card = Card {
        label: finding.kind.replace('-', " "),
        tone: if is_doubt { Tone::Doubtful } else { Tone::Bad },
        title: if names_machine {
            format!("{}: {}", finding.machine, finding.message)
        } else {
            finding.message.clone()
        },
        ..Card::default()
    };
    card.add_fact("Where", site(&finding.file, finding.line));
    card.add_fact("After", events_in(&finding.witness["steps"]).unwrap_or_default());
    card
}
