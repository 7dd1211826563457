//! Parameter models, suites, their files, and diagnostics that point at the mistake.

mod coverage;
mod interactions;
mod space;

pub use coverage::Coverage;
pub use interactions::{Block, Quota};
pub use space::{Choice, Constraint, Group, Origin, Parameter, PartialRow, Row, Space};
