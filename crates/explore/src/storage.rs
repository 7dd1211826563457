//! The files of stored suites.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fewest_model::Source;

use crate::explorer::{Replay, Settings};
use crate::{Error, Report, Suite, Values};

/// The file of a suite that is to be read.
pub(crate) fn path(settings: &Settings, suite: &str) -> PathBuf {
    if suite.ends_with(".json") { suite.into() } else { own_path(settings, suite) }
}

/// Whatever a suite is called, its file is in the folder.
fn own_path(settings: &Settings, suite: &str) -> PathBuf {
    let stem = suite.strip_suffix(".json").unwrap_or(suite);
    settings.folder.join(stem.replace(|own: char| !own.is_alphanumeric() && !"-_.".contains(own), "-") + ".json")
}

pub(crate) fn read(path: &Path) -> Result<Suite, Error> {
    let source = Source::read(path).map_err(|error| error.with_help("FEWEST_UPDATE=1 stores the suites of a test"))?;
    Ok(Suite::parse(&source)?)
}

/// The values of each test that is to be replayed.
pub(crate) fn cases(settings: &Settings, replay: &Replay) -> Result<Vec<Values>, Error> {
    let (path, wanted) = match replay {
        Replay::Case(case) => return Ok(vec![case.clone()]),
        Replay::Stored(suite, wanted) => (path(settings, suite), wanted),
    };
    let mut tests = read(&path)?.tests;
    if let Some(wanted) = wanted {
        let numbered = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < tests.len());
        let unknown =
            || format!("{} has no test `{wanted}`; give an id, or a number from 1 to {}", path.display(), tests.len());
        let at = tests
            .iter()
            .position(|test| test.id == *wanted)
            .or_else(numbered)
            .ok_or_else(|| Error::Misuse(unknown()))?;
        tests = vec![tests.swap_remove(at)];
    }
    let bare = |id| Error::Misuse(format!("the test `{id}` of {} has no \"values\" to replay", path.display()));
    tests.into_iter().map(|test| test.values.ok_or_else(|| bare(test.id))).collect()
}

/// Writes the exploration's own suite, and those of its traces. Nothing is written unless all can be.
pub(crate) fn store(settings: &Settings, report: &Report) -> Result<(), Error> {
    let others = report.traces.iter().filter(|(name, _)| **name != settings.name);
    let own = Some((&settings.name, &report.suite)).filter(|(_, suite)| !suite.tests.is_empty());
    let files: Vec<_> = own.into_iter().chain(others).map(|(name, suite)| (own_path(settings, name), suite)).collect();
    for (path, suite) in files.iter().filter(|(path, _)| path.exists()) {
        // A damaged file may hold tests that someone wrote by hand.
        let old = read(path).map_err(|error| Error::Misuse(format!("{error}\nmend or delete it, and update again")))?;
        let problem = if !old.name.is_empty() && old.name != suite.name {
            format!("belongs to the exploration `{}`; give this suite another name", old.name)
        } else if suite.decisions.is_empty() && !old.decisions.is_empty() {
            "is an MC/DC suite, but no decision was measured now; is the feature for #[fewest::mcdc] off?".to_owned()
        } else {
            continue;
        };
        return Err(Error::Misuse(format!("{} {problem}", path.display())));
    }
    files.iter().try_for_each(|(path, suite)| {
        let written = replace(&settings.folder, path, suite.to_json().as_bytes());
        written.map_err(|error| Error::Misuse(format!("cannot write {}: {error}", path.display())))
    })
}

fn replace(folder: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    temporary.write_all(content)?;
    temporary.persist(path)?;
    Ok(())
}
