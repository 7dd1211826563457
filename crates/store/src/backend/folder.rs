//! A baseline in a folder, which a team's machines may share. The server keeps its baselines so too.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::{BLOBS, Backend, State, VERSIONS, blob_key, lost, version_key, version_number};
use crate::Error;
use crate::blob::Blob;
use crate::error::about;
use crate::version::LONGEST_RECORD;

/// The folder of files that are still being written.
pub const INCOMING: &str = ".fewest-incoming";

/// A file in there that has not grown for so long belongs to a push that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Folder {
    root: PathBuf,
    incoming: PathBuf,
}

pub fn is_store(path: &Path) -> bool {
    path.join(VERSIONS).is_dir()
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

impl Folder {
    pub fn alone(root: &Path) -> Folder {
        Folder { root: root.to_owned(), incoming: root.join(INCOMING) }
    }

    /// One of a server's. It does not come to exist before it has something to keep.
    pub fn among(parent: &Path, name: &str) -> Folder {
        Folder { root: parent.join(name), incoming: parent.join(INCOMING) }
    }

    /// The size of the blob with this hash.
    pub fn size(&self, hash: blake3::Hash) -> io::Result<Option<u64>> {
        Ok(unless_absent(self.root.join(blob_key(Blob { hash, size: 0 })).metadata())?.map(|own| own.len()))
    }

    fn refuse_strange_folder(&self) -> Result<(), Error> {
        let refusal = |why| Err(Error::Refused(format!("{} {why}", self.root.display())));
        if self.root.is_file() {
            return refusal("is a file, and a baseline needs a folder");
        }
        // In this order, as a first push may make the folder at any moment.
        let is_used = unless_absent(self.root.read_dir())?.is_some_and(|mut entries| entries.next().is_some());
        match is_used && !is_store(&self.root) {
            true if fewest_run::Results::open(&self.root).is_ok() => refusal(
                "is a plain folder of results, which keeps no versions; `fewest accept` copies or replaces those",
            ),
            true => refusal("is not empty and holds no shared baseline; name a new or empty folder"),
            false => Ok(()),
        }
    }

    fn make_folders(&self) -> Result<(), Error> {
        self.refuse_strange_folder()?;
        let made = [VERSIONS, BLOBS].into_iter().try_for_each(|name| fs::create_dir_all(self.root.join(name)));
        Ok(made.map_err(about(self.root.display()))?)
    }

    /// A file that is on the disk with all that `fill` writes, and has no name yet that a reader would look for.
    fn written(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<NamedTempFile> {
        // Unlike a plain temporary file, this has the permissions that let a team read it.
        let mut file =
            tempfile::Builder::new().rand_bytes(16).make_in(&self.incoming, |name| File::create_new(name))?;
        fill(file.as_file_mut())?;
        file.as_file().sync_data().map(|()| file)
    }

    /// Makes the names in a folder last through a power cut, on systems that can open a folder.
    fn sync(&self, folder: &str) -> io::Result<()> {
        match File::open(self.root.join(folder)).map(|own| own.sync_all()) {
            Ok(Err(error)) if error.kind() != io::ErrorKind::InvalidInput => Err(error),
            _ => Ok(()),
        }
    }
}

impl Backend for Folder {
    fn state(&self) -> Result<State, Error> {
        self.refuse_strange_folder()?;
        let mut latest = 0;
        for entry in unless_absent(self.root.join(VERSIONS).read_dir())?.into_iter().flatten() {
            latest = latest.max(entry?.file_name().to_str().and_then(version_number).unwrap_or(0));
        }
        Ok(State { latest, may_push: true, most_bytes: None, most_blob_bytes: None })
    }

    fn version(&self, number: u64) -> Result<Option<Vec<u8>>, Error> {
        let (path, mut record) = (self.root.join(version_key(number)), Vec::new());
        let read = File::open(&path).and_then(|file| file.take(LONGEST_RECORD).read_to_end(&mut record));
        Ok(unless_absent(read).map_err(about(path.display()))?.map(|_| record))
    }

    fn has(&self, blob: Blob) -> Result<bool, Error> {
        Ok(self.size(blob.hash)? == Some(blob.size))
    }

    fn get(&self, blob: Blob, range: Range<u64>) -> Result<Box<dyn Read + Send>, Error> {
        let path = self.root.join(blob_key(blob));
        let file = unless_absent(File::open(&path)).map_err(about(path.display()))?;
        let mut file = file.ok_or_else(|| lost(&self.root.display().to_string(), blob))?;
        file.seek(SeekFrom::Start(range.start))?;
        Ok(Box::new(file.take(range.end - range.start)))
    }

    fn prepare(&self) -> Result<(), Error> {
        self.make_folders()?;
        fs::create_dir_all(&self.incoming).map_err(about(self.root.display()))?;
        let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        for entry in self.incoming.read_dir()?.flatten().filter(|entry| age(entry) > Some(ABANDONED)) {
            // It may be another user's.
            let _ = fs::remove_file(entry.path());
        }
        Ok(())
    }

    fn put(&self, blob: Blob, content: &mut dyn Read) -> Result<(), Error> {
        let file = self.written(|file| blob.copy(content, file))?;
        self.make_folders()?;
        Ok(file.persist(self.root.join(blob_key(blob))).map(drop).map_err(io::Error::from)?)
    }

    fn commit(&self, number: u64, record: &[u8]) -> Result<bool, Error> {
        let file = self.written(|file| file.write_all(record))?;
        [BLOBS, ".", ".."].into_iter().try_for_each(|folder| self.sync(folder))?;
        let is_made = match file.persist_noclobber(self.root.join(version_key(number))) {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => false,
            made => made.map(|_| true).map_err(io::Error::from)?,
        };
        Ok(self.sync(VERSIONS).map(|()| is_made)?)
    }
}
