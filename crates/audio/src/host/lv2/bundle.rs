//! Reads what the Turtle files of an LV2 bundle say.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use oxrdf::Term;
use oxttl::TurtleParser;

use crate::host::{Fallible, NOMINAL_RATE};
use crate::{Control, Entry};

/// Stands for the bundle's folder, so that its path needs no escaping.
const BASE: &str = "bundle:///";

/// What is said of each subject. Predicates go by the last part of their name, which is enough for those used here.
#[derive(Default)]
struct Graph(HashMap<String, Vec<(String, String)>>);

fn last_part(name: &str) -> &str {
    name.rsplit(['#', '/']).next().unwrap_or(name)
}

impl Graph {
    fn read(&mut self, folder: &Path, file: &str) -> Fallible {
        let unreadable = |error: &dyn std::error::Error| format!("has a {file} that cannot be read: {error}");
        let text = fs::read(folder.join(unescaped(file))).map_err(|error| unreadable(&error))?;
        let parser = TurtleParser::new().lenient().with_base_iri(format!("{BASE}{file}"));
        for triple in parser.map_err(|error| unreadable(&error))?.for_slice(&text) {
            let triple = triple.map_err(|error| unreadable(&error))?;
            let text = |term: Term| match term {
                Term::NamedNode(node) => node.into_string(),
                Term::Literal(literal) => literal.value().to_owned(),
                blank => format!("{file} {blank}"),
            };
            let fact = (last_part(triple.predicate.as_str()).to_owned(), text(triple.object));
            self.0.entry(text(triple.subject.into())).or_default().push(fact);
        }
        Ok(())
    }

    fn all(&self, subject: &str, predicate: &str) -> impl Iterator<Item = &str> {
        self.0.get(subject).into_iter().flatten().filter(move |fact| fact.0 == predicate).map(|fact| fact.1.as_str())
    }

    fn one(&self, subject: &str, predicate: &str) -> Option<&str> {
        self.all(subject, predicate).next()
    }

    fn has(&self, subject: &str, predicate: &str, object: &str) -> bool {
        self.all(subject, predicate).any(|own| last_part(own) == object)
    }

    fn number(&self, subject: &str, predicate: &str) -> Option<f64> {
        self.one(subject, predicate)?.parse::<f32>().ok().map(f64::from)
    }

    fn port(&self, node: &str) -> Port {
        let (is, has) = (|class| self.has(node, "type", class), |property| self.has(node, "portProperty", property));
        let scale = if has("sampleRate") { NOMINAL_RATE } else { 1.0 };
        let bound = |name| self.number(node, name).filter(|_| !has("toggled")).map(|bound| bound * scale);
        let default = self.number(node, "default").unwrap_or(0.0);
        let designation = self.one(node, "designation").map(last_part).unwrap_or_default();
        let kind = match () {
            _ if is("AudioPort") => Kind::Audio,
            _ if is("ControlPort") => Kind::Control,
            _ if is("CVPort") => Kind::Voltage,
            _ if is("AtomPort") => Kind::Atoms,
            _ => Kind::Other,
        };
        let control = Control {
            id: self.one(node, "symbol").unwrap_or_default().to_owned(),
            key: self.number(node, "index").unwrap_or(0.0) as u32,
            name: self.one(node, "name").unwrap_or_default().to_owned(),
            min: bound("minimum").unwrap_or(default.min(0.0)),
            max: bound("maximum").unwrap_or(default.max(1.0)),
            default,
            is_stepped: has("toggled") || has("integer"),
            is_logarithmic: has("logarithmic"),
            is_automatable: !has("notAutomatic") && !has("expensive"),
            is_bypass: designation == "enabled",
            ..Control::default()
        };
        Port {
            kind,
            control,
            is_input: is("InputPort"),
            is_side_chain: has("isSideChain"),
            is_hidden: has("notOnGUI") || designation == "freeWheeling",
            is_latency: has("reportsLatency") || designation == "latency",
            takes_midi: self.has(node, "supports", "MidiEvent"),
            least_bytes: self.number(node, "minimumSize").unwrap_or(0.0) as usize,
        }
    }
}

fn unescaped(name: &str) -> String {
    percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Audio,
    Control,
    Voltage,
    Atoms,
    Other,
}

#[derive(Clone)]
pub struct Port {
    pub kind: Kind,
    /// Its symbol, index and name, and the range of a control port.
    pub control: Control,
    pub is_input: bool,
    pub is_side_chain: bool,
    pub is_hidden: bool,
    pub is_latency: bool,
    pub takes_midi: bool,
    pub least_bytes: usize,
}

/// What a bundle says of one plugin.
#[derive(Clone)]
pub struct Declaration {
    pub entry: Entry,
    pub vendor: String,
    pub release: String,
    pub binary: PathBuf,
    pub required_features: Vec<String>,
    /// In the order of their indices.
    pub ports: Vec<Port>,
}

pub fn read(folder: &Path) -> Fallible<Vec<Declaration>> {
    let mut graph = Graph::default();
    graph.read(folder, "manifest.ttl")?;
    let plugins = graph.0.keys().filter(|subject| graph.has(subject, "type", "Plugin")).cloned().sorted().collect_vec();
    let files = plugins.iter().flat_map(|uri| graph.all(uri, "seeAlso")).filter_map(|file| file.strip_prefix(BASE));
    for file in files.unique().filter(|&file| file != "manifest.ttl").map(str::to_owned).collect_vec() {
        graph.read(folder, &file)?;
    }
    let declaration = |uri: &String| {
        let binary = graph.one(uri, "binary").ok_or_else(|| format!("names no library for {uri}"))?;
        let maker = graph.one(uri, "maintainer").or_else(|| graph.one(graph.one(uri, "project")?, "maintainer"));
        Ok(Declaration {
            entry: Entry { id: uri.clone(), name: graph.one(uri, "name").unwrap_or(uri).to_owned() },
            vendor: maker.and_then(|maker| graph.one(maker, "name")).unwrap_or_default().to_owned(),
            release: ["minorVersion", "microVersion"].into_iter().filter_map(|part| graph.one(uri, part)).join("."),
            binary: folder.join(unescaped(binary.trim_start_matches(BASE).trim_start_matches("file://"))),
            required_features: graph.all(uri, "requiredFeature").map(str::to_owned).collect(),
            ports: graph.all(uri, "port").map(|node| graph.port(node)).sorted_by_key(|own| own.control.key).collect(),
        })
    };
    plugins.iter().map(declaration).collect()
}
