//! A test's own folder, and the files that it leaves there.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use bstr::ByteSlice;
use itertools::Itertools;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::output::Keeper;
use crate::{End, Execution, FILE, Output};

/// Larger outputs are not searched for the folder's name.
const LARGEST_SEARCHED: u64 = 16 << 20;

/// Which files of a test's folder are outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Files {
    /// Every file.
    #[default]
    All,
    /// The files with these paths below the folder, and all inside the folders that have one.
    Named(Vec<String>),
}

pub(super) struct Scratch {
    folder: TempDir,
    path: String,
}

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let folder = TempDir::with_prefix("fewest-")?;
        let path =
            folder.path().to_str().ok_or_else(|| io::Error::other("the temporary folder's name is not UTF-8"))?;
        Ok(Scratch { path: path.to_owned(), folder })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Adds the files to the outputs. The folder's name is new each time, so outputs get `{scratch}` in its place.
    pub fn collect(self, files: &Files, execution: &mut Execution) -> io::Result<()> {
        let keeper: Keeper = Arc::new(self.folder);
        let root = Path::new(&self.path);
        let starts = match files {
            // What a test had written when it was cut off is a matter of chance, and may be huge.
            _ if !matches!(execution.end, End::Exit(_)) => Vec::new(),
            Files::All => vec![root.to_owned()],
            Files::Named(names) => names.iter().map(|name| root.join(name)).collect(),
        };
        for entry in starts.iter().flat_map(WalkDir::new).flatten() {
            let output = match entry.file_type() {
                kind if kind.is_file() => Output::of_file(entry.path().to_owned(), keeper.clone()),
                kind if kind.is_symlink() => fs::read_link(entry.path())
                    .map(|to| Output::new(format!("link to {}\n", to.display()).into_bytes())),
                _ => continue,
            };
            let output = output.unwrap_or_else(|error| Output::new(format!("unreadable: {error}\n").into_bytes()));
            let parts = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter();
            execution.outputs.insert(format!("{FILE}{}", parts.map(|part| part.display()).join("/")), output);
        }
        for output in execution.outputs.values_mut().filter(|output| output.size() <= LARGEST_SEARCHED) {
            let bytes = output.part(0, LARGEST_SEARCHED)?;
            if bytes.contains_str(&self.path) {
                *output = Output::new(bytes.replace(&self.path, "{scratch}"));
            }
        }
        Ok(())
    }
}
