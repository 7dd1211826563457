//! What a caller asks of the generator, and what it gets back.

use std::time::Duration;

use fewest_model::PartialRow;

/// What kind of suite to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Every valid combination stands in some row.
    #[default]
    Covering,
    /// Also, no two combinations stand in just the same rows, unless the constraints force them to.
    Locating,
}

/// How long to look for a smaller suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Stop soon after the first complete suite.
    Fast,
    /// This many times the default number of steps.
    Effort(u32),
    /// Until this much time has passed: the one budget whose result depends on the machine.
    Time(Duration),
}

/// A request for a suite.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many parameters each combination joins.
    pub strength: usize,
    /// What kind of suite to make.
    pub method: Method,
    /// How long to search.
    pub budget: Budget,
    /// Stop searching as soon as a complete suite has no more rows than this.
    pub enough: usize,
    /// Chooses among suites that are about equally good.
    pub seed: u64,
    /// The most threads to use.
    pub threads: usize,
    /// Rows to keep, first and in this order. The model's own seeds follow, unless a kept row holds them.
    pub keep: Vec<PartialRow>,
    /// The most rows that the suite may have, even if that leaves combinations out.
    pub most_rows: Option<usize>,
    /// The bytes of memory that the job may take.
    pub memory: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            strength: 2,
            method: Method::Covering,
            budget: Budget::Effort(1),
            enough: 0,
            seed: 0,
            threads: 1,
            keep: Vec::new(),
            most_rows: None,
            memory: 4 << 30,
        }
    }
}

/// How far the generator has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// There is no complete suite yet.
    Building {
        /// The share of the construction that is done, from 0 to 1.
        share: f64,
    },
    /// There is a complete suite, and a smaller one is being sought.
    Searching {
        /// The size of the best suite so far.
        rows: usize,
        /// The share of the budget that is spent, from 0 to 1.
        share: f64,
    },
}

/// Follows a run of the generator, and may end it.
pub trait Watcher: Sync {
    /// Hears of progress, many times a second.
    fn report(&self, _progress: Progress) {}

    /// Whether to stop now with the best complete suite so far.
    fn wants_stop(&self) -> bool {
        false
    }
}

/// A watcher that lets the generator run to its end.
#[derive(Clone, Copy, Debug)]
pub struct Unwatched;

impl Watcher for Unwatched {}

/// What became of a row that was to be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kept {
    /// Its place in the new suite.
    pub row: usize,
    /// The parameters whose given values had to change, because the model forbids the row as it was.
    pub changed: Vec<usize>,
}

/// A suite, and what is known about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generated {
    /// The tests: kept rows first, then the others, best first. A cell is open only for a result that nothing forces.
    pub rows: Vec<PartialRow>,
    /// How many combinations the model owes.
    pub required: u64,
    /// How many of them the rows hold; all, unless `most_rows` was too few.
    pub covered: u64,
    /// Whether rows were left out to stay within `most_rows`. Such a suite need not be locating.
    pub is_cut: bool,
    /// No complete suite that has the kept rows is smaller than this.
    pub lower_bound: usize,
    /// One entry for each row of `Options::keep`.
    pub kept: Vec<Kept>,
}

/// Why there is no suite.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GenerateError {
    /// The constraints contradict each other.
    #[error("no test can satisfy the constraints")]
    Contradiction,
    /// The job needs more memory than it may take.
    #[error("about {combinations:.1e} combinations need about {bytes:.1e} bytes of memory")]
    TooLarge {
        /// How many combinations there are, valid or not.
        combinations: f64,
        /// An estimate of the memory that they need.
        bytes: f64,
        /// The highest strength that would fit, if any.
        fitting_strength: Option<usize>,
    },
    /// More rows are to be kept than the suite may have.
    #[error("{kept} tests are to be kept, but the suite may have only {most_rows}")]
    TooManyKept {
        /// How many rows are to be kept.
        kept: usize,
        /// The limit.
        most_rows: usize,
    },
    /// The watcher stopped the run before there was a complete suite.
    #[error("stopped before the first complete suite")]
    Stopped,
}
