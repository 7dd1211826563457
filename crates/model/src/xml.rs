//! The one way in for XML that is read as a tree. No entity or document type makes it read another file.

use std::collections::HashMap;

use quick_xml::events::Event;
use roxmltree::{Document, ParsingOptions};

use crate::source::MOST_BYTES;
use crate::{Diagnostic, Source};

/// The deepest nesting of elements. The parser recurses.
const DEEPEST: usize = 200;

const MOST_ELEMENTS: usize = 4_000_000;

/// The parser compares each attribute of an element with all the others.
const MOST_ATTRIBUTES: usize = 1000;

/// How many entities may lead to one another before the parser gives up.
const LONGEST_ENTITY_CHAIN: usize = 10;

impl Source {
    /// Parses the text as XML, and expands the entities that it spells out itself. An error points at the mistake.
    pub fn parse_xml(&self) -> Result<Document<'_>, Diagnostic> {
        let text = self.text();
        if let Some((at, excess)) = excess(text) {
            return Err(self.error(at..at, excess));
        }
        Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..Default::default() }).map_err(|error| {
            let line = text.split('\n').nth(error.pos().row as usize - 1).unwrap_or(&text[..0]);
            let within = line.char_indices().nth(error.pos().col as usize - 1).map_or(line.len(), |(at, _)| at);
            let at = self.span_of(line).start + within;
            self.error(at..at, format!("this is not well-formed XML: {error}"))
        })
    }
}

/// Where the text first passes a limit, and which. Other faults are left for the parser to name.
fn excess(text: &str) -> Option<(usize, String)> {
    if let Some(excess) = text.find("<!ENTITY").and_then(|at| Some((at, excess_of_entities(&text[at..])?))) {
        return Some(excess);
    }
    let (mut reader, mut depth, mut elements) = (quick_xml::Reader::from_str(text), 0_usize, 0);
    loop {
        let at = reader.buffer_position() as usize;
        let (tag, is_open) = match reader.read_event() {
            Ok(Event::Start(tag)) => (tag, true),
            Ok(Event::Empty(tag)) => (tag, false),
            Ok(Event::End(_)) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Ok(Event::Eof) | Err(_) => return None,
            Ok(_) => continue,
        };
        (depth, elements) = (depth + usize::from(is_open), elements + 1);
        let is_long = reader.buffer_position() as usize - at > MOST_ATTRIBUTES;
        let excess = if depth > DEEPEST {
            format!("elements are nested deeper than the limit of {DEEPEST}")
        } else if elements > MOST_ELEMENTS {
            format!("the file has more than the limit of {MOST_ELEMENTS} elements")
        } else if is_long && tag.attributes().with_checks(false).nth(MOST_ATTRIBUTES).is_some() {
            format!("this element has more than the limit of {MOST_ATTRIBUTES} attributes")
        } else {
            continue;
        };
        return Some((at, excess));
    }
}

/// The names in `&name;`.
fn references(text: &str) -> impl Iterator<Item = &str> {
    text.split('&').skip(1).filter_map(|rest| Some(rest.split_once(';')?.0))
}

/// What the entities are too much for. `text` starts at the first of them.
fn excess_of_entities(text: &str) -> Option<String> {
    let declarations = text.split("<!ENTITY").skip(1).filter_map(|rest| {
        let (name, value) = rest.split_at(rest.find(['"', '\''])?);
        Some((name.trim(), value[1..].split(&value[..1]).next()?))
    });
    let declarations: Vec<_> = declarations.collect();
    let expanded = |text, sizes: &HashMap<&str, [u64; 2]>| {
        let added = references(text).filter_map(|name| sizes.get(name));
        added.fold([0_u64; 2], |sum, own| [0, 1].map(|at| sum[at].saturating_add(own[at])))
    };
    // The bytes and the tags that each entity stands for.
    let mut sizes: HashMap<&str, [u64; 2]> = HashMap::new();
    for &(name, value) in declarations.iter().cycle().take(declarations.len() * LONGEST_ENTITY_CHAIN) {
        let (own, inner) = ([value.len(), value.matches('<').count()], expanded(value, &sizes));
        let size = sizes.entry(name).or_default();
        *size = [0, 1].map(|at| size[at].max(inner[at].saturating_add(own[at] as u64)));
    }
    let [bytes, tags] = expanded(text, &sizes);
    if bytes > MOST_BYTES {
        Some(format!("the entities stand for more than the limit of {} MiB", MOST_BYTES >> 20))
    } else if tags > MOST_ELEMENTS as u64 || sizes.values().any(|&[_, tags]| tags > DEEPEST as u64) {
        Some(format!("the entities stand for more than the limit of {DEEPEST} tags each, or {MOST_ELEMENTS} in all"))
    } else {
        None
    }
}
