//! Large flat state machines.

use itertools::Itertools;
use rand::RngExt;
use serde_json::json;

use super::random;

const FLAGS: [&str; 3] = ["a", "b", "c"];

struct Edge {
    from: usize,
    to: usize,
    /// Unlike that of any other edge from the same state.
    event: usize,
    guard: Option<&'static str>,
    flipped: Option<&'static str>,
}

/// A ring through all states, and random edges.
pub struct Graph {
    states: usize,
    edges: Vec<Edge>,
}

impl Graph {
    /// A `share` of the edges test one of three flags, and as many flip one.
    pub fn new(seed: u64, states: usize, edges: usize, share: f64) -> Graph {
        let (mut random, mut leaving) = (random(seed), vec![0; states]);
        let edge = |at: usize| {
            let [from, to] =
                if at < states { [at, (at + 1) % states] } else { [0; 2].map(|_| random.random_range(0..states)) };
            let flag = FLAGS[random.random_range(0..FLAGS.len())];
            let guard = (random.random_bool(share) && at >= states).then_some(flag);
            leaving[from] += 1;
            Edge { from, to, event: leaving[from], guard, flipped: random.random_bool(share).then_some(flag) }
        };
        Graph { states, edges: (0..edges).map(edge).collect() }
    }

    /// How many pairs of edges follow each other.
    pub fn pairs(&self) -> usize {
        let leaving = self.edges.iter().counts_by(|edge| edge.from);
        self.edges.iter().map(|edge| leaving[&edge.to]).sum()
    }

    /// As GraphWalker's JSON.
    pub fn graphwalker(&self) -> String {
        let edge = |(at, edge): (usize, &Edge)| {
            json!({
                "id": format!("e{at}"),
                "name": format!("e{at}"),
                "sourceVertexId": format!("v{}", edge.from),
                "targetVertexId": format!("v{}", edge.to),
                "guard": edge.guard,
                "actions": edge.flipped.map(|flag| [format!("{flag} = !{flag};")]),
            })
        };
        let vertices = (0..self.states).map(|at| json!({"id": format!("v{at}")})).collect_vec();
        let edges = self.edges.iter().enumerate().map(edge).collect_vec();
        json!({"models": [{"startElementId": "v0", "actions": ["a = b = c = false;"], "vertices": vertices, "edges": edges}]})
            .to_string()
    }

    /// As SCXML.
    pub fn scxml(&self) -> String {
        let transition = |edge: &&Edge| {
            let guard = edge.guard.map(|flag| format!(" cond='{flag}'")).unwrap_or_default();
            let action = edge.flipped.map(|flag| format!("<assign location='{flag}' expr='!{flag}'/>"));
            format!(
                "<transition event='e{}' target='v{}'{guard}>{}</transition>\n",
                edge.event,
                edge.to,
                action.unwrap_or_default()
            )
        };
        let leaving = self.edges.iter().into_group_map_by(|edge| edge.from);
        let state = |at| format!("<state id='v{at}'>\n{}</state>\n", leaving[&at].iter().map(transition).join(""));
        format!(
            "<scxml xmlns='http://www.w3.org/2005/07/scxml' datamodel='ecmascript'>\n<datamodel>{}</datamodel>\n{}</scxml>\n",
            FLAGS.map(|flag| format!("<data id='{flag}' expr='false'/>")).concat(),
            (0..self.states).map(state).join("")
        )
    }

    /// As a capsule in Art.
    pub fn art(&self) -> String {
        let transition = |(at, edge): (usize, &Edge)| {
            let guard = edge.guard.map(|flag| format!(" when `{flag}`")).unwrap_or_default();
            let action = edge.flipped.map(|flag| format!(" `{flag} = !{flag};`")).unwrap_or_default();
            format!("t{at}: v{} -> v{} on io.e{}{guard}{action};\n", edge.from, edge.to, edge.event)
        };
        let events = self.edges.iter().map(|edge| edge.event).unique().map(|event| format!("in e{event}();\n"));
        format!(
            "protocol Events {{\n{}}};\ncapsule Graph {{\n[[rt::decl]] `bool a = false, b = false, c = false;`\n\
             service behavior port io : Events;\nstatemachine {{\n{}initial -> v0;\n{}}};\n}};\n",
            { events }.join(""),
            (0..self.states).map(|at| format!("state v{at};\n")).join(""),
            self.edges.iter().enumerate().map(transition).join("")
        )
    }
}
