//! A technique: the framework's two structures and its functions, before they meet any evidence.

mod builder;
mod built_in;
mod file;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use builder::TechniqueBuilder;
use fewest_model::{Diagnostic, Source, Span};
use serde::Deserialize;
use toml::Spanned;

use crate::Controller;
use crate::formula::{Formula, Name};

/// A way to order tests: built in, read from TOML, or made with a [`TechniqueBuilder`].
#[derive(Clone, Debug, Default)]
pub struct Technique {
    about: String,
    level: Option<Level>,
    /// The inputs that may be missing, with their values then.
    pub(crate) optional: BTreeMap<String, f64>,
    pub(crate) states: Vec<State>,
    pub(crate) award_groups: Vec<Group>,
    pub(crate) update_groups: Vec<Group>,
    /// The parts of the award, which are compared from first to last.
    pub(crate) award: Vec<Part>,
    /// Where this is not 0, the award is nil.
    pub(crate) nil: Option<Written>,
    pub(crate) best: Best,
    pub(crate) restarts: bool,
    /// With one of these there are no structures: a test's award is its priority.
    controller: Option<Arc<Controller>>,
}

impl Technique {
    /// What the technique does, in a sentence.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// The sets and rules of a fuzzy technique.
    pub fn controller(&self) -> Option<&Controller> {
        self.controller.as_deref()
    }

    /// The kind of element that the technique is meant for, if it names one.
    pub fn level(&self) -> Option<Level> {
        self.level
    }
}

/// The kind of element that coverage is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Lines, which stand for statements.
    Line,
    /// Branches, arcs or blocks.
    Branch,
    /// Functions and methods.
    Function,
    /// Source files.
    File,
}

type Condensation = dyn Fn(&[(f64, u64)]) -> f64 + Send + Sync;

/// A group's condensation function.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Condense {
    /// The exact sum of the terms, each cut to 40 binary places, so that their order cannot matter.
    #[default]
    Sum,
    /// That sum, divided by the number of elements.
    Mean,
    /// The least term.
    Min,
    /// The greatest term.
    Max,
    /// Any function of the distinct terms, which come in ascending order, each with how often it occurs.
    #[serde(skip)]
    With(Arc<Condensation>),
}

pub(crate) type Choice = dyn Fn(&[(usize, Vec<f64>)]) -> usize + Send + Sync;

/// The framework's `f_best`.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Best {
    /// The highest award; of equal ones, the first in input order.
    #[default]
    Highest,
    /// The lowest award; of equal ones, the first in input order.
    Lowest,
    /// Any choice. It gets each test that is left and not nil, with its award, and returns a place in that list.
    #[serde(skip)]
    With(Arc<Choice>),
}

impl fmt::Debug for Condense {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Condense::Sum => "Sum",
            Condense::Mean => "Mean",
            Condense::Min => "Min",
            Condense::Max => "Max",
            Condense::With(_) => "With(..)",
        })
    }
}

impl fmt::Debug for Best {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Best::Highest => "Highest",
            Best::Lowest => "Lowest",
            Best::With(_) => "With(..)",
        })
    }
}

/// A vector or a free element of the technique's own.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub name: Text,
    /// The matrix whose columns a vector follows; none for a free element.
    pub over: Option<String>,
    pub start: Written,
    /// The update structure's group combination function for this state, whose result `apply` calls `new`.
    pub update: Option<Written>,
    /// The framework's `f_update`, of `old` and `new`.
    pub apply: Option<Written>,
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: Text,
    pub combine: Written,
    pub condense: Condense,
}

/// One place of the award's tuple.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub value: Written,
    /// What an explanation says where the value is not 0: pieces of text, each followed by a number or nothing.
    pub why: Option<Vec<(String, Option<Written>)>>,
}

/// A formula and where it stands.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub text: Text,
    pub formula: Formula<Name>,
}

/// A piece of a technique's source.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub content: String,
    source: Arc<Source>,
    span: Span,
}

impl Text {
    pub fn of(source: &Arc<Source>, text: Spanned<String>) -> Text {
        Text { span: text.span(), content: text.into_inner(), source: source.clone() }
    }

    /// Text that stands in no file.
    fn alone(content: &str) -> Text {
        let source = Arc::new(Source::new("technique", content));
        Text { content: source.text().to_owned(), span: 0..source.text().len(), source }
    }

    fn slice(&self, part: Span) -> Text {
        Text { content: self.content[part.clone()].to_owned(), source: self.source.clone(), span: self.place_of(part) }
    }

    /// Where `part` of the content is written. With escapes in it, that is only known to be somewhere in the whole.
    fn place_of(&self, part: Span) -> Span {
        match self.source.text()[self.span.clone()].find(&self.content) {
            Some(quotes) => self.span.start + quotes + part.start..self.span.start + quotes + part.end,
            None => self.span.clone(),
        }
    }

    pub fn error_at(&self, part: Span, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.place_of(part), message)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(0..self.content.len(), message)
    }
}
