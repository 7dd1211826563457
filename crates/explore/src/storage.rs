//! The files of stored suites.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use fewest_model::{Source, files};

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
    /// The suites that this process has stored, so that no test undoes what another has done.
    static STORED: Mutex<BTreeMap<PathBuf, Suite>> = Mutex::new(BTreeMap::new());
    let mut stored = STORED.lock().unwrap_or_else(PoisonError::into_inner);

    let others = report.traces.iter().filter(|(name, _)| **name != settings.name);
    let own = Some((&settings.name, &report.suite)).filter(|(_, suite)| !suite.tests.is_empty());
    let mut files = BTreeMap::<PathBuf, (&Suite, String)>::new();
    for (name, suite) in own.into_iter().chain(others) {
        let path = own_path(settings, name);
        let content = updated(&path, suite)?.to_json();
        if files.contains_key(&path) || stored.get(&path).is_some_and(|earlier| earlier != suite) {
            let problem = format!("two suites would be stored in {}; give `{name}` another name", path.display());
            return Err(Error::Misuse(problem));
        }
        files.insert(path, (suite, content));
    }
    files.into_iter().try_for_each(|(path, (suite, content))| {
        let written = replace(&path, content.as_bytes());
        written.map_err(|error| Error::Misuse(format!("cannot write {}: {error}", path.display())))?;
        stored.insert(path, suite.clone());
        Ok(())
    })
}

/// The suite with the tests that someone has added to its file, if that file may be replaced.
fn updated(path: &Path, suite: &Suite) -> Result<Suite, Error> {
    let mut suite = suite.clone();
    if !path.exists() {
        return Ok(suite);
    }
    let old = Source::read(path).and_then(|source| Ok((Suite::parse(&source)?, Suite::tests_by_hand(&source)?)));
    let (old, by_hand) = old.map_err(|error| Error::Misuse(format!("{error}\nmend or delete it, and update again")))?;
    let problem = if !old.name.is_empty() && old.name != suite.name {
        format!("belongs to the exploration `{}`; give this suite another name", old.name)
    } else if suite.decisions.is_empty() && !old.decisions.is_empty() {
        "is an MC/DC suite, but no decision was measured now; is the feature for #[fewest::mcdc] off?".to_owned()
    } else {
        for mut test in by_hand {
            // A stored test whose values were edited has the id of the one that is now stored again.
            if suite.tests.iter().any(|own| own.id == test.id) {
                test.id.clear();
            }
            suite.tests.push(test);
        }
        return Ok(suite);
    };
    Err(Error::Misuse(format!("{} {problem}", path.display())))
}

/// A file that would not change keeps its time, so that nothing is built again for it.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) { Ok(()) } else { files::store(path, content) }
}
