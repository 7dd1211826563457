//! Typed expressions over variables with finite domains, one evaluator and one solver.

mod clauses;
mod distance;
mod evaluate;
mod expr;
mod solver;

pub use clauses::{Clause, Literal, clauses};
pub use distance::Distance;
pub use expr::{Arithmetic, Comparison, Expr, Level, Value};
pub use solver::Solver;
