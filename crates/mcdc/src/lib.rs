//! Modified condition/decision coverage: measures it, reaches it with few tests, and reduces a suite without losing it.
//!
//! Every kind of model ends in a [`Suite`]: decisions, and for each test the [`Evaluation`]s that it caused. A condition
//! is covered by a *pair* of evaluations which shows that it changes the outcome by itself.
//!
//! ```
//! use fewest_mcdc::{Criterion, Formulas};
//! use fewest_model::Source;
//!
//! let formulas = Formulas::parse(&Source::new("alarm.bool", "alarm = armed & (door | high)"))?;
//! let suite = formulas.generate(Criterion::UniqueCause, 0).suite;
//! assert_eq!(suite.tests.len(), 4);
//! assert_eq!(suite.measure().covered, 3);
//! # Ok::<(), fewest_model::Diagnostics>(())
//! ```

mod construction;
mod evaluation;
mod formula;
mod formulas;
mod generate;
mod masking;
mod outline;
mod pairs;
mod parse;
mod recording;
mod reduce;
mod report;
mod suite;

pub use evaluation::{Evaluation, MOST_CONDITIONS};
pub use formula::Formula;
pub use formulas::{Formulas, Generated};
pub use pairs::Criterion;
pub use recording::{RECORDING_ENDING, Recorder};
pub use reduce::Reduction;
pub use report::{ConditionReport, DecisionReport, Half, Reference, Report, Status};
pub use suite::{Condition, Decision, Suite, Test, Values};

type Random = rand_xoshiro::Xoshiro256PlusPlus;
type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::FixedState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::FixedState>;

/// The version of suite files, recordings and reports.
const VERSION: u32 = 1;
