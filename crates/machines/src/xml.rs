//! The one way in for XML. No entity or document type makes it read another file.

use fewest_model::{Diagnostic, Source};
use roxmltree::{Document, Node, ParsingOptions};

/// The deepest nesting of elements.
const DEEPEST: usize = 200;

/// Parses XML, with an error that shows the place. Entities that the file spells out itself are expanded.
pub fn parse(source: &Source) -> Result<Document<'_>, Diagnostic> {
    if let Some(at) = too_deep(source.text()) {
        return Err(source.error(at..at + 1, format!("elements are nested deeper than the limit of {DEEPEST}")));
    }
    let options = ParsingOptions { allow_dtd: true, nodes_limit: 4_000_000, ..ParsingOptions::default() };
    Document::parse_with_options(source.text(), options).map_err(|error| {
        let at: usize = source.text().split_inclusive('\n').take(error.pos().row as usize - 1).map(str::len).sum();
        source.error(at..at, format!("this is not well-formed XML: {error}"))
    })
}

/// Where the nesting passes the limit. The parser recurses, so this must be known before it starts.
fn too_deep(text: &str) -> Option<usize> {
    use quick_xml::events::Event;
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0_usize);
    while depth <= DEEPEST {
        match reader.read_event().ok()? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return None,
            _ => {}
        }
    }
    text.get(..reader.buffer_position() as usize)?.rfind('<')
}

/// An error at the start tag of `element`.
pub fn error(source: &Source, element: Node, message: impl Into<String>) -> Diagnostic {
    source.error(element.range(), message)
}
