//! Parameter models, suites, their files, and diagnostics that point at the mistake.

mod coverage;
mod diagnostic;
pub mod files;
mod grid;
mod interactions;
mod listing;
mod range;
mod read;
mod recipe;
mod source;
mod space;
mod suite;
mod xml;

pub use coverage::Coverage;
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity, nearest};
pub use grid::{Cell, Grid, GridRow, is_workbook};
pub use interactions::{Block, Quota};
pub use listing::Listing;
pub use range::Range;
pub use read::{
    MOST_VALUES, Model, PictDeclarations, PictOptions, Syntax, decode_model, model_file, model_of_grids, parse_model,
    read_model,
};
pub use recipe::{Criteria, Part, Recipe, Template};
pub use source::{Source, Span, ending, read_bytes, read_bytes_up_to, rewind_standard_input};
pub use space::{Choice, Constraint, Group, Origin, Parameter, PartialRow, Row, Space};
pub use suite::{
    OwnColumn, Pick, Stray, Suite, SuiteFile, SuiteFormat, WriteError, github_matrix, parse_suite, read_suite,
    test_ids, unguarded,
};
