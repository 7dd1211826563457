//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many links as Linux follows; a longer chain is a loop, and the system will say so.
const MOST_LINKS: usize = 40;

/// Makes or replaces a file in one step. It keeps its owner and permissions, and a link to it stays a link.
pub fn replace(path: &Path, data: &[u8]) -> io::Result<()> {
    let path = follow_links(path);
    filled(&path, data, &path)?.persist(&path)?;
    Ok(())
}

/// As [`replace`], and makes the file's folder if need be.
pub fn store(path: &Path, data: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    replace(path, data)
}

/// Copies a file in one step, to a name that must be free.
pub fn copy_to_new(path: &Path, copy: &Path) -> io::Result<()> {
    filled(copy, &fs::read(path)?, path)?.persist_noclobber(copy)?;
    Ok(())
}

/// Whether the link names a file that someone has open, and who would not see a new file in its place.
pub fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// Unlike `canonicalize`, also follows a link to a file that does not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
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
pub fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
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
