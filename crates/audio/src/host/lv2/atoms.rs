//! Writes LV2's atoms: MIDI, the transport, changes of parameters, and the values of a default state.

use std::ffi::CString;
use std::path::Path;

use super::bundle::{Fact, file};
use super::features::{Property, urid};
use crate::host::TEMPO;
use crate::midi::Midi;

/// The id of one of LV2's own names.
pub fn known(name: &str) -> u32 {
    id(&format!("http://lv2plug.in/ns/ext/{name}"))
}

fn id(uri: &str) -> u32 {
    urid(&CString::new(uri).unwrap_or_default())
}

/// The types of parameters that tests can set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool,
    Int,
    Long,
    Float,
    Double,
}

impl Number {
    pub fn named(name: &str) -> Option<Number> {
        let all = [Number::Bool, Number::Int, Number::Long, Number::Float, Number::Double];
        all.into_iter().find(|own| format!("{own:?}") == name)
    }

    pub fn is_whole(self) -> bool {
        !matches!(self, Number::Float | Number::Double)
    }

    fn atom(self, value: f64) -> Atom {
        let body = match self {
            Number::Bool | Number::Int => (value as i32).to_ne_bytes().to_vec(),
            Number::Long => (value as i64).to_ne_bytes().to_vec(),
            Number::Float => (value as f32).to_ne_bytes().to_vec(),
            Number::Double => value.to_ne_bytes().to_vec(),
        };
        Atom { kind: known(&format!("atom#{self:?}")), body }
    }
}

pub struct Atom {
    kind: u32,
    body: Vec<u8>,
}

impl Atom {
    pub fn midi(message: Midi) -> Atom {
        Atom { kind: known("midi#MidiEvent"), body: message.bytes().to_vec() }
    }

    pub fn set(uri: &str, kind: Number, value: f64) -> Atom {
        Atom::object("patch#Set", [("patch#property", Atom::uri(uri)), ("patch#value", kind.atom(value))])
    }

    /// A transport that starts to play. Plugins count on from there.
    pub fn start_of_play() -> Atom {
        let properties = [
            ("time#frame", Number::Long.atom(0.0)),
            ("time#speed", Number::Float.atom(1.0)),
            ("time#bar", Number::Long.atom(0.0)),
            ("time#barBeat", Number::Float.atom(0.0)),
            ("time#beat", Number::Double.atom(0.0)),
            ("time#beatUnit", Number::Int.atom(4.0)),
            ("time#beatsPerBar", Number::Float.atom(4.0)),
            ("time#beatsPerMinute", Number::Float.atom(TEMPO)),
        ];
        Atom::object("time#Position", properties)
    }

    /// Events, each with its offset in the block.
    pub fn sequence(events: impl Iterator<Item = (u32, Atom)>) -> Atom {
        Atom::container("atom#Sequence", 0, events.map(|(offset, atom)| (i64::from(offset).to_ne_bytes(), atom)))
    }

    fn uri(uri: &str) -> Atom {
        Atom { kind: known("atom#URID"), body: id(uri).to_ne_bytes().to_vec() }
    }

    fn object<const N: usize>(class: &str, properties: [(&str, Atom); N]) -> Atom {
        let keyed = properties.into_iter().map(|(key, atom)| (bytemuck::cast([known(key), 0]), atom));
        Atom::container("atom#Object", known(class), keyed)
    }

    /// Sequences and objects have one shape: two words, and then atoms that each follow a label.
    fn container(kind: &str, class: u32, parts: impl Iterator<Item = ([u8; 8], Atom)>) -> Atom {
        let mut body = bytemuck::bytes_of(&[0, class]).to_vec();
        parts.for_each(|(label, atom)| body.extend(label.into_iter().chain(atom.bytes())));
        Atom { kind: known(kind), body }
    }

    /// With its head, and padded to a multiple of 8.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = [bytemuck::bytes_of(&[self.body.len() as u32, self.kind]), &self.body].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    }
}

/// The MIDI in a port's memory, with offsets. A plugin that sent nothing may have left no sequence there.
pub fn messages(memory: &[u64]) -> impl Iterator<Item = (u32, Option<Midi>)> {
    let head = |word: u64| bytemuck::cast::<u64, [u32; 2]>(word);
    let [size, kind] = head(memory[0]);
    let body = memory.get(2..1 + size.div_ceil(8) as usize).filter(|_| kind == known("atom#Sequence"));
    let mut rest = body.unwrap_or_default();
    std::iter::from_fn(move || {
        let [size, kind] = head(*rest.get(1)?);
        let event = rest.split_off(..2 + size.div_ceil(8) as usize)?;
        let message = Midi::of_bytes(&bytemuck::cast_slice(&event[2..])[..size as usize]);
        Some((event[0] as u32, message.filter(|_| kind == known("midi#MidiEvent"))))
    })
}

/// What a fact of a bundle's default state stands for.
pub fn property(fact: &Fact, folder: &Path) -> Property {
    let text = |kind, text: &str| Atom { kind: known(kind), body: [text.as_bytes(), &[0]].concat() };
    let number = |kind: Number| kind.atom(fact.object.parse().unwrap_or(f64::from(fact.object == "true")));
    let atom = match (fact.datatype.as_str(), file(folder, &fact.object)) {
        ("", Some(path)) => text("atom#Path", &path.to_string_lossy()),
        ("", None) => Atom::uri(&fact.object),
        ("boolean", _) => number(Number::Bool),
        ("int" | "integer", _) => number(Number::Int),
        ("long", _) => number(Number::Long),
        ("float" | "decimal", _) => number(Number::Float),
        ("double", _) => number(Number::Double),
        _ => text("atom#String", &fact.object),
    };
    Property::new(id(&fact.predicate), atom.kind, &atom.body)
}
