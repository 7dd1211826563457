//! Reads what the Turtle files of an LV2 bundle say.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use oxrdf::Term;
use oxttl::TurtleParser;

use super::atoms::Number;
use crate::host::{Fallible, NOMINAL_RATE};
use crate::{Control, Entry};

/// Stands for the bundle's folder, so that its path needs no escaping.
const BASE: &str = "bundle:///";

/// What is said of each subject. Predicates are asked for by the last part of their name, which is enough here.
#[derive(Default)]
struct Graph(HashMap<String, Vec<Fact>>);

#[derive(Clone)]
pub struct Fact {
    pub predicate: String,
    pub object: String,
    /// The last part of a literal's type, and nothing for a node.
    pub datatype: String,
}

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
            let datatype = match &triple.object {
                Term::Literal(literal) => last_part(literal.datatype().as_str()).to_owned(),
                _ => String::new(),
            };
            let fact = Fact { predicate: triple.predicate.into_string(), object: text(triple.object), datatype };
            self.0.entry(text(triple.subject.into())).or_default().push(fact);
        }
        Ok(())
    }

    /// Reads the files that say more about a subject, unless they are among the `known` ones.
    fn read_more(&mut self, folder: &Path, subject: &str, known: &mut HashSet<String>) -> Fallible {
        let files = self.all(subject, "seeAlso").filter_map(|file| file.strip_prefix(BASE)).map(str::to_owned);
        let files = files.filter(|file| known.insert(file.clone())).collect_vec();
        files.iter().try_for_each(|file| self.read(folder, file))
    }

    /// Reads all about a plugin and its prototypes, which it gives, the nearest first.
    fn prototypes(&mut self, folder: &Path, plugin: &str, known: &mut HashSet<String>) -> Fallible<Vec<String>> {
        let (mut line, mut next) = (vec![plugin.to_owned()], 0);
        while let Some(subject) = line.get(next).cloned() {
            self.read_more(folder, &subject, known)?;
            let new = self.all(&subject, "prototype").filter(|&own| line.iter().all(|seen| seen != own));
            line.extend(new.unique().map(str::to_owned).collect_vec());
            next += 1;
        }
        Ok(line.split_off(1))
    }

    /// What is said of a prototype holds for the plugin, whose own facts come first and so win.
    fn inherit(&mut self, plugin: &str, prototypes: &[String]) {
        let facts = prototypes.iter().filter_map(|own| self.0.get(own)).flatten().cloned().collect_vec();
        self.0.entry(plugin.to_owned()).or_default().extend(facts);
    }

    fn all(&self, subject: &str, predicate: &str) -> impl Iterator<Item = &str> {
        let facts = self.0.get(subject).into_iter().flatten();
        facts.filter(move |fact| last_part(&fact.predicate) == predicate).map(|fact| fact.object.as_str())
    }

    fn one(&self, subject: &str, predicate: &str) -> Option<&str> {
        self.all(subject, predicate).next()
    }

    fn has(&self, subject: &str, predicate: &str, object: &str) -> bool {
        self.all(subject, predicate).any(|own| last_part(own) == object)
    }

    fn number(&self, subject: &str, predicate: &str) -> Option<f64> {
        number(self.one(subject, predicate)?)
    }

    /// The range of a port or of a parameter.
    fn control(&self, node: &str, default: Option<f64>) -> Control {
        let has = |property| self.has(node, "portProperty", property);
        let scale = if has("sampleRate") { NOMINAL_RATE } else { 1.0 };
        let bound = |name| self.number(node, name).filter(|_| !has("toggled")).map(|bound| bound * scale);
        let default = default.or(self.number(node, "default")).or(bound("minimum").filter(|&own| own > 0.0));
        let default = default.unwrap_or(0.0);
        let points = self.all(node, "scalePoint").filter_map(|point| self.number(point, "value"));
        Control {
            name: self.one(node, "name").or(self.one(node, "label")).unwrap_or_default().to_owned(),
            min: bound("minimum").unwrap_or(default.min(0.0)),
            max: bound("maximum").unwrap_or(default.max(1.0)),
            default,
            points: points.filter(|_| has("enumeration")).collect(),
            is_stepped: has("toggled") || has("integer"),
            is_logarithmic: has("logarithmic"),
            is_automatable: !has("notAutomatic") && !has("expensive"),
            is_bypass: self.has(node, "designation", "enabled"),
            ..Control::default()
        }
    }

    /// A parameter that messages set, unless it is no number.
    fn property(&self, uri: &str, key: u32, state: &[Fact]) -> Option<(Control, Number)> {
        let kind = Number::named(last_part(self.one(uri, "range")?))?;
        let initial = state.iter().find(|fact| fact.predicate == uri).and_then(|fact| number(&fact.object));
        let mut control = Control { id: uri.to_owned(), key, ..self.control(uri, initial) };
        control.is_stepped |= kind.is_whole();
        Some((control, kind))
    }

    fn port(&self, node: &str) -> Port {
        let (is, has) = (|class| self.has(node, "type", class), |property| self.has(node, "portProperty", property));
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
            ..self.control(node, None)
        };
        Port {
            kind,
            control,
            is_input: is("InputPort"),
            is_side_chain: has("isSideChain"),
            is_hidden: has("notOnGUI") || designation == "freeWheeling",
            is_latency: has("reportsLatency") || designation == "latency",
            takes_midi: self.has(node, "supports", "MidiEvent"),
            takes_time: self.has(node, "supports", "Position"),
            takes_patches: designation == "control" || self.has(node, "supports", "Message"),
            least_bytes: self.number(node, "minimumSize").unwrap_or(0.0) as usize,
        }
    }
}

fn number(text: &str) -> Option<f64> {
    let truth = text.parse::<bool>().ok().map(f64::from);
    truth.or_else(|| text.parse::<f32>().ok().map(f64::from))
}

/// The file that a URI names, if it names one.
pub fn file(folder: &Path, uri: &str) -> Option<PathBuf> {
    Some(folder.join(unescaped(uri.strip_prefix(BASE).or(uri.strip_prefix("file://"))?)))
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
    pub takes_time: bool,
    pub takes_patches: bool,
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
    /// The parameters that messages set. Their keys follow those of the ports.
    pub properties: Vec<(Control, Number)>,
    /// The state that an instance is to start with.
    pub state: Vec<Fact>,
}

pub fn read(folder: &Path) -> Fallible<Vec<Declaration>> {
    let mut graph = Graph::default();
    graph.read(folder, "manifest.ttl")?;
    let plugins = graph.0.keys().filter(|subject| graph.has(subject, "type", "Plugin")).cloned().sorted().collect_vec();
    let mut known = HashSet::from(["manifest.ttl".to_owned()]);
    let prototypes: Vec<_> = plugins.iter().map(|uri| graph.prototypes(folder, uri, &mut known)).try_collect()?;
    plugins.iter().zip(&prototypes).for_each(|(uri, prototypes)| graph.inherit(uri, prototypes));
    // A prototype may call itself a plugin, and leave the library to those that take after it.
    let is_pattern = |uri: &String| graph.one(uri, "binary").is_none() && prototypes.iter().flatten().contains(uri);
    let declaration = |(uri, prototypes): (&String, &Vec<String>)| {
        let binary = graph.one(uri, "binary").and_then(|binary| file(folder, binary));
        let ports = graph.all(uri, "port").map(|node| graph.port(node)).unique_by(|own| own.control.key);
        let ports = ports.sorted_by_key(|own| own.control.key);
        let is_whole =
            binary.is_some() && ports.as_slice().last().is_some_and(|own| own.control.key < ports.len() as u32);
        if let Some(absent) = prototypes.iter().find(|own| !is_whole && !graph.0.contains_key(*own)) {
            return Err(format!("does not describe {absent}, the prototype of {uri}; other bundles are not searched"));
        }
        let state = graph.one(uri, "state").and_then(|node| graph.0.get(node)).cloned().unwrap_or_default();
        let writable = graph.all(uri, "writable").unique().zip(ports.len() as u32..);
        let maker = graph.one(uri, "maintainer").or_else(|| graph.one(graph.one(uri, "project")?, "maintainer"));
        Ok(Declaration {
            entry: Entry { id: uri.clone(), name: graph.one(uri, "name").unwrap_or(uri).to_owned() },
            vendor: maker.and_then(|maker| graph.one(maker, "name")).unwrap_or_default().to_owned(),
            release: ["minorVersion", "microVersion"].into_iter().filter_map(|part| graph.one(uri, part)).join("."),
            binary: binary.ok_or_else(|| format!("names no library for {uri}"))?,
            required_features: graph.all(uri, "requiredFeature").map(str::to_owned).collect(),
            ports: ports.collect(),
            properties: writable.filter_map(|(uri, key)| graph.property(uri, key, &state)).collect(),
            state,
        })
    };
    plugins.iter().zip(&prototypes).filter(|own| !is_pattern(own.0)).map(declaration).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bundle(files: &[(&str, &str)]) -> Fallible<Vec<Declaration>> {
        const PREFIXES: &str = "@prefix : <http://lv2plug.in/ns/lv2core#> . \
                                @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .";
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), [PREFIXES, text].concat()).unwrap());
        read(folder.path())
    }

    #[test]
    fn a_plugin_has_what_its_prototypes_have() {
        let manifest = "<urn:a> a :Plugin; rdfs:seeAlso <a.ttl> . <urn:b> a :Plugin; :prototype <urn:base> .
                        <urn:base> a :PluginBase; :binary <base.so>; rdfs:seeAlso <base.ttl> .";
        let own = r#"<urn:a> :name "A"; :prototype <urn:middle>; :port [ :index 2; :symbol "own" ] .
                     <urn:middle> :prototype <urn:base>, <urn:a>; :port [ :index 1; :symbol "middle" ] ."#;
        let base = r#"<urn:base> a :Plugin; :name "Base"; :port [ :index 0; :symbol "base" ] ."#;
        let plugins = bundle(&[("manifest.ttl", manifest), ("a.ttl", own), ("base.ttl", base)]).unwrap();
        let shown = |own: &Declaration| {
            let ports = own.ports.iter().map(|port| &port.control.id).join(" ");
            format!("{} in {}: {ports}", own.entry.name, own.binary.file_name().unwrap().display())
        };
        assert_eq!(plugins.iter().map(shown).collect_vec(), ["A in base.so: base middle own", "Base in base.so: base"]);
    }

    #[test]
    fn a_prototype_without_a_library_is_no_plugin() {
        let manifest =
            "<urn:a> a :Plugin; :binary <a.so>; :prototype <urn:b> . <urn:b> a :Plugin; :port [ :index 0 ] .";
        let plugins = bundle(&[("manifest.ttl", manifest)]).unwrap();
        assert_eq!(plugins.iter().map(|own| (&*own.entry.id, own.ports.len())).collect_vec(), [("urn:a", 1)]);
    }

    #[test]
    fn a_prototype_that_is_needed_and_absent_is_named() {
        let with = |ports: &str| {
            bundle(&[("manifest.ttl", &format!("<urn:a> a :Plugin; :binary <a.so>; :prototype <urn:b> {ports} ."))])
        };
        for ports in ["", "; :port [ :index 1 ]"] {
            assert!(with(ports).err().unwrap().contains("urn:b, the prototype of urn:a"));
        }
        assert!(with("; :port [ :index 0 ]").is_ok());
    }
}
