//! How a command ends, and the exit code that says so.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use fewest::logic::{MOST_CONFLICTS, within_conflicts};

use super::terminal;

/// What a command that did its job has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    AllIsWell,
    Findings,
}

/// Why a command did not do its job.
#[derive(Debug)]
pub enum Failure {
    /// The flags or files are wrong, or ask for too much.
    BadInput(String),
    /// The same, as diagnostics that are ready to print.
    Diagnosed(String),
    /// Something other than the input stood in the way.
    Unfinished(String),
}

impl Verdict {
    pub fn of(is_well: bool) -> Verdict {
        if is_well { Verdict::AllIsWell } else { Verdict::Findings }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Unfinished(error.to_string())
    }
}

/// Does a job, unless its conditions are too hard a puzzle.
pub fn within_reach<T>(job: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    within_conflicts(MOST_CONFLICTS, job).map_err(bad_input)?
}

/// An error that blames the flags or the files.
pub fn bad_input(error: impl Display) -> Failure {
    Failure::BadInput(error.to_string())
}

/// Diagnostics, which say `error:` themselves.
pub fn diagnosed(error: impl Display) -> Failure {
    Failure::Diagnosed(error.to_string())
}

/// Reports a failure, if it is one.
pub fn exit_code(outcome: Result<Verdict, Failure>) -> ExitCode {
    let (code, message) = match outcome {
        Ok(Verdict::AllIsWell) => return ExitCode::SUCCESS,
        Ok(Verdict::Findings) => return ExitCode::from(1),
        Err(Failure::BadInput(message)) => (2, format!("error: {message}")),
        Err(Failure::Diagnosed(report)) => (2, report),
        Err(Failure::Unfinished(message)) => (3, format!("error: {message}")),
    };
    terminal::say(message.trim_end());
    ExitCode::from(code)
}
