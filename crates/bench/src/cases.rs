//! Which models to run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fewest_model::{Space, read_model};
use itertools::Itertools;

/// The endings of models. Of files that differ only in these, the first is run: a `.pict` file is often a translation.
const ENDINGS: [&str; 8] = ["model", "acts", "ctw", "cnf", "xml", "toml", "pict", "txt"];

#[derive(clap::Args)]
pub struct Selection {
    /// Models, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Only models whose file name holds one of these texts
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// No model whose file name holds one of these texts
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    skip: Vec<String>,
    /// Every file of a folder with one of these endings [default: each model once, in its original syntax]
    #[arg(long, value_delimiter = ',', value_name = "ENDING")]
    ext: Vec<String>,
}

/// A model at a strength.
pub struct Case {
    pub path: PathBuf,
    /// The name of the model's folder.
    pub set: String,
    pub space: Space,
    pub strength: usize,
}

fn text(part: Option<&OsStr>) -> String {
    part.unwrap_or_default().to_string_lossy().into_owned()
}

/// The file's name before and after its last dot, with `.gz` left aside.
fn name_and_ending(path: &Path) -> (String, String) {
    let name = text(path.file_name());
    let unpacked = Path::new(name.trim_end_matches(".gz"));
    (text(unpacked.file_stem()), text(unpacked.extension()))
}

impl Selection {
    pub fn models(&self) -> Result<Vec<PathBuf>> {
        let mut models = Vec::new();
        for path in &self.paths {
            if path.is_dir() {
                models.extend(self.models_in(path).with_context(|| format!("cannot list {}", path.display()))?);
            } else {
                models.push(path.clone());
            }
        }
        let holds = |path: &Path, texts: &[String]| texts.iter().any(|part| text(path.file_name()).contains(part));
        models.retain(|path| (self.only.is_empty() || holds(path, &self.only)) && !holds(path, &self.skip));
        Ok(models)
    }

    fn models_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let endings =
            if self.ext.is_empty() { ENDINGS.to_vec() } else { self.ext.iter().map(String::as_str).collect() };
        let files: Vec<PathBuf> = folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
        let ranked = files.into_iter().filter_map(|path| {
            let (name, ending) = name_and_ending(&path);
            Some((name, endings.iter().position(|known| *known == ending)?, path))
        });
        let chosen = ranked.sorted().dedup_by(|one, other| self.ext.is_empty() && one.0 == other.0);
        Ok(chosen.map(|(_, _, path)| path).collect())
    }
}

impl Case {
    pub fn read(path: &Path, strength: usize) -> Result<Case> {
        let space = read_model(path, None)?.space;
        let set = text(std::path::absolute(path)?.parent().and_then(Path::file_name));
        Ok(Case { path: path.to_owned(), set, space, strength })
    }

    pub fn file_name(&self) -> String {
        text(self.path.file_name())
    }

    /// The file's name without its endings.
    pub fn name(&self) -> String {
        name_and_ending(&self.path).0
    }

    /// The same model in PICT's syntax, if there is such a file.
    pub fn pict_twin(&self) -> Option<PathBuf> {
        let twins = ["pict", "txt"].map(|ending| self.path.with_file_name(format!("{}.{ending}", self.name())));
        twins.into_iter().find(|twin| twin.is_file())
    }
}
