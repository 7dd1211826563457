//! The ledger as a file: a line with the version, a CRC-32 of the rest, and the rest in postcard's encoding.

use std::path::Path;
use std::{fs, io};

use super::Ledger;

const KIND: &[u8] = b"fewest history ";

const VERSION: &[u8] = b"1\n";

/// Why a file gives no ledger.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    /// There is none.
    #[error("does not exist yet")]
    Missing,
    /// It starts as a history does, but is cut short or altered.
    #[error("is damaged")]
    Damaged,
    /// Another version of the format.
    #[error("is from another version of fewest")]
    OtherVersion,
    /// It does not start as a history does, so it may be a file that the user needs.
    #[error("is damaged, or no history")]
    Foreign,
    /// The system refuses to read it.
    #[error("cannot be read ({0})")]
    Unreadable(io::Error),
}

impl Ledger {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Ledger, Unusable> {
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Unusable::Missing),
            Ok(found) if !found.is_file() => Err(Unusable::Foreign),
            _ => Ledger::from_bytes(&fs::read(path).map_err(Unusable::Unreadable)?),
        }
    }

    /// Reads what [`Ledger::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Ledger, Unusable> {
        let or_cut = |start: &[u8], own, other| if start.starts_with(own) { Unusable::Damaged } else { other };
        let rest = bytes.strip_prefix(KIND).ok_or_else(|| or_cut(KIND, bytes, Unusable::Foreign))?;
        let rest = rest.strip_prefix(VERSION).ok_or_else(|| or_cut(VERSION, rest, Unusable::OtherVersion))?;
        let checked = rest.split_first_chunk().filter(|(sum, rest)| u32::from_le_bytes(**sum) == crc32fast::hash(rest));
        let ledger = checked.and_then(|(_, rest)| postcard::from_bytes::<Ledger>(rest).ok());
        ledger.filter(|own| own.has_all_its_lines() && own.forecast.is_sound()).ok_or(Unusable::Damaged)
    }

    /// The content of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let rest = postcard::to_allocvec(self).expect("a ledger is plain data");
        [KIND, VERSION, &crc32fast::hash(&rest).to_le_bytes(), &rest].concat()
    }

    /// Replaces the file at `path` in one step, so that another session reads either ledger whole.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        fewest_model::files::store(path, &self.to_bytes())
    }
}
