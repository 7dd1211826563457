//! GraphWalker's JSON. All models form one machine, in which vertices with the same `sharedState` are one state.
//!
//! GraphWalker runs the actions of a shared vertex when it jumps there. Where such a state has actions, a variable holds
//! the vertex that the walk is at, and an edge of another vertex starts with the jump.

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Names;
use crate::code::{Binary, Code, Expr, Mode, Statement};
use crate::javascript::{Dialect, Scripts};
use crate::machine::{
    Guard, Machine, ROOT, Semantics, Site, State, StateId, StateKind, Transition, TransitionKind, Trigger,
};
use crate::value::Value;

/// Each edge gets a copy of the actions of the vertex that it leads to. This is the most bytes of them in one model.
const MOST_COPIED_BYTES: usize = 4 * crate::LONGEST_CODE;

/// What an action counts for besides its text.
const BYTES_OF_AN_ACTION: usize = 32;

#[derive(Deserialize)]
struct File<'a> {
    name: Option<String>,
    #[serde(borrow)]
    models: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Graph<'a> {
    name: Option<String>,
    start_element_id: Option<String>,
    actions: Option<Vec<String>>,
    #[serde(borrow, default)]
    vertices: Vec<&'a RawValue>,
    #[serde(borrow, default)]
    edges: Vec<&'a RawValue>,
}

/// A vertex or an edge.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    id: Option<String>,
    name: Option<String>,
    shared_state: Option<String>,
    source_vertex_id: Option<String>,
    target_vertex_id: Option<String>,
    guard: Option<String>,
    actions: Option<Vec<String>>,
}

/// A part of a file, with its place.
struct Placed<'a, T> {
    fields: T,
    source: &'a Source,
    at: usize,
}

impl<'a, T: Deserialize<'a>> Placed<'a, T> {
    fn parse(source: &'a Source, text: &'a str) -> Result<Placed<'a, T>, Diagnostic> {
        let at = source.span_of(text).start;
        let fields = source.parse_json(text).map_err(|error| error.within("this is not a GraphWalker model"))?;
        Ok(Placed { fields, source, at })
    }

    fn all(source: &'a Source, parts: &[&'a RawValue]) -> Result<Vec<Placed<'a, T>>, Diagnostic> {
        parts.iter().map(|part| Placed::parse(source, part.get())).collect()
    }

    fn site(&self) -> Site {
        Site::at(self.source, self.at)
    }

    fn error(&self, message: String) -> Diagnostic {
        self.source.error(self.at..self.at + 1, message)
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

struct Model<'a> {
    name: String,
    graph: Placed<'a, Graph<'a>>,
    vertices: Vec<Placed<'a, Fields>>,
    edges: Vec<Placed<'a, Fields>>,
}

struct Vertex {
    state: StateId,
    /// What arriving there runs.
    arrival: Vec<Code>,
    /// If the walk may be at another vertex of its state: what gets it here, and what forgets that on leaving.
    passage: Option<(Statement, Code)>,
}

/// Where the walk starts: in a state, with what arriving there runs, or by an edge.
enum Start {
    Vertex(StateId, Vec<Code>),
    Edge(usize),
}

struct Reader<'a> {
    scripts: Scripts,
    shared: FxHashMap<&'a str, StateId>,
    /// The shared states that have several vertices, and actions in some.
    eventful: FxHashSet<&'a str>,
    /// The id of the vertex that each state but the root was made for.
    ids: Vec<&'a str>,
    edge_names: Names,
    /// Whether ids of edges repeat among the models.
    qualifies: bool,
    start: Option<Start>,
    /// Where edges without a source come from.
    nowhere: Option<StateId>,
}

pub(super) fn read(sources: &[Source]) -> Result<Machine, Diagnostic> {
    let (mut models, mut model_names, mut name) = (Vec::new(), Names::default(), None);
    for source in sources {
        let file = Placed::<File>::parse(source, source.text())?.fields;
        name.get_or_insert_with(|| filled(&file.name).map_or_else(|| super::stem(source), str::to_owned));
        for graph in Placed::<Graph>::all(source, &file.models)? {
            let (vertices, edges) =
                (Placed::all(source, &graph.fields.vertices)?, Placed::all(source, &graph.fields.edges)?);
            models.push(Model {
                name: model_names.unique(filled(&graph.fields.name).unwrap_or("model")),
                graph,
                vertices,
                edges,
            });
        }
    }
    let vertices = models.iter().flat_map(|model| &model.vertices).map(|vertex| &vertex.fields);
    let sharing = vertices.filter_map(|own| Some((filled(&own.shared_state)?, own))).into_group_map();
    let has_actions = |vertex: &&Fields| vertex.actions.iter().flatten().any(|text| !text.trim().is_empty());
    let eventful = sharing.iter().filter(|(_, all)| all.len() > 1 && all.iter().any(has_actions));
    let mut reader = Reader {
        eventful: eventful.map(|own| *own.0).collect(),
        scripts: Scripts::new(Machine::new(name.unwrap_or_default(), Semantics::Walk), Dialect::JavaScript),
        shared: FxHashMap::default(),
        ids: Vec::new(),
        edge_names: Names::default(),
        qualifies: !models
            .iter()
            .flat_map(|model| &model.edges)
            .filter_map(|edge| filled(&edge.fields.id))
            .all_unique(),
        start: None,
        nowhere: None,
    };
    for model in &models {
        reader.scripts.scope = if models.len() > 1 { format!("{}/", model.name) } else { String::new() };
        reader.add_model(model)?;
    }
    reader.finish().ok_or_else(|| {
        let error = sources[0].error(0..0, "no model says where to start");
        error.with_help("give one model a `startElementId`, the id of a vertex or an edge")
    })
}

impl<'a> Reader<'a> {
    fn actions(&mut self, actions: &Option<Vec<String>>, site: &Site) -> Vec<Code> {
        let code = |text: &String| {
            self.scripts.announce(text);
            Code { site: site.clone(), text: text.trim().to_owned(), body: self.scripts.statements(text, site, 0) }
        };
        actions.iter().flatten().filter(|text| !text.trim().is_empty()).map(code).collect()
    }

    fn add_state(&mut self, id: &'a str, state: State) -> StateId {
        self.ids.push(id);
        self.scripts.machine.add_state(state)
    }

    /// A vertex that a walk may jump to.
    fn jump_target(&mut self, state: StateId, actions: Vec<Code>, site: &Site) -> Vertex {
        let scope = std::mem::take(&mut self.scripts.scope);
        let place = Expr::Variable(self.scripts.declare("(vertex)"));
        self.scripts.scope = scope;
        let machine = &mut self.scripts.machine;
        let number = Expr::int(machine.transitions.len() as i128);
        let code = |expr| Code { site: site.clone(), text: String::new(), body: vec![Statement::Do(expr)] };
        let arrival = [actions, vec![code(place.clone().assign(number.clone()))]].concat();
        let calls = (machine.functions.len()..).take(arrival.len()).map(|own| Expr::Call(own, Vec::new())).collect();
        machine.functions.extend(arrival.iter().cloned());
        let is_here = Expr::binary(Binary::Equal, Mode::Script, place.clone(), number);
        let jump = Statement::Do(Expr::Or(Box::new(is_here), Box::new(Expr::Sequence(calls))));
        // A jump that no edge follows. Only proofs make it.
        machine.add_transition(Transition {
            name: self.edge_names.unique("(jump)"),
            kind: TransitionKind::Internal,
            source: state,
            action: vec![Code { body: vec![jump.clone()], ..code(place.clone()) }],
            is_implicit: true,
            site: site.clone(),
            ..Transition::default()
        });
        Vertex { state, arrival, passage: Some((jump, code(place.assign(Expr::Constant(Value::Undefined))))) }
    }

    fn add_model(&mut self, model: &'a Model) -> Result<(), Diagnostic> {
        let setup = self.actions(&model.graph.fields.actions, &model.graph.site());
        self.scripts.machine.setup.extend(setup);
        let mut vertices: FxHashMap<&str, Vertex> = FxHashMap::default();
        for vertex in &model.vertices {
            let id = filled(&vertex.fields.id).ok_or_else(|| vertex.error("this vertex has no `id`".to_owned()))?;
            let (shared, site) = (filled(&vertex.fields.shared_state), vertex.site());
            let actions = self.actions(&vertex.fields.actions, &site);
            let state = shared.and_then(|shared| self.shared.get(shared).copied()).unwrap_or_else(|| {
                let name = filled(&vertex.fields.name).or(shared).unwrap_or(id).to_owned();
                self.add_state(id, State { name, site, ..State::default() })
            });
            self.shared.extend(shared.map(|shared| (shared, state)));
            let own = match shared.is_some_and(|shared| self.eventful.contains(shared)) {
                true => self.jump_target(state, actions, &vertex.site()),
                false => Vertex { state, arrival: actions, passage: None },
            };
            if vertices.insert(id, own).is_some() {
                return Err(vertex.error(format!("two vertices have the id `{id}`")));
            }
        }
        let wanted = filled(&model.graph.fields.start_element_id).filter(|_| self.start.is_none());
        let mut copied = 0;
        for (edge, number) in model.edges.iter().zip(1..) {
            let id = filled(&edge.fields.id).map_or_else(|| format!("edge{number}"), str::to_owned);
            let end = |vertex: &str| {
                let missing = || edge.error(format!("edge `{id}` names the vertex `{vertex}`, which its model lacks"));
                vertices.get(vertex).ok_or_else(|| missing().with_nearest(vertex, vertices.keys().copied().sorted()))
            };
            let target = filled(&edge.fields.target_vertex_id);
            let target = end(target.ok_or_else(|| edge.error(format!("edge `{id}` has no `targetVertexId`")))?)?;
            copied += target.arrival.iter().map(|code| BYTES_OF_AN_ACTION + code.text.len()).sum::<usize>();
            if copied > MOST_COPIED_BYTES {
                let most = MOST_COPIED_BYTES >> 20;
                return Err(edge.error(format!("the edges lead to more than the limit of {most} MiB of actions")));
            }
            let site = edge.site();
            let from = filled(&edge.fields.source_vertex_id).map(end).transpose()?;
            let source = match (from, self.nowhere) {
                (Some(from), _) => from.state,
                (None, Some(nowhere)) => nowhere,
                (None, None) => {
                    let start = State {
                        name: "start".to_owned(),
                        kind: StateKind::Start,
                        site: site.clone(),
                        ..State::default()
                    };
                    let nowhere = self.add_state("start", start);
                    *self.nowhere.insert(nowhere)
                }
            };
            let mut transition = Transition {
                name: self.edge_names.unique(&if self.qualifies { format!("{}/{id}", model.name) } else { id.clone() }),
                source,
                targets: vec![target.state],
                triggers: filled(&edge.fields.name)
                    .map(|name| Trigger { event: name.into(), guard: None })
                    .into_iter()
                    .collect(),
                guard: filled(&edge.fields.guard)
                    .map_or(Guard::Always, |text| Guard::When(self.scripts.guard(text, &site))),
                action: [self.actions(&edge.fields.actions, &site), target.arrival.clone()].concat(),
                site,
                ..Transition::default()
            };
            if let Some((jump, mut leaving)) = from.and_then(|from| from.passage.clone()) {
                let first = if let Guard::When(guard) = &mut transition.guard { guard } else { &mut leaving };
                first.body.insert(0, jump);
                transition.action.insert(0, leaving);
            }
            let transition = self.scripts.machine.add_transition(transition);
            if wanted == Some(&id) {
                self.start = Some(Start::Edge(transition));
            }
        }
        if let Some(wanted) = wanted.filter(|_| self.start.is_none()) {
            let missing =
                || model.graph.error(format!("the `startElementId` `{wanted}` is no vertex or edge of this model"));
            let Vertex { state, arrival, .. } = vertices.remove(wanted).ok_or_else(missing)?;
            self.start = Some(Start::Vertex(state, arrival));
        }
        Ok(())
    }

    /// Keeps the other edges of its source shut until the start edge has been taken.
    fn force_first(&mut self, first: usize) {
        let source = self.scripts.machine.transitions[first].source;
        let others =
            self.scripts.machine.states[source].outgoing.iter().copied().filter(|&own| own != first).collect_vec();
        if others.is_empty() {
            return;
        }
        let has_started = Expr::Variable(self.scripts.declare("(started)"));
        let transitions = &mut self.scripts.machine.transitions;
        let body = vec![Statement::Do(has_started.clone().assign(Expr::Constant(Value::Bool(true))))];
        transitions[first].action.push(Code { body, ..Code::default() });
        let answer = |truth| Statement::Return(Expr::Constant(Value::Bool(truth)));
        for other in others {
            let mut code = match std::mem::take(&mut transitions[other].guard) {
                Guard::When(code) => code,
                _ => Code { body: vec![answer(true)], ..Code::default() },
            };
            code.body.insert(0, Statement::If(!has_started.clone(), vec![answer(false)], Vec::new()));
            transitions[other].guard = Guard::When(code);
        }
    }

    fn finish(mut self) -> Option<Machine> {
        let named_start = self.scripts.machine.states.iter().position(|state| state.name.eq_ignore_ascii_case("start"));
        let (start, action) = match self.start.take() {
            Some(Start::Vertex(state, action)) => (state, action),
            Some(Start::Edge(edge)) => {
                self.force_first(edge);
                (self.scripts.machine.transitions[edge].source, Vec::new())
            }
            None => (self.nowhere.or(named_start)?, Vec::new()),
        };
        let mut machine = self.scripts.finish();
        if named_start == Some(start) && machine.transitions.iter().all(|edge| edge.targets != [start]) {
            machine.states[start].kind = StateKind::Start;
        }
        let counts = machine.states.iter().map(|state| state.name.clone()).counts();
        let mut names = Names::default();
        for (state, id) in machine.states.iter_mut().skip(1).zip(self.ids) {
            state.name = names.unique(&if counts[&state.name] > 1 {
                format!("{}#{id}", state.name)
            } else {
                state.name.clone()
            });
        }
        let (name, targets) = (self.edge_names.unique("initial"), vec![start]);
        let initial =
            Transition { name, kind: TransitionKind::Initial, source: ROOT, targets, action, ..Transition::default() };
        machine.add_transition(Transition { is_implicit: true, ..initial });
        Some(machine)
    }
}
