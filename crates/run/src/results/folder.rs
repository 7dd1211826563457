//! The files of a results folder, and how they come to be whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use blake3::Hash;
use itertools::Itertools;
use walkdir::WalkDir;

use super::FolderError;
use crate::Output;
use crate::output::about;

pub(super) const MANIFEST: &str = "fewest-results.json";
pub(super) const SUITE: &str = "suite.json";
pub(super) const LOG: &str = "log.jsonl";
/// Written last, so it also says that the run is finished.
pub(super) const REPORT: &str = "report.json";
pub(super) const OUTPUTS: &str = "outputs";
pub(super) const ORIGIN: &str = "fewest-origin.json";
/// Only a shard has it, as its [`SUITE`] lists just its own tests.
pub(super) const WHOLE_SUITE: &str = "whole-suite.json";
/// The sounds that a report on a plugin names.
pub(super) const SOUNDS: &str = "sounds";

/// Files that an `accept` has committed and not yet moved into place. They count instead of those in place.
pub(super) const INCOMING: &str = ".fewest-incoming";

/// Made first, so it also marks a folder as ours before there is a manifest.
const LOCK: &str = ".fewest-lock";

/// What the names of unfinished files start with.
pub(super) const TEMPORARY: &str = ".fewest-new-";

const MOST_JSON_BYTES: u64 = 4 << 30;

/// Without the byte order mark that an editor may have put first.
pub(super) fn unmarked(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}

#[derive(Clone, Debug)]
pub(super) struct Folder(pub PathBuf);

impl Folder {
    pub fn refusal(&self, reason: impl Into<String>) -> FolderError {
        FolderError::Refused { folder: self.0.display().to_string(), reason: reason.into() }
    }

    /// The content of one of its JSON files.
    pub fn json(&self, name: &str) -> io::Result<Vec<u8>> {
        let (file, mut bytes) = (File::open(self.current(name))?, Vec::new());
        let size = file.metadata()?.len();
        if size > MOST_JSON_BYTES {
            let excess = format!("{name} holds more than the limit of {} GiB", MOST_JSON_BYTES >> 30);
            return Err(io::Error::new(io::ErrorKind::InvalidData, excess));
        }
        bytes.try_reserve_exact(size as usize)?;
        file.take(size).read_to_end(&mut bytes)?;
        bytes.drain(..bytes.len() - unmarked(&bytes).len());
        Ok(bytes)
    }

    /// Where to read a file.
    pub fn current(&self, name: &str) -> PathBuf {
        Some(self.0.join(INCOMING).join(name)).filter(|path| path.exists()).unwrap_or_else(|| self.0.join(name))
    }

    pub fn output_path(&self, hash: Hash) -> PathBuf {
        let name = hash.to_hex();
        self.0.join(OUTPUTS).join(&name[..2]).join(&name[2..])
    }

    pub fn has_manifest(&self) -> bool {
        self.current(MANIFEST).exists()
    }

    /// Makes the folder if need be, and keeps other writers out while the result lives. Refuses anyone else's folder.
    pub fn claim(&self) -> Result<File, FolderError> {
        if self.0.to_string_lossy().contains("://") {
            return Err(self.refusal("is a URL, and results need a folder; `fewest push DIR URL` shares one"));
        }
        if self.0.exists() && !self.0.is_dir() {
            return Err(self.refusal("is a file, and results need a folder"));
        }
        fs::create_dir_all(&self.0).map_err(about(&self.0))?;
        let lock = self.0.join(LOCK);
        let is_ours =
            |name: &str| [LOCK, SUITE, WHOLE_SUITE, LOG, OUTPUTS].contains(&name) || name.starts_with(TEMPORARY);
        if !self.has_manifest() && self.names()?.iter().any(|name| !lock.exists() || !is_ours(name)) {
            return Err(self.refusal("is not empty and holds no results; name a new or empty folder"));
        }
        let file = File::options().create(true).append(true).open(&lock).map_err(about(&lock))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(self.refusal("is being written by another process")),
            // Some network file systems have no locks.
            _ => Ok(file),
        }
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(&self.0).map_err(about(&self.0))?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    /// Removes what a killed process left half written.
    pub fn tidy(&self) -> io::Result<()> {
        let paths = self.names()?.into_iter().filter(|name| name.starts_with(TEMPORARY)).map(|name| self.0.join(name));
        paths
            .into_iter()
            .try_for_each(|path| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
    }

    /// Makes the file at `path`, which is inside the folder, appear with all that `fill` writes.
    pub fn put(&self, path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let write = || {
            let mut file =
                tempfile::Builder::new().prefix(TEMPORARY).make_in(&self.0, |name| File::create_new(name))?;
            fill(file.as_file_mut())?;
            if let Err(failed) = file.persist(path) {
                fs::create_dir_all(path.parent().unwrap_or(path))?;
                failed.file.persist(path)?;
            }
            Ok(())
        };
        write().map_err(about(&self.0))
    }

    pub fn put_bytes(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.put(&self.0.join(name), |file| file.write_all(bytes))
    }

    /// Stores an output unless it is there. With `is_durable`, it is on the disk before it has its name.
    pub fn store(&self, output: &Output, is_durable: bool) -> io::Result<()> {
        if self.holds(output) {
            Ok(())
        } else {
            self.put_output(output.hash(), is_durable, |file| output.copy_to(file))
        }
    }

    pub fn holds(&self, output: &Output) -> bool {
        output.size() == 0 || self.output_path(output.hash()).metadata().is_ok_and(|own| own.len() == output.size())
    }

    pub fn put_output(
        &self,
        hash: Hash,
        is_durable: bool,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        self.put(&self.output_path(hash), |file| {
            fill(file).and_then(|()| if is_durable { file.sync_data() } else { Ok(()) })
        })
    }

    /// The names of the sounds in the folder, such as `sounds/cause-1-old.wav`.
    pub fn sounds(&self) -> Vec<String> {
        let entries = WalkDir::new(self.0.join(SOUNDS)).follow_root_links(false).max_depth(1).sort_by_file_name();
        let files = entries.into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files.map(|file| format!("{SOUNDS}/{}", file.file_name().display())).filter(|name| is_sound(name)).collect()
    }
}

/// Whether a report may have given a sound this name. Other files beside the sounds are the user's.
pub(super) fn is_sound(name: &str) -> bool {
    let stem = name.strip_prefix(SOUNDS).and_then(|own| own.strip_prefix('/')?.strip_suffix(".wav"));
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let parts = stem.and_then(|stem| stem.split('-').collect_tuple());
    parts.is_some_and(|(kind, number, side)| {
        ["cause", "test"].contains(&kind) && number.parse::<u32>().is_ok() && is_word(side)
    })
}
