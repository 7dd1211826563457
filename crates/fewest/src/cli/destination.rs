//! Where `-o` sends data. A file is replaced whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::outcome::Failure;
use super::terminal;

/// As many links as Linux follows; a longer chain is a loop, and the system will say so.
const MOST_LINKS: usize = 40;

/// A place that was found to be writable.
pub enum Destination {
    Stdout,
    /// A pipe, a device or an inherited descriptor, which can be written but not replaced.
    Stream(PathBuf, File),
    /// A regular file, or the place for one, with links followed.
    File(PathBuf),
}

impl Destination {
    /// Finds out now whether `path` can be written, rather than after a long search. Leaves nothing behind.
    pub fn open(path: Option<&Path>) -> Result<Destination, Failure> {
        match path.filter(|&path| path != "-" && path != "/dev/stdout") {
            None => Ok(Destination::Stdout),
            Some(path) => Destination::probe(path).map_err(|error| cannot_write(path, &error)),
        }
    }

    fn probe(path: &Path) -> io::Result<Destination> {
        let target = follow_links(path);
        match OpenOptions::new().append(true).open(&target) {
            Ok(file) if is_descriptor(&target) || !file.metadata()?.is_file() => {
                return Ok(Destination::Stream(target, file));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ if target.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            _ => temporary_beside(&target)?,
        };
        Ok(Destination::File(target))
    }

    pub fn write(self, data: &[u8]) -> Result<(), Failure> {
        match self {
            Destination::Stdout => terminal::print(data),
            Destination::Stream(path, mut file) => {
                terminal::unless_closed(file.write_all(data)).map_err(|error| cannot_write(&path, &error))
            }
            Destination::File(path) => replace(&path, data).map_err(|error| cannot_write(&path, &error)),
        }
    }
}

/// Whether two paths lead to one regular file. Comparing opens both, which for a named pipe would wait.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

/// Copies `path` to the first free name of `NAME.bak`, `NAME.2.bak` and so on.
pub fn back_up(path: &Path) -> Result<PathBuf, Failure> {
    let name = |number: u32| {
        let mut name = path.as_os_str().to_owned();
        name.push(if number == 1 { ".bak".to_owned() } else { format!(".{number}.bak") });
        PathBuf::from(name)
    };
    let copy = (1..).map(name).find(|name| name.symlink_metadata().is_err()).expect("some number is free");
    let save = || Ok(filled(&copy, &fs::read(path)?, path)?.persist_noclobber(&copy)?);
    save().map_err(|error| cannot_write(&copy, &error))?;
    Ok(copy)
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Unfinished(format!("cannot write {}: {error}", path.display()))
}

/// Such a link names a file that someone has open, and who would not see a new file in its place.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// Unlike `canonicalize`, also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match path.read_link() {
            Ok(target) if !is_descriptor(&path) => path = folder_of(&path).join(target),
            _ => break,
        }
    }
    path
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An empty file with a new file's usual permissions, in the same file system as `path` so that it can be renamed.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".fewest-").make_in(folder_of(path), |name| File::create_new(name))
}

/// A temporary file beside `path` that holds `data`, with the owner and permissions of `like` if that exists.
fn filled(path: &Path, data: &[u8], like: &Path) -> io::Result<NamedTempFile> {
    let temporary = temporary_beside(path)?;
    let mut file = temporary.as_file();
    let Ok(old) = like.metadata() else { return file.write_all(data).map(|()| temporary) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away, but any member may keep its group.
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())?;
    file.write_all(data)?;
    // The old content is about to go, so the new must be on the disk first.
    file.sync_all()?;
    Ok(temporary)
}

fn replace(path: &Path, data: &[u8]) -> io::Result<()> {
    filled(path, data, path)?.persist(path)?;
    Ok(())
}
