//! Bytes that a target wrote. Small outputs stay in memory, and large ones on the disk.

use std::any::Any;
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use blake3::Hash;
use tempfile::NamedTempFile;

use crate::results::Remote;

/// The most bytes of one stream that are kept in memory.
const MOST_IN_MEMORY: usize = 256 << 10;

/// Keeps a temporary file or folder for as long as an output lies in it.
pub(crate) type Keeper = Arc<dyn Any + Send + Sync>;

/// One stream or file. Clones share the content.
#[derive(Clone, Debug)]
pub struct Output {
    hash: Hash,
    size: u64,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Bytes(Arc<[u8]>),
    File { path: PathBuf, keeper: Option<Keeper>, remote: Option<Arc<Remote>> },
}

impl Output {
    /// An output in memory.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Output {
        let bytes = bytes.into();
        Output { hash: blake3::hash(&bytes), size: bytes.len() as u64, content: Content::Bytes(bytes) }
    }

    /// The file at `path`, which must stay as it is while `keeper` lives.
    pub fn of_file(path: PathBuf, keeper: Arc<dyn Any + Send + Sync>) -> io::Result<Output> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(File::open(&path)?)?;
        let content = Content::File { path, keeper: Some(keeper), remote: None };
        Ok(Output { hash: hasher.finalize(), size: hasher.count(), content })
    }

    /// An output of a results folder, which is neither fetched nor opened before it is needed.
    pub(crate) fn stored(path: PathBuf, hash: Hash, size: u64, remote: Option<Arc<Remote>>) -> Output {
        let content = Content::File { path, keeper: None, remote };
        if size == 0 { Output::new([]) } else { Output { hash, size, content } }
    }

    /// The BLAKE3 hash of the content.
    pub fn hash(&self) -> Hash {
        self.hash
    }

    /// The number of bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The whole content.
    pub fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        match &self.content {
            Content::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
            // It was hashed in this run, and is kept as it is.
            Content::File { path, keeper: Some(_), .. } => fs::read(path).map(Cow::Owned).map_err(about(path)),
            Content::File { path, .. } => {
                self.fetch()?;
                let bytes = fs::read(path).map_err(about(path))?;
                self.verify(blake3::hash(&bytes)).map(|()| Cow::Owned(bytes))
            }
        }
    }

    /// The content from byte `start` on.
    pub fn reader(&self, start: u64) -> io::Result<Box<dyn Read + '_>> {
        match &self.content {
            Content::Bytes(bytes) => Ok(Box::new(&bytes[start.min(self.size) as usize..])),
            Content::File { path, .. } => {
                self.fetch()?;
                let mut file = File::open(path).map_err(about(path))?;
                file.seek(SeekFrom::Start(start))?;
                Ok(Box::new(file))
            }
        }
    }

    /// At most `most` bytes from byte `start` on.
    pub fn part(&self, start: u64, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(start)?.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Writes the content, and fails if it is not what the hash says.
    pub fn copy_to(&self, sink: &mut impl Write) -> io::Result<()> {
        if let Content::Bytes(bytes) = &self.content {
            return sink.write_all(bytes);
        }
        let (mut reader, mut hasher, mut buffer) = (self.reader(0)?, blake3::Hasher::new(), vec![0; 1 << 16]);
        while let count @ 1.. = reader.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
            sink.write_all(&buffer[..count])?;
        }
        self.verify(hasher.finalize())
    }

    fn fetch(&self) -> io::Result<()> {
        match &self.content {
            Content::File { path, remote: Some(remote), .. } => remote.fetch(self.hash, path),
            _ => Ok(()),
        }
    }

    fn verify(&self, found: Hash) -> io::Result<()> {
        match &self.content {
            Content::File { path, .. } if found != self.hash => {
                Err(about(path)(io::Error::new(io::ErrorKind::InvalidData, "the content does not match its hash")))
            }
            _ => Ok(()),
        }
    }
}

/// Adds a file's name to an error.
pub(crate) fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Gathers a stream into an [`Output`].
#[derive(Default)]
pub(crate) struct Collector {
    head: Vec<u8>,
    spilled: Option<NamedTempFile>,
    size: u64,
}

impl Collector {
    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.size += bytes.len() as u64;
        if let Some(file) = &mut self.spilled {
            return file.write_all(bytes);
        }
        self.head.extend_from_slice(bytes);
        if self.head.len() > MOST_IN_MEMORY {
            self.spilled.insert(NamedTempFile::with_prefix("fewest-")?).write_all(&self.head)?;
        }
        Ok(())
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn finish(self) -> io::Result<Output> {
        match self.spilled.map(NamedTempFile::into_temp_path) {
            Some(path) => Output::of_file(path.to_path_buf(), Arc::new(path)),
            None => Ok(Output::new(self.head)),
        }
    }

    /// Only the start, for a stream that was cut off anyway.
    pub fn abandon(mut self) -> Output {
        self.head.truncate(MOST_IN_MEMORY);
        Output::new(self.head)
    }
}
