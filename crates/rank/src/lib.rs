//! Orders tests so that the best come first.

mod greedy;

pub use greedy::best_first;
