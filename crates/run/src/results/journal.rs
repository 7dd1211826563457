//! Writes results as tests end.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::folder::WHOLE_SUITE;
use super::shard::cut_listing;
use super::{
    Folder, FolderError, LOG, MANIFEST, Manifest, Origin, REPORT, Record, Results, Run, SUITE, VERSION, Versioned,
};
use crate::output::about;
use crate::{Test, Values};

/// A folder that a run is being recorded in.
pub struct Journal {
    earlier: Results,
    /// `None` after a failed write, as nothing may follow half a line.
    log: Mutex<Option<File>>,
    _lock: File,
}

impl Journal {
    /// Starts in a new or empty folder, or resumes an unfinished run with the same manifest. Refuses all else.
    pub fn begin(path: &Path, manifest: &Manifest, suite: &[u8]) -> Result<Journal, FolderError> {
        Journal::begin_with(path, manifest, &[(SUITE, suite)])
    }

    /// The same for the shard that `manifest` names, which runs only `tests` of `suite`.
    pub fn begin_shard(
        path: &Path,
        manifest: &Manifest,
        suite: &[u8],
        tests: &[impl Test],
    ) -> Result<Journal, FolderError> {
        let own = cut_listing(suite, tests)?;
        let journal = Journal::begin_with(path, manifest, &[(WHOLE_SUITE, suite), (SUITE, &own)])?;
        if std::fs::read(journal.earlier.suite_path()).map_err(about(path))? != own {
            let why = "holds an unfinished shard of other tests, as the durations have changed; name a new folder";
            return Err(journal.earlier.refusal(why));
        }
        Ok(journal)
    }

    fn begin_with(path: &Path, manifest: &Manifest, suites: &[(&str, &[u8])]) -> Result<Journal, FolderError> {
        let folder = Folder(path.to_owned());
        // Asked first so that a baseline is not even touched, and again once no other run can finish in between.
        refuse_other_runs(&folder, manifest)?;
        let lock = folder.claim()?;
        refuse_other_runs(&folder, manifest)?;
        folder.tidy()?;
        if !folder.has_manifest() {
            let json = serde_json::to_string_pretty(&Versioned { version: VERSION, content: manifest });
            suites.iter().try_for_each(|(name, suite)| folder.put_bytes(name, suite))?;
            folder.put_bytes(LOG, b"")?;
            folder.put_bytes(MANIFEST, (json.map_err(io::Error::from)? + "\n").as_bytes())?;
        }
        let earlier = Results::open(path)?;
        let log = File::options().append(true).open(path.join(LOG)).map_err(about(path))?;
        log.set_len(earlier.length).map_err(about(path))?;
        Ok(Journal { earlier, log: Mutex::new(Some(log)), _lock: lock })
    }

    /// What the folder held when this run began.
    pub fn earlier(&self) -> &Results {
        &self.earlier
    }

    /// Notes that these results build on the same versions of shared baselines as `other`.
    pub fn descend_from(&self, other: &Results) -> Result<(), FolderError> {
        Origin::extend(&self.earlier.folder, other.origin()?, &self.earlier.folder)
    }

    /// Records a run. `values` are for a test that the suite does not list.
    pub fn record(&self, id: &str, values: Option<Values>, run: &Run) -> io::Result<()> {
        run.outputs().try_for_each(|output| self.earlier.folder.store(output, false))?;
        let mut line = serde_json::to_vec(&Record::new(id, values, run))?;
        line.push(b'\n');
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let written = log.as_mut().map_or(Err(io::Error::other("a write has failed")), |log| log.write_all(&line));
        written.inspect_err(|_| *log = None).map_err(about(self.earlier.path()))
    }

    /// Stores the report that `write` gives, and so marks the run as finished.
    pub fn finish(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        self.earlier.folder.put(&self.earlier.path().join(REPORT), |file| {
            let mut buffered = BufWriter::new(file);
            write(&mut buffered).and_then(|()| buffered.flush())
        })
    }
}

fn refuse_other_runs(folder: &Folder, now: &Manifest) -> Result<(), FolderError> {
    if !folder.has_manifest() {
        return Ok(());
    }
    if folder.current(REPORT).exists() {
        let cure = "write to a new folder, and replace this one with `fewest accept` if you mean to";
        return Err(folder.refusal(format!("holds a finished run; {cure}")));
    }
    let then = super::read_manifest(folder)?;
    let pairs = [(&then.job, &now.job), (&then.target, &now.target), (&then.oracle, &now.oracle)];
    let shard = (then.shard != now.shard).then_some("shard");
    match pairs.iter().flat_map(|(then, now)| then.changes(now)).chain(shard).join(", ") {
        changes if changes.is_empty() => Ok(()),
        changes => Err(folder.refusal(format!(
            "holds an unfinished run that cannot be resumed, as these have changed: {changes}; name a new folder"
        ))),
    }
}
