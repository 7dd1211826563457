//! Why a store did not do its job.

use std::io;

use fewest_run::FolderError;

use crate::Version;

/// Marks the errors of the network, which may pass.
const PASSING: io::ErrorKind = io::ErrorKind::ConnectionAborted;

/// Marks an answer that says to try later.
const BUSY: io::ErrorKind = io::ErrorKind::ResourceBusy;

/// Why a store did not do its job. No message holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address, the credentials or the content are wrong.
    #[error("{0}")]
    Refused(String),
    /// Someone else has pushed since.
    #[error("{name} is at version {} of {}, but these results build on {}", latest.number, latest.time, base_of(*base))]
    Conflict {
        /// The baseline.
        name: String,
        /// The version that the push was to follow; 0 for none.
        base: u64,
        /// The version that it would have replaced unseen.
        latest: Box<Version>,
    },
    /// The disk or the network failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn base_of(number: u64) -> String {
    if number == 0 { "none".to_owned() } else { format!("version {number}") }
}

impl Error {
    /// Whether the same request may succeed a moment later.
    pub(crate) fn may_pass(&self) -> bool {
        matches!(self, Error::Io(error) if matches!(error.kind(), PASSING | BUSY))
    }

    /// Whether the other side has answered, and has said to try later.
    pub(crate) fn is_busy(&self) -> bool {
        matches!(self, Error::Io(error) if error.kind() == BUSY)
    }
}

/// An error that is worth another try.
pub(crate) fn passing(message: String) -> io::Error {
    io::Error::new(PASSING, message)
}

/// An answer that says to try later.
pub(crate) fn busy(message: String) -> io::Error {
    io::Error::new(BUSY, message)
}

/// Adds to an error what it is about.
pub(crate) fn about(what: impl std::fmt::Display) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{what}: {error}"))
}

impl From<FolderError> for Error {
    fn from(error: FolderError) -> Error {
        match error {
            FolderError::Refused { .. } => Error::Refused(error.to_string()),
            FolderError::Io(error) => Error::Io(error),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> io::Error {
        if let Error::Io(error) = error { error } else { io::Error::other(error.to_string()) }
    }
}
