//! Per-test coverage, from any tool, as one matrix.

pub(crate) mod coveragepy;
pub(crate) mod go;
pub(crate) mod jacoco;
pub(crate) mod lcov;
pub(crate) mod matrix;
pub(crate) mod pairs;
mod recording;
pub(crate) mod suite;

use std::ops::Range;

use fewest_model::Diagnostic;
use fewest_rank::{Level, Matrix};
pub(crate) use recording::{Hit, Recording};

use crate::Names;

/// How to record coverage for each test, where the tool is not known.
pub(crate) const ANY_TOOL: &str = "record it with `pytest --cov --cov-context=test`, with `fewest collect` for Cargo, or as \
                                   one lcov file, Go profile or JaCoCo report for each test";

pub(crate) struct Covered {
    pub tests: Names,
    /// Has no column of zeros.
    pub matrix: Matrix,
    pub elements: Elements,
}

/// What the columns stand for.
pub(crate) enum Elements {
    /// The file's own numbers.
    Numbered(matrix::Numbering),
    Code {
        files: Vec<String>,
        sites: Vec<Site>,
    },
    Combinations,
}

/// An element of source code.
pub(crate) struct Site {
    pub file: usize,
    pub level: Level,
    pub lines: Range<u32>,
    /// Of a function.
    pub name: Option<String>,
}

pub(crate) fn not_per_test(name: &str, how: &str) -> Diagnostic {
    Diagnostic::error(format!("{name} does not say which test ran which line")).with_help(how)
}
