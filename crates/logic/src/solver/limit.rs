//! Ends a job whose conditions are too hard a puzzle.
//!
//! Questions are asked deep inside every engine, and none has a use for the answer "unknown". So a solver that gives up
//! unwinds to the caller that set the limit, and no guess can get into a result.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The limit that the command and the Python package set.
pub const MOST_CONFLICTS: u64 = 200_000;

thread_local! {
    static LIMIT: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// One question to a [`Solver`](super::Solver) was still open after so many conflicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooHard(pub u64);

impl fmt::Display for TooHard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let TooHard(conflicts) = self;
        write!(formatter, "the conditions are too hard a puzzle: the search for one test met {conflicts} dead ends")
    }
}

impl std::error::Error for TooHard {}

/// Does a job in which each solver that this thread makes may meet so many conflicts over one question.
///
/// Outside such a job, a solver searches until it knows.
pub fn within_conflicts<T>(conflicts: u64, job: impl FnOnce() -> T) -> Result<T, TooHard> {
    let outer = LIMIT.replace(conflicts);
    let outcome = catch_unwind(AssertUnwindSafe(job));
    LIMIT.set(outer);
    outcome.map_err(|cause| *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

pub(super) fn current() -> u64 {
    LIMIT.get()
}

pub(super) fn give_up(conflicts: u64) -> ! {
    resume_unwind(Box::new(TooHard(conflicts)))
}
