//! Where `-o` sends data. A file is replaced whole or not at all.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fewest::model::files;
use same_file::Handle;

use super::outcome::Failure;
use super::terminal;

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

    /// As [`Destination::open`], but refuses any of the `inputs`, which the message calls `what`.
    pub fn open_apart(
        path: Option<&Path>,
        mut inputs: impl Iterator<Item = impl AsRef<Path>>,
        what: &str,
    ) -> Result<Destination, Failure> {
        match path.filter(|path| inputs.any(|input| is_same_file(path, input.as_ref()))) {
            Some(path) => Err(Failure::BadInput(format!("-o would overwrite {what}: {} is an input", path.display()))),
            None => Destination::open(path),
        }
    }

    fn probe(path: &Path) -> io::Result<Destination> {
        let target = files::follow_links(path);
        match OpenOptions::new().append(true).open(&target) {
            Ok(file) if files::is_descriptor(&target) || !file.metadata()?.is_file() => {
                return Ok(Destination::Stream(target, file));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ if target.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            _ => files::temporary_beside(&target)?,
        };
        Ok(Destination::File(target))
    }

    pub fn write(self, data: &[u8]) -> Result<(), Failure> {
        match self {
            Destination::Stdout => terminal::print(data),
            Destination::Stream(path, mut file) => {
                terminal::unless_closed(file.write_all(data)).map_err(|error| cannot_write(&path, &error))
            }
            Destination::File(path) => files::replace(&path, data).map_err(|error| cannot_write(&path, &error)),
        }
    }
}

/// Whether an output is the regular file that an input comes from. Comparing opens both, which for a named pipe would wait.
pub fn is_same_file(output: &Path, input: &Path) -> bool {
    let read =
        || if input == "-" { Handle::stdin().ok() } else { input.is_file().then(|| Handle::from_path(input).ok())? };
    output.is_file() && read().is_some_and(|read| Handle::from_path(output).is_ok_and(|written| written == read))
}

/// Copies `path` to the first free name of `NAME.bak`, `NAME.2.bak` and so on.
pub fn back_up(path: &Path) -> Result<PathBuf, Failure> {
    let name = |number: u32| {
        let mut name = path.as_os_str().to_owned();
        name.push(if number == 1 { ".bak".to_owned() } else { format!(".{number}.bak") });
        PathBuf::from(name)
    };
    let copy = (1..).map(name).find(|name| name.symlink_metadata().is_err()).expect("some number is free");
    files::copy_to_new(path, &copy).map_err(|error| cannot_write(&copy, &error))?;
    Ok(copy)
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Unfinished(format!("cannot write {}: {error}", path.display()))
}
