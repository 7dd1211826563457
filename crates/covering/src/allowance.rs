//! How much work a search may do.
//!
//! Work is counted in *steps*, so that a result never depends on the machine. Each loop charges about one step for
//! every two nanoseconds that it takes on a present-day processor.

use std::time::{Duration, Instant};

use crate::request::{Progress, Watcher};

/// Turns a time limit into a number of steps to plan with; the clock alone ends such a search.
const STEPS_PER_SECOND: f64 = 5e8;

/// A budget, and how much of it is spent.
#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub steps: u64,
    pub spent: u64,
    /// The start and length of the time that takes the place of `steps`.
    period: Option<(Instant, Duration)>,
    pub threads: usize,
    /// The bytes that the books of one search may take.
    pub memory: u64,
    /// A size at which the search may stop.
    pub enough: usize,
    watcher: &'a dyn Watcher,
    /// The rows that other jobs add to the size that is reported, if any is.
    other_rows: Option<usize>,
}

impl<'a> Allowance<'a> {
    pub fn new(threads: usize, memory: u64, watcher: &'a dyn Watcher) -> Allowance<'a> {
        Allowance { steps: 0, spent: 0, period: None, threads, memory, enough: 0, watcher, other_rows: None }
    }

    /// A new budget of so many steps, which reports nothing.
    pub fn of_steps(&self, steps: u64) -> Allowance<'a> {
        Allowance { steps, spent: 0, period: None, enough: 0, other_rows: None, ..*self }
    }

    /// A new budget that ends after some time from now.
    pub fn of_time(&self, time: Duration) -> Allowance<'a> {
        let steps = (time.as_secs_f64() * STEPS_PER_SECOND * self.threads as f64) as u64;
        Allowance { period: Some((Instant::now(), time)), ..self.of_steps(steps) }
    }

    /// A new budget with a share of what this one has left.
    pub fn part(&self, share: f64) -> Allowance<'a> {
        match self.period {
            Some((start, time)) => self.of_time(time.saturating_sub(start.elapsed()).mul_f64(share)),
            None => self.of_steps((self.left() as f64 * share) as u64),
        }
    }

    /// The budget for a job whose rows, with `other_rows`, are the user's suite, of which `enough` is a good size.
    pub fn reporting(self, other_rows: usize, enough: usize) -> Allowance<'a> {
        Allowance { other_rows: Some(other_rows), enough: enough.saturating_sub(other_rows), ..self }
    }

    pub fn is_timed(&self) -> bool {
        self.period.is_some()
    }

    /// The share that is spent.
    pub fn share(&self) -> f64 {
        let (spent, whole) = match self.period {
            Some((start, time)) => (start.elapsed().as_secs_f64(), time.as_secs_f64()),
            None => (self.spent as f64, self.steps as f64),
        };
        if spent < whole { spent / whole } else { 1.0 }
    }

    pub fn left(&self) -> u64 {
        (self.steps as f64 * (1.0 - self.share())) as u64
    }

    /// Whether the user or the clock has ended the search, which cuts short even a piece of work that was begun.
    pub fn is_interrupted(&self) -> bool {
        self.watcher.wants_stop() || self.is_timed() && self.share() >= 1.0
    }

    pub fn is_spent(&self) -> bool {
        self.left() == 0 || self.watcher.wants_stop()
    }

    pub fn report(&self, rows: usize) {
        if let Some(other_rows) = self.other_rows {
            self.watcher.report(Progress::Searching { rows: rows + other_rows, share: self.share() });
        }
    }
}
