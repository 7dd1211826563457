//! The few operations that every kind of place offers.

pub mod bucket;
pub mod client;
pub mod folder;
mod web;

use std::io::Read;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::blob::Blob;

/// A baseline's folders, which are the same on a disk and in a bucket. The first also marks a folder as a baseline's.
const VERSIONS: &str = "fewest-versions";
const BLOBS: &str = "blobs";

/// Where a baseline stands, and what its place allows.
#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    /// The number of the latest version, or 0.
    pub latest: u64,
    pub may_push: bool,
    /// The most for one version.
    pub most_bytes: Option<u64>,
    pub most_blob_bytes: Option<u64>,
}

/// One baseline in some place. Each call may be repeated.
pub trait Backend: Send + Sync {
    fn state(&self) -> Result<State, Error>;

    /// The record of a version.
    fn version(&self, number: u64) -> Result<Option<Vec<u8>>, Error>;

    /// Whether the blob is there with its whole size.
    fn has(&self, blob: Blob) -> Result<bool, Error>;

    /// A range of a blob, which must not be empty. The caller checks what it reads.
    fn get(&self, blob: Blob, range: Range<u64>) -> Result<Box<dyn Read + Send>, Error>;

    /// Comes before the first write of a push.
    fn prepare(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Stores a blob if `content` matches its hash and size, and otherwise nothing.
    fn put(&self, blob: Blob, content: &mut dyn Read) -> Result<(), Error>;

    /// Makes a version, unless its number is taken.
    fn commit(&self, number: u64, record: &[u8]) -> Result<bool, Error>;
}

fn version_key(number: u64) -> String {
    format!("{VERSIONS}/{number}.json")
}

/// The number of the version whose file has this name.
fn version_number(name: &str) -> Option<u64> {
    name.strip_suffix(".json")?.parse().ok()
}

fn blob_key(blob: Blob) -> String {
    format!("{BLOBS}/{}", blob.hash)
}

fn lost(name: &str, blob: Blob) -> Error {
    Error::Refused(format!(
        "{name} is damaged: it has lost {}; pushing the same results again restores that",
        blob_key(blob)
    ))
}
