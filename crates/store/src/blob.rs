//! Content that is known by its hash.

use std::cell::Cell;
use std::io::{self, Read, Write};

use blake3::{Hash, Hasher};
use serde::{Deserialize, Serialize};

/// The bytes that move at a time. A power of two lets the hash use whole vectors.
pub const CHUNK: usize = 256 << 10;

thread_local! {
/// A new buffer for each small output would cost as much as copying it.
static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// The BLAKE3 hash and the size of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    #[serde(with = "fewest_run::hex_hash")]
    pub hash: Hash,
    pub size: u64,
}

impl Blob {
    pub fn of(bytes: &[u8]) -> Blob {
        Blob { hash: blake3::hash(bytes), size: bytes.len() as u64 }
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Blob> {
        let mut hasher = Hasher::new();
        hasher.update_reader(reader)?;
        Ok(Blob { hash: hasher.finalize(), size: hasher.count() })
    }

    /// Reads this blob from `source`, and withholds its end unless all of it matches the hash.
    ///
    /// So whoever expects the whole size never gets wrong content.
    pub fn checked<R: Read>(self, source: R) -> Checked<R> {
        Checked { blob: self, source, hasher: Hasher::new() }
    }

    /// Copies this blob from `source`, and fails unless it matches the hash.
    pub fn copy(self, source: impl Read, sink: &mut impl Write) -> io::Result<()> {
        let (mut checked, mut buffer) = (self.checked(source), BUFFER.take());
        buffer.resize(CHUNK, 0);
        while let count @ 1.. = checked.read(&mut buffer)? {
            sink.write_all(&buffer[..count])?;
        }
        BUFFER.set(buffer);
        Ok(())
    }
}

pub struct Checked<R> {
    blob: Blob,
    source: R,
    hasher: Hasher,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |how| {
            io::Error::new(io::ErrorKind::InvalidData, format!("the content {:.12} {how}", self.blob.hash.to_hex()))
        };
        let count = (self.blob.size - self.hasher.count()).min(buffer.len() as u64) as usize;
        let is_short = |error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
        let read = self.source.read_exact(&mut buffer[..count]);
        read.map_err(|error| if is_short(&error) { damaged("is cut off") } else { error })?;
        self.hasher.update(&buffer[..count]);
        if self.hasher.count() == self.blob.size && self.hasher.finalize() != self.blob.hash {
            return Err(damaged("does not match its hash"));
        }
        Ok(count)
    }
}
