//! Local search on whole rows, all of them valid at all times.

mod descent;
mod gaps;
mod links;
pub mod locating;
pub mod most_coverage;
pub mod preferences;
pub mod race;
mod tally;
mod walk;
