//! Finds the format and the library of a plugin from its path. Nothing is loaded.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::host::platform;
use crate::{Error, Format};

const ENDINGS: [(&str, Option<Format>); 7] = [
    ("vst3", Some(Format::Vst3)),
    ("clap", Some(Format::Clap)),
    ("lv2", Some(Format::Lv2)),
    ("vst", Some(Format::Vst2)),
    ("so", None),
    ("dll", None),
    ("dylib", None),
];

/// Where a plugin is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Location {
    /// The bundle or the file, as an absolute path.
    pub path: PathBuf,
    /// The library. An LV2 bundle names its own, so this is its manifest.
    pub binary: PathBuf,
    /// The format, if the ending tells. A library may hold several.
    pub format: Option<Format>,
}

fn ending(path: &Path) -> Option<Option<Format>> {
    let own = path.extension()?;
    ENDINGS.iter().find(|(ending, _)| own.eq_ignore_ascii_case(ending)).map(|known| known.1)
}

/// Whether `path` has the ending of a plugin or of a library.
pub fn is_plugin(path: &Path) -> bool {
    ending(path).is_some()
}

/// The files and folders in `folder`, in order.
pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}

impl Location {
    pub fn of(given: &Path) -> Result<Location, Error> {
        let refusal = |why: String| Error::Refused(format!("{} {why}", given.display()));
        fs::metadata(given).map_err(|error| refusal(format!("cannot be read: {error}")))?;
        let path: PathBuf = std::path::absolute(given)?.components().collect();
        if path.to_str().is_none() {
            return Err(refusal("has a path that is not Unicode, which plugins cannot be told".to_owned()));
        }
        let cure = "pass a .vst3 or .lv2 bundle, a .clap file, or a VST2 or LADSPA library";
        let Some(format) = ending(&path) else {
            let inside = children(given).into_iter().filter(|child| is_plugin(child)).collect_vec();
            return Err(refusal(match inside.first() {
                Some(first) => format!("is a folder of plugins; pass one of them, such as {}", first.display()),
                None => format!("is no plugin; {cure}"),
            }));
        };
        let binary = match format {
            Some(Format::Lv2) => path.join("manifest.ttl"),
            _ if path.is_dir() => {
                let folder = path.join("Contents").join(platform::BUNDLE_FOLDER);
                // Some bundles for Linux have their library at the top.
                let files = [&folder, &path]
                    .into_iter()
                    .flat_map(|folder| children(folder))
                    .filter(|file| is_library(file))
                    .collect_vec();
                let named = files.iter().find(|file| file.file_stem() == path.file_stem()).or(files.first());
                let lack = || refusal(format!("has no library in Contents/{}", platform::BUNDLE_FOLDER));
                named.cloned().ok_or_else(lack)?
            }
            _ if is_library(&path) => path.clone(),
            _ => return Err(refusal(format!("is no library for this system; {cure}"))),
        };
        match binary.is_file() {
            true => Ok(Location { path, binary, format }),
            false => Err(refusal("has no manifest.ttl, so it is no LV2 bundle".to_owned())),
        }
    }

    /// A hash of the library, or of all the files at the top of an LV2 bundle.
    pub fn hash(&self) -> io::Result<blake3::Hash> {
        let files = if self.format == Some(Format::Lv2) { children(&self.path) } else { vec![self.binary.clone()] };
        let mut hasher = blake3::Hasher::new();
        for file in files.iter().filter(|file| file.is_file()) {
            hasher.update_reader(File::open(file)?)?;
        }
        Ok(hasher.finalize())
    }
}

fn is_library(path: &Path) -> bool {
    let mut head = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && platform::MAGIC.iter().any(|magic| head.starts_with(magic))
}
