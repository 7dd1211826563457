//! The tags of an XML file, one after the other.

use fewest_model::{Diagnostic, Source, Span};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

pub(crate) enum Mark<'a> {
    Open(Tag<'a>),
    Close(&'a str),
}

pub(crate) struct Tag<'a> {
    start: &'a BytesStart<'a>,
    source: &'a Source,
    span: Span,
}

impl Tag<'_> {
    pub fn name(&self) -> &str {
        self.start.name().0
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span.clone(), message)
    }

    pub fn get(&self, key: &str) -> Result<Option<String>, Diagnostic> {
        let Some(found) = self.start.try_get_attribute(key).map_err(|error| self.error(error.to_string()))? else {
            return Ok(None);
        };
        let value = found.normalized_value(XmlVersion::Implicit1_0).map_err(|error| self.error(error.to_string()))?;
        Ok(Some(value.into_owned()))
    }

    pub fn require(&self, key: &str) -> Result<String, Diagnostic> {
        self.get(key)?.ok_or_else(|| self.error(format!("this tag has no `{key}`")))
    }

    /// 0 if there is no such attribute.
    pub fn count(&self, key: &str) -> Result<u32, Diagnostic> {
        let wrong = |_| self.error(format!("`{key}` must be a whole number"));
        self.get(key)?.map_or(Ok(0), |text| text.parse().map_err(wrong))
    }
}

/// The name of the first tag in the start of a file.
pub(crate) fn root(text: &str) -> Option<String> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().0.to_owned()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub(crate) fn walk(source: &Source, mut visit: impl FnMut(Mark) -> Result<(), Diagnostic>) -> Result<(), Diagnostic> {
    let text = source.text();
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0;
    loop {
        let at = reader.buffer_position() as usize;
        let event =
            reader.read_event().map_err(|error| source.error(at..at, format!("this is no proper XML: {error}")))?;
        match event {
            Event::Start(start) => {
                depth += 1;
                visit(Mark::Open(Tag { start: &start, source, span: at..reader.buffer_position() as usize }))?;
            }
            Event::End(end) => {
                depth -= 1;
                visit(Mark::Close(end.name().0))?;
            }
            Event::Eof if depth > 0 => return Err(source.error(at..at, "the file ends before its last tag is closed")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
