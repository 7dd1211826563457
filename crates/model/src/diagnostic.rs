//! Messages that point at the mistake.

use std::borrow::Cow;
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use crate::{Source, Span};

/// Longer lines, in bytes, are named but not shown.
const LONGEST_SHOWN_LINE: usize = 10_000;

/// Of a longer message, in characters, the middle is not shown. Messages quote the input, and a word may fill the file.
const LONGEST_SHOWN_MESSAGE: usize = 2000;

/// Longer names, in bytes, get no suggestion: the distance takes quadratic time.
const LONGEST_COMPARED_NAME: usize = 200;

/// Whether a diagnostic stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input cannot be used.
    Error,
    /// The input can be used, but may not say what was meant.
    Warning,
}

/// Something wrong with an input. It prints whole, starting with `error:` or `warning:`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the work.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What would cure it.
    pub help: Option<String>,
    /// Where it is.
    pub place: Option<Box<Place>>,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line or row, counted from 1.
    pub line: usize,
    /// The character within the line, counted from 1.
    pub column: usize,
    /// The cell of a worksheet, such as `B3`.
    pub cell: Option<String>,
    /// The line's text, and the part to underline.
    excerpt: Option<(String, Span)>,
}

/// All that is wrong with an input: at least one error, and any warnings.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().format("\n\n"))]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics(vec![diagnostic])
    }
}

impl Diagnostic {
    /// An error that has no place. [`Source::error`] makes one that has.
    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, message: message.into(), help: None, place: None }
    }

    /// The same message as a warning.
    pub fn into_warning(self) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self }
    }

    /// Says what the mistake amounts to, before the message itself.
    pub fn within(self, context: impl fmt::Display) -> Diagnostic {
        Diagnostic { message: format!("{context}: {}", self.message), ..self }
    }

    /// Adds the cure.
    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }

    /// Suggests the one of `known` that is nearest to `written`, or lists them if none is near.
    pub fn with_nearest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        const LISTED: usize = 8;
        let known = known.into_iter().collect_vec();
        if let Some(nearest) = nearest(written, known.iter().copied()) {
            return self.with_help(format!("did you mean `{nearest}`?"));
        }
        let listed = known.iter().take(LISTED).map(|name| format!("`{name}`")).join(", ");
        match known.len() {
            0 => self,
            1..=LISTED => self.with_help(format!("the choices are {listed}")),
            count => self.with_help(format!("the choices are {listed} and {} more", count - LISTED)),
        }
    }
}

/// The one of `known` that `written` is most likely a slip for, if any is near enough.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if written.len() > LONGEST_COMPARED_NAME {
        return None;
    }
    let written = written.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let longest = name.chars().count().max(written.chars().count()).max(1);
        let likeness = 1.0 - strsim::osa_distance(&written, &name) as f64 / longest as f64;
        if written.len() >= 3 && name.contains(&written) { likeness.max(0.5) } else { likeness }
    };
    let scored =
        known.into_iter().filter(|name| name.len() <= LONGEST_COMPARED_NAME).map(|name| (likeness(name), name));
    scored.filter(|(likeness, _)| *likeness >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

impl Source {
    /// An error at `span`. Of a span that runs over several lines, the first is shown.
    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        let line_span = self.line_around(span.start);
        let (line, before) = (self.line_at(span.start), &self.text()[line_span.start..span.start]);
        let underlined = before.len()..span.end.min(line_span.end) - line_span.start;
        let column_name = || rust_xlsxwriter::column_number_to_name(before.matches('\t').count() as u16);
        let place = Place {
            file: self.name().to_owned(),
            line,
            column: before.chars().count() + 1,
            cell: self.is_worksheet.then(|| format!("{}{line}", column_name())),
            excerpt: (line_span.len() <= LONGEST_SHOWN_LINE).then(|| (self.text()[line_span].to_owned(), underlined)),
        };
        Diagnostic { place: Some(Box::new(place)), ..Diagnostic::error(message) }
    }
}

impl Place {
    fn shown_in<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        let Some((text, underlined)) = &self.excerpt else {
            return group.element(Origin::path(&self.file).line(self.line).char_column(self.column));
        };
        let label = self.cell.as_ref().map(|cell| format!("in cell {cell}"));
        let mark = AnnotationKind::Primary.span(underlined.clone()).label(label);
        group.element(Snippet::source(text).path(&self.file).line_start(self.line).annotation(mark))
    }
}

fn shortened(message: &str) -> Cow<'_, str> {
    let places = || message.char_indices().map(|(at, _)| at);
    match (places().nth(LONGEST_SHOWN_MESSAGE / 2), places().nth_back(LONGEST_SHOWN_MESSAGE / 2)) {
        (Some(start), Some(end)) if start < end => format!("{} ... {}", &message[..start], &message[end..]).into(),
        _ => message.into(),
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(shortened(&self.message)));
        if let Some(place) = &self.place {
            group = place.shown_in(group);
        }
        // The renderer passes help through as it is, and help may quote the input.
        let help = self.help.iter().map(|help| Level::HELP.message(shortened(help).replace(char::is_control, " ")));
        let text = Renderer::plain().render(&[group.elements(help)]);
        // Without an excerpt, there is no margin for the renderer to continue.
        let is_shown = |line: &&str| self.place.is_some() || line.trim() != "|";
        write!(formatter, "{}", text.split('\n').filter(is_shown).format("\n"))
    }
}

impl std::error::Error for Diagnostic {}
