//! Suites of tests for decision tables, and their files.

mod read;
mod tck;
mod write;

use fewest_model::Diagnostic;

use crate::value::Value;

/// A test as a file states it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// A record of the inputs.
    pub inputs: Value,
    /// A record of the outputs that it expects, which may be none.
    pub expected: Value,
}

/// A suite that was read.
#[derive(Clone, Debug)]
pub struct CaseFile {
    /// The tests.
    pub cases: Vec<Case>,
    /// Names in the file that the model does not have, and inputs that no test gives.
    pub warnings: Vec<Diagnostic>,
}
