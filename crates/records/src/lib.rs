//! Reads what coverage tools, test runners and git have recorded of a suite, and writes orders for those runners.
//!
//! [`gather`] joins any mix of such files into the evidence that a technique ranks by:
//!
//! ```no_run
//! use fewest_rank::Technique;
//! use fewest_records::{Sources, gather};
//!
//! let inputs = vec![".coverage".into(), "junit.xml".into()];
//! let suite = gather(&Sources { inputs, diff: Some("main".into()), ..Sources::default() })?;
//! for test in suite.order(&Technique::built_in("default").unwrap())? {
//!     println!("{}", suite.names[test]);
//! }
//! # Ok::<(), fewest_model::Diagnostics>(())
//! ```

mod change;
pub mod collect;
mod coverage;
mod data;
mod gather;
mod history;
mod input;
pub mod ledger;
mod list;
mod names;
mod runners;
mod sheet;
mod xml;

pub use coverage::pairs::Paired;
pub use gather::{Gathered, Known, Sources, gather, is_model};
pub use runners::{Runner, Unknown};

/// Names in the order of their first mention.
type Names = indexmap::IndexSet<String, foldhash::fast::RandomState>;

/// The number of `name`, which is added if it is new.
fn number_of(names: &mut Names, name: &str) -> usize {
    names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0)
}
