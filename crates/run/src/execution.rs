//! What one run of a target leaves behind.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Outcome, Output};

/// The name of standard output among an execution's outputs.
pub const STDOUT: &str = "standard output";

/// The name of standard error.
pub const STDERR: &str = "standard error";

/// What the name of an output file starts with; its path below the scratch folder follows.
pub const FILE: &str = "file ";

/// How an execution ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// By itself, with this exit code.
    Exit(i32),
    /// By this signal or fault.
    Crash(String),
    /// At its time limit.
    Timeout,
    /// At the limit on its output.
    Flood,
    /// Before it began, for this reason.
    CouldNotStart(String),
}

/// One run of one test.
#[derive(Clone, Debug)]
pub struct Execution {
    /// How it ended.
    pub end: End,
    /// What it wrote, by name. A stream that stayed empty may be left out.
    pub outputs: BTreeMap<String, Output>,
    /// How long it took.
    pub duration: Duration,
}

impl Execution {
    /// An execution without outputs that took no time.
    pub fn ended(end: End) -> Execution {
        Execution { end, outputs: BTreeMap::new(), duration: Duration::ZERO }
    }

    /// The outcome, if the end settles it whatever a reference does.
    pub fn mishap(&self) -> Option<Outcome> {
        match &self.end {
            End::Exit(_) => None,
            End::Crash(signal) => Some(Outcome::Crash(signal.clone())),
            End::Timeout => Some(Outcome::TimeOut),
            End::Flood => Some(Outcome::Fail(End::Flood.to_string())),
            End::CouldNotStart(why) => Some(Outcome::CouldNotStart(why.clone())),
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            End::Exit(code) => write!(out, "exit code {code}"),
            End::Crash(signal) => write!(out, "{signal}"),
            End::Timeout => write!(out, "a time-out"),
            End::Flood => write!(out, "too much output"),
            End::CouldNotStart(_) => write!(out, "no start"),
        }
    }
}
