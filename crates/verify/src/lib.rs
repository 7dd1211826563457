//! Checks models and suites with plain code that shares no tables with the generator, so one bug cannot fool both.
//!
//! A valid row satisfies every constraint and holds at most one negative value. That value masks the rest of its
//! row, so the row counts only for the combinations that include it.

mod blame;
mod check;
mod cover;
mod locate;
mod numbers;
mod owed;
mod possible;
mod progress;
mod rows;
mod rules;
mod size;
mod validity;

pub use check::{Finding, FindingKind, check, contradiction};
pub use cover::{CoverReport, cover};
pub use locate::{LocatingReport, indistinguishable};
pub use numbers::cover_suite;
pub use progress::{Progress, first_holders, progress};
pub use size::TooLarge;
pub use validity::{Flaw, InvalidRow};

/// Parameters, each with a level, in model order.
pub type Combination = Vec<(usize, fewest_logic::Level)>;
