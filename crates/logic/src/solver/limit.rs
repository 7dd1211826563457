//! Ends a job whose conditions are too hard a puzzle.
//!
//! Questions are asked deep inside every engine, and none has a use for the answer "unknown". So a solver that gives up
//! unwinds to the caller that set the limit, and no guess can get into a result.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The limit that the command and the Python package set.
pub const MOST_CONFLICTS: u64 = 200_000;

/// All questions to one solver may take so many times the conflicts of one.
const HARDEST_QUESTIONS: u64 = 10;

/// So many conflicts of each question are not added up, as a large job asks any number of easy ones.
const FREE_CONFLICTS: u64 = 200;

thread_local! {
    static LIMIT: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// A [`Solver`](super::Solver) gave up after so many conflicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooHard(pub u64);

impl fmt::Display for TooHard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let TooHard(conflicts) = self;
        write!(formatter, "the conditions are too hard a puzzle: the search for valid tests met {conflicts} dead ends")
    }
}

impl std::error::Error for TooHard {}

/// Does a job in which each solver that this thread makes may meet so many conflicts over one question, and ten times
/// as many over all hard ones.
///
/// Outside such a job, and in a program that aborts on a panic, a solver searches until it knows.
pub fn within_conflicts<T>(conflicts: u64, job: impl FnOnce() -> T) -> Result<T, TooHard> {
    let outer = LIMIT.replace(if cfg!(panic = "unwind") { conflicts } else { u64::MAX });
    let outcome = catch_unwind(AssertUnwindSafe(job));
    LIMIT.set(outer);
    outcome.map_err(|cause| *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Does a part of a job that the rest can do without, under the job's limit.
pub fn unless_too_hard<T>(part: impl FnOnce() -> T) -> Option<T> {
    within_conflicts(LIMIT.get(), part).ok()
}

/// The conflicts that one solver may meet.
pub(super) struct Limit {
    each: u64,
    spent: u64,
}

impl Limit {
    pub fn current() -> Limit {
        Limit { each: LIMIT.get(), spent: 0 }
    }

    pub fn of_one_question(&self) -> u64 {
        self.each
    }

    /// Books a question that has `left` some of its conflicts.
    pub fn book(&mut self, left: u64) {
        self.spent += (self.each - left).saturating_sub(FREE_CONFLICTS);
        if self.spent > self.each.saturating_mul(HARDEST_QUESTIONS) {
            give_up(self.each * HARDEST_QUESTIONS)
        }
    }
}

pub(super) fn give_up(conflicts: u64) -> ! {
    resume_unwind(Box::new(TooHard(conflicts)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_questions_add_up_and_easy_ones_do_not() {
        let ask = |count: usize, conflicts: u64| {
            within_conflicts(1000, || {
                let mut limit = Limit::current();
                (0..count).for_each(|_| limit.book(1000 - conflicts));
            })
        };
        assert_eq!([ask(100_000, 200), ask(20, 700), ask(21, 700)], [Ok(()), Ok(()), Err(TooHard(10_000))]);
    }
}
