//! State machines whose data matters more than their states.

use itertools::Itertools;
use rand::RngExt;

use super::{escape_xml, random};

/// Stands for an event's number in the code below.
const PAYLOAD: &str = "$";

struct Transition {
    from: usize,
    to: usize,
    guard: String,
    /// A variable and its new value.
    assignment: (String, String),
}

/// A ring of modes. Each has a limit that an event sets, a level that events raise and lower, and a counter.
pub struct Controller {
    modes: usize,
    transitions: Vec<Transition>,
}

/// How many modes have variables of their own. The others share those.
const CHANNELS: usize = 2;

impl Controller {
    /// Each mode has five transitions, each on an event of its own with a whole number.
    pub fn new(seed: u64, modes: usize) -> Controller {
        let (mut random, mut transitions) = (random(seed), Vec::new());
        for from in 0..modes {
            let [limit, level, count] = ["limit", "level", "count"].map(|name| format!("{name}{}", from % CHANNELS));
            let (low, most, times) =
                (random.random_range(1..50), random.random_range(100..900), random.random_range(1..4));
            let other = random.random_range(0..modes);
            let own = [
                (from, format!("$ >= {low} && $ <= {most}"), (&limit, "$".to_owned())),
                (from, format!("$ > 0 && $ <= {limit} && {level} < {most}"), (&level, format!("{level} + $"))),
                (from, format!("$ > 0 && $ <= {level}"), (&count, format!("{count} + 1"))),
                ((from + 1) % modes, format!("{count} >= {times} && $ == {level}"), (&count, "0".to_owned())),
                (other, format!("$ > {limit} || {level} > {most}"), (&level, "0".to_owned())),
            ];
            let transition = |(to, guard, (name, value)): (_, _, (&String, _))| Transition {
                from,
                to,
                guard,
                assignment: (name.clone(), value),
            };
            transitions.extend(own.map(transition));
        }
        Controller { modes, transitions }
    }

    /// How many transitions it has.
    pub fn size(&self) -> usize {
        self.transitions.len()
    }

    fn variables() -> impl Iterator<Item = String> {
        ["limit", "level", "count"].into_iter().cartesian_product(0..CHANNELS).map(|(name, at)| format!("{name}{at}"))
    }

    /// As SCXML.
    pub fn scxml(&self) -> String {
        let transition = |(event, own): (usize, &Transition)| {
            let (guard, (name, value)) = (escape_xml(&own.guard), &own.assignment);
            let assignment = format!("<assign location='{name}' expr='{value}'/>");
            format!("<transition event='e{event}' cond='{guard}' target='m{}'>{assignment}</transition>\n", own.to)
        };
        let state = |own: &[Transition]| {
            format!("<state id='m{}'>\n{}</state>\n", own[0].from, own.iter().enumerate().map(transition).join(""))
        };
        format!(
            "<scxml xmlns='http://www.w3.org/2005/07/scxml' datamodel='ecmascript'>\n<datamodel>{}</datamodel>\n{}</scxml>\n",
            Controller::variables().map(|name| format!("<data id='{name}' expr='0'/>")).join(""),
            self.transitions.chunk_by(|one, other| one.from == other.from).map(state).join("")
        )
        .replace(PAYLOAD, "_event.data.n")
    }

    /// As a capsule in Art.
    pub fn art(&self) -> String {
        let events = self.size() / self.modes;
        let transition = |(at, Transition { from, to, guard, assignment: (name, value) }): (usize, &Transition)| {
            format!("t{at}: m{from} -> m{to} on io.e{} when `{guard}` `{name} = {value};`;\n", at % events)
        };
        format!(
            "protocol Events {{\n{}}};\ncapsule Controller {{\n[[rt::decl]] `{}`\n\
             service behavior port io : Events;\nstatemachine {{\n{}initial -> m0;\n{}}};\n}};\n",
            (0..events).map(|event| format!("in e{event}(`int`);\n")).join(""),
            Controller::variables().map(|name| format!("int {name} = 0;")).join(" "),
            (0..self.modes).map(|at| format!("state m{at};\n")).join(""),
            self.transitions.iter().enumerate().map(transition).join("")
        )
        .replace(PAYLOAD, "*rtdata")
    }
}
