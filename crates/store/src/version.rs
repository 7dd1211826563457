//! The small record whose creation commits a push.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::blob::Blob;

/// The version of the stored formats and of the protocol.
pub(crate) const FORMAT: u64 = 1;

/// The most bytes of a record.
pub(crate) const LONGEST_RECORD: u64 = 64 << 10;

/// One state of a baseline. It never changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    #[serde(rename = "version")]
    pub(crate) format: u64,
    /// The id of the baseline, which its first version chooses.
    pub baseline: String,
    /// Counts from 1.
    pub number: u64,
    /// When it was pushed, in RFC 3339 and by the pusher's clock.
    pub time: String,
    /// What the pusher said of it.
    pub message: String,
    /// Where the tests ran, such as `linux-x86_64`.
    pub platform: String,
    /// How many tests it has.
    pub tests: u64,
    /// The size of its files and its distinct outputs.
    pub bytes: u64,
    /// The hash of its log.
    pub results: String,
    pub(crate) index: Blob,
}

/// Reads JSON of ours. The error is the rest of a sentence about it.
pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    let damaged = |error: serde_json::Error| format!("is damaged: {}", error.to_string().escape_debug());
    match serde_json::from_slice(json).map_err(damaged)? {
        Head { version: FORMAT } => serde_json::from_slice(json).map_err(damaged),
        Head { version } => Err(format!("has format {version}, and this program reads format {FORMAT}")),
    }
}
