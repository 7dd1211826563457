//! What a version consists of, and which blob holds each piece.
//!
//! A large output is a blob of its own. Small ones are bundled, as a request or a synced file for each would cost far
//! more than their bytes.

use std::collections::{BTreeMap, HashSet};

use fewest_run::Results;
use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::version::parse;

/// Enough for two million outputs.
pub const LONGEST_INDEX: u64 = 256 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub version: u64,
    /// The files besides the outputs, by their paths in the folder.
    pub files: BTreeMap<String, Blob>,
    /// Between them they hold every file and every output.
    pub blobs: Vec<Holder>,
}

/// A blob, and those of its pieces that the version needs.
#[derive(Debug, Serialize, Deserialize)]
pub struct Holder {
    pub blob: Blob,
    /// Each with its offset, in ascending order.
    pub pieces: Vec<(u64, Blob)>,
}

impl Index {
    /// The error is the rest of a sentence about the version.
    pub fn parse(json: &[u8]) -> Result<Index, String> {
        let index: Index = parse(json)?;
        if let Some(name) = index.files.keys().find(|name| !Results::is_file_name(name)) {
            return Err(format!("names the file `{}`, which is no part of results", name.escape_debug()));
        }
        if let Some(name) = Results::FILES.into_iter().find(|&name| !index.files.contains_key(name)) {
            return Err(format!("lacks {name}"));
        }
        let pieces: HashSet<_> = index.pieces().collect();
        let is_whole =
            index.files.values().all(|file| pieces.contains(file)) && index.blobs.iter().all(Holder::is_sound);
        is_whole.then_some(index).ok_or_else(|| "is damaged: its index does not add up".to_owned())
    }

    pub fn pieces(&self) -> impl Iterator<Item = Blob> {
        self.blobs.iter().flat_map(|holder| &holder.pieces).map(|piece| piece.1)
    }

    /// The size of the files and the distinct outputs.
    pub fn bytes(&self) -> u64 {
        self.pieces().fold(0, |sum, piece| sum.saturating_add(piece.size))
    }
}

impl Holder {
    /// Whether the pieces lie inside the blob, one after the other.
    fn is_sound(&self) -> bool {
        let after = |end: u64, &(offset, piece): &(u64, Blob)| offset.checked_add(piece.size).filter(|_| offset >= end);
        self.pieces.iter().try_fold(0, after).is_some_and(|end| end <= self.blob.size)
    }
}
