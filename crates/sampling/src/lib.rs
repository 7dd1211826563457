//! Random and quasirandom points, and tests drawn with them.
//!
//! A [`Sequence`] gives points of the unit cube, and [`sample`] turns them into valid tests of a parameter model.

mod rows;
mod sequence;

pub use rows::{Profile, SampleError, Sampled, sample};
pub use sequence::{Method, Points, Sequence, SequenceError, share_of};
