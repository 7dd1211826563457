//! Typed expressions and their solver: over finite domains here, and over wide numbers in [`symbolic`].

mod clauses;
mod distance;
mod evaluate;
mod expr;
mod range;
mod solver;
pub mod symbolic;

pub use clauses::{Clause, Literal, clauses};
pub use distance::Distance;
pub use expr::{Arithmetic, Comparison, Expr, Level, Value};
pub use solver::{MOST_CONFLICTS, Solver, TooHard, unless_too_hard, within_conflicts};
