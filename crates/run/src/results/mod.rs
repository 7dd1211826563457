//! Folders of results. docs/reference/run.md describes the format.
//!
//! A record is one line, appended after the outputs that it names are in place, and every other file appears by a
//! rename. So whenever a run is killed, the folder is whole up to its last complete line. Records stand alone and
//! outputs are named by their hash, so folders can be joined by joining their logs.

mod accept;
mod folder;
mod journal;
mod merge;
mod origin;
mod record;
mod remote;
mod shard;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fewest_model::Criteria;
use serde::{Deserialize, Serialize};

pub use self::accept::accept;
use self::folder::{Folder, LOG, MANIFEST, OUTPUTS, REPORT, SUITE, is_sound};
pub use self::journal::Journal;
pub use self::merge::Shards;
pub use self::origin::Origin;
use self::record::Record;
pub(crate) use self::remote::Remote;
pub use self::remote::{Shelf, Supplier};
pub use self::shard::Shard;
use crate::output::about;
use crate::{Execution, Identity, Judgement, Output};

/// The version of the format.
const VERSION: u64 = 1;

/// The most bytes of a line of the log.
const LONGEST_RECORD: u64 = 256 << 20;

/// What a folder's results are results of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The operating system and the processor, such as `linux-x86_64`.
    pub platform: String,
    /// The model, the suite and the limits.
    pub job: Identity,
    /// The target.
    pub target: Identity,
    /// The oracle.
    pub oracle: Identity,
    /// Whether tests were compared with a reference.
    pub has_reference: bool,
    /// The strength at which the suite covers its model, if it was made to.
    pub strength: Option<usize>,
    /// What counts as a difference.
    pub criteria: Criteria,
    /// The part of the suite that ran, if not all of it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    content: T,
}

/// Why a folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// It is not what the job needs, and was left as it is.
    #[error("{folder} {reason}")]
    Refused {
        /// What the user calls the folder.
        folder: String,
        /// The rest of a sentence about it.
        reason: String,
    },
    /// The system failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// One execution, and what it came to.
#[derive(Clone, Debug)]
pub struct Run {
    /// The target's execution.
    pub execution: Execution,
    /// The oracle's word on it.
    pub judgement: Judgement,
}

/// A folder that is open for reading. Records are read when they are asked for.
pub struct Results {
    folder: Folder,
    manifest: Manifest,
    log: Mutex<File>,
    /// Where the records of each test stand in the log.
    places: HashMap<Box<str>, Vec<Range<u64>>>,
    /// The length and the hash of the log's complete lines.
    length: u64,
    fingerprint: blake3::Hash,
    remote: Option<Arc<Remote>>,
}

impl Results {
    /// The files that every finished folder has, besides its outputs.
    pub const FILES: [&str; 4] = [SUITE, LOG, REPORT, MANIFEST];

    /// Opens the results of a run, which may be unfinished.
    pub fn open(path: &Path) -> Result<Results, FolderError> {
        let folder = Folder(path.to_owned());
        let manifest = read_manifest(&folder)?;
        let log = File::open(folder.current(LOG)).map_err(|error| folder.refusal(format!("has no {LOG}: {error}")))?;
        let (mut places, mut hasher) = (HashMap::<_, Vec<_>>::new(), blake3::Hasher::new());
        let (mut lines, mut line, mut number) = (BufReader::new(&log), Vec::new(), 1);
        while lines.by_ref().take(LONGEST_RECORD).read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let damaged = |error| folder.refusal(format!("is damaged: line {number} of {LOG} is no record: {error}"));
            let record = Record::parse(&line).map_err(damaged)?;
            let runs = places.entry(record.id.into_boxed_str()).or_insert_with(|| Vec::with_capacity(1));
            runs.push(hasher.count()..hasher.update(&line).count());
            line.clear();
            number += 1;
        }
        if line.len() as u64 == LONGEST_RECORD {
            let most = LONGEST_RECORD >> 20;
            return Err(folder.refusal(format!("is damaged: line {number} of {LOG} passes the limit of {most} MiB")));
        }
        let (length, fingerprint) = (hasher.count(), hasher.finalize());
        Ok(Results { folder, manifest, log: Mutex::new(log), places, length, fingerprint, remote: None })
    }

    /// Opens a folder that lacks its outputs, which `supplier` adds as they are read. Messages call it `name`.
    pub fn open_remote(path: &Path, name: &str, supplier: Box<dyn Supplier>) -> Result<Results, FolderError> {
        let results = Results::open(path).map_err(|error| match error {
            FolderError::Refused { reason, .. } => FolderError::Refused { folder: name.to_owned(), reason },
            error => error,
        })?;
        let shelf = Shelf { folder: results.folder.clone(), is_durable: false };
        Ok(Results { remote: Some(Arc::new(Remote { name: name.to_owned(), supplier, shelf })), ..results })
    }

    /// What messages call them.
    pub fn name(&self) -> String {
        self.remote.as_ref().map_or_else(|| self.path().display().to_string(), |remote| remote.name.clone())
    }

    fn refusal(&self, reason: impl Into<String>) -> FolderError {
        FolderError::Refused { folder: self.name(), reason: reason.into() }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.folder.0
    }

    /// What they are results of.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The file that holds the suite, in the JSON of `fewest gen`.
    pub fn suite_path(&self) -> PathBuf {
        self.folder.current(SUITE)
    }

    /// The tests of the suite, without their model. Fails unless every one has a result.
    pub fn suite(&self) -> Result<Vec<ListedTest>, FolderError> {
        let tests = self.listed_in(SUITE)?;
        match tests.iter().filter(|test| self.runs(&test.id) == 0).count() {
            0 => Ok(tests),
            open => Err(self.refusal(format!(
                "holds an unfinished run, with no result for {open} of {} tests; repeat its command to finish it",
                tests.len()
            ))),
        }
    }

    fn listed_in(&self, name: &str) -> Result<Vec<ListedTest>, FolderError> {
        #[derive(Deserialize)]
        struct Listing {
            tests: Vec<ListedTest>,
        }
        let damaged = |error: &dyn std::error::Error| self.refusal(format!("is damaged: {name}: {error}"));
        let json = self.folder.json(name).map_err(|error| damaged(&error))?;
        let Listing { tests } = serde_json::from_slice(&json).map_err(|error| damaged(&error))?;
        Ok(tests)
    }

    /// The same as [`Results::suite`] for results that are fit to be a baseline: finished, and no mere shard.
    pub fn whole_suite(&self) -> Result<Vec<ListedTest>, FolderError> {
        self.refuse_shard()?;
        let tests = self.suite()?;
        self.refuse_unfinished().map(|()| tests)
    }

    /// Fails if they are only one of several shards.
    pub fn refuse_shard(&self) -> Result<(), FolderError> {
        let refusal =
            |shard| self.refusal(format!("holds only shard {shard} of a run; `fewest merge` joins the shards"));
        self.manifest.shard.map(refusal).map_or(Ok(()), Err)
    }

    fn refuse_unfinished(&self) -> Result<(), FolderError> {
        let is_finished = self.folder.current(REPORT).exists();
        is_finished
            .then_some(())
            .ok_or_else(|| self.refusal("holds an unfinished run; repeat its command to finish it"))
    }

    /// The versions of shared baselines that they build on.
    pub fn origin(&self) -> Result<Origin, FolderError> {
        Origin::read(&self.folder)
    }

    /// Notes that they build on this version of the shared baseline with this id.
    pub fn set_origin(&self, baseline: &str, number: u64) -> Result<(), FolderError> {
        Origin::extend(&self.folder, Origin { baselines: [(baseline.to_owned(), number)].into() }, &self.folder)
    }

    /// The names of the files that make up the results, besides their outputs.
    pub fn file_names(&self) -> Vec<String> {
        Results::FILES.map(String::from).into_iter().chain(self.folder.sounds()).collect()
    }

    /// Whether [`Results::file_names`] can give this name. None of those leads out of the folder.
    pub fn is_file_name(name: &str) -> bool {
        Results::FILES.contains(&name) || is_sound(name)
    }

    /// Opens one of those files, or an output as `outputs/HASH`. Any other name is not found.
    pub fn file(&self, name: &str) -> io::Result<io::Take<File>> {
        let hash = name.strip_prefix(OUTPUTS).and_then(|rest| blake3::Hash::from_hex(rest.replace('/', "")).ok());
        let path = match hash {
            Some(hash) => self.folder.output_path(hash),
            None if Results::is_file_name(name) => self.folder.current(name),
            None => return Err(io::ErrorKind::NotFound.into()),
        };
        self.remote.as_ref().zip(hash).map(|(remote, hash)| remote.fetch(hash, &path)).transpose()?;
        Ok(File::open(&path).map_err(about(&path))?.take(if name == LOG { self.length } else { u64::MAX }))
    }

    /// The JSON of the report.
    pub fn report_json(&self) -> io::Result<Vec<u8>> {
        self.folder.json(REPORT)
    }

    /// The JSON of the suite.
    pub fn suite_json(&self) -> io::Result<Vec<u8>> {
        self.folder.json(SUITE)
    }

    /// The hash and the size of each distinct output that is not empty, in the order of their hashes.
    pub fn outputs(&self) -> io::Result<Vec<(blake3::Hash, u64)>> {
        let mut sizes = BTreeMap::new();
        for line in BufReader::new(self.file(LOG)?).split(b'\n') {
            sizes.extend(Record::parse(&line?)?.outputs().map(|own| (*own.0.as_bytes(), own.1)));
        }
        Ok(sizes.into_iter().filter(|own| own.1 > 0).map(|(hash, size)| (hash.into(), size)).collect())
    }

    fn output(&self, hash: blake3::Hash, size: u64) -> Output {
        Output::stored(self.folder.output_path(hash), hash, size, self.remote.clone())
    }

    /// A hash of all the records.
    pub fn fingerprint(&self) -> blake3::Hash {
        self.fingerprint
    }

    /// How often the test with this id has run.
    pub fn runs(&self, id: &str) -> usize {
        self.places.get(id).map_or(0, Vec::len)
    }

    /// A run of a test; `number` counts from 0, and must be below [`Results::runs`].
    pub fn run(&self, id: &str, number: usize) -> io::Result<Run> {
        let place = &self.places[id][number];
        let mut line = vec![0; (place.end - place.start) as usize];
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        log.seek(SeekFrom::Start(place.start)).and_then(|_| log.read_exact(&mut line)).map_err(about(self.path()))?;
        drop(log);
        Ok(Record::parse(&line)?.into_run(self))
    }
}

fn read_manifest(folder: &Folder) -> Result<Manifest, FolderError> {
    let text = folder.json(MANIFEST).map_err(|error| match (error.kind(), folder.0.exists()) {
        (io::ErrorKind::NotFound, false) => folder.refusal("does not exist; `fewest run -o` records results"),
        (io::ErrorKind::NotFound | io::ErrorKind::NotADirectory, _) => folder.refusal("is no folder of results"),
        _ => folder.refusal(format!("cannot be read: {error}")),
    })?;
    let damaged = |error| folder.refusal(format!("is damaged: {MANIFEST}: {error}"));
    match serde_json::from_slice::<Versioned<serde_json::Value>>(&text).map_err(damaged)? {
        Versioned { version: VERSION, content } => serde_json::from_value(content).map_err(damaged),
        Versioned { version, .. } => {
            Err(folder.refusal(format!("holds results of version {version}, and this program reads version {VERSION}")))
        }
    }
}

/// A test as a folder lists it.
#[derive(Debug, Deserialize)]
pub struct ListedTest {
    id: String,
    values: Option<Box<serde_json::value::RawValue>>,
}

impl crate::Test for ListedTest {
    fn id(&self) -> &str {
        &self.id
    }

    fn values(&self) -> crate::Values {
        self.values.as_ref().and_then(|values| serde_json::from_str(values.get()).ok()).unwrap_or_default()
    }
}
