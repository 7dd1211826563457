//! What a test comes to.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The verdict on one test. Two failures are the same failure if they are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", content = "detail", rename_all = "kebab-case")]
pub enum Outcome {
    /// Nothing is wrong.
    Pass,
    /// The target says that it failed, and how.
    Fail(String),
    /// The target and its reference disagree, and in what.
    Differ(String),
    /// The target was ended by this signal or fault.
    Crash(String),
    /// The target overran its time limit.
    #[serde(rename = "timeout")]
    TimeOut,
    /// The target or its reference never ran, and why.
    CouldNotStart(String),
    /// The same test came out in different ways.
    Flaky,
}

impl Outcome {
    /// The name of each kind, as reports spell it.
    pub const KINDS: [&str; 7] = ["pass", "fail", "differ", "crash", "timeout", "could-not-start", "flaky"];

    /// Which of [`Outcome::KINDS`] this is.
    pub fn kind(&self) -> &'static str {
        Outcome::KINDS[match self {
            Outcome::Pass => 0,
            Outcome::Fail(_) => 1,
            Outcome::Differ(_) => 2,
            Outcome::Crash(_) => 3,
            Outcome::TimeOut => 4,
            Outcome::CouldNotStart(_) => 5,
            Outcome::Flaky => 6,
        }]
    }

    /// Whether this is a failure that can have a cause.
    pub fn is_failure(&self) -> bool {
        !matches!(self, Outcome::Pass | Outcome::CouldNotStart(_) | Outcome::Flaky)
    }

    /// Takes in the outcome of another run of the same test.
    pub fn merge(&mut self, again: &Outcome) {
        if self != again {
            *self = Outcome::Flaky;
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Pass => write!(out, "passes"),
            Outcome::Fail(how) => write!(out, "fails with {how}"),
            Outcome::Differ(what) => write!(out, "differs in {what}"),
            Outcome::Crash(signal) => write!(out, "crashes with {signal}"),
            Outcome::TimeOut => write!(out, "times out"),
            Outcome::CouldNotStart(why) => write!(out, "could not start: {why}"),
            Outcome::Flaky => write!(out, "is flaky"),
        }
    }
}
