//! Typed expressions over variables with finite domains, one evaluator and one solver.

mod expr;

pub use expr::{Arithmetic, Comparison, Expr, Level, Value};
