//! Reads a version: as results whose outputs come when they are needed, or whole into a folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use blake3::Hash;
use fewest_run::{Results, Shelf, Supplier, accept};
use itertools::Itertools;
use tempfile::TempDir;

use crate::blob::Blob;
use crate::error::about;
use crate::index::Index;
use crate::store::side_by_side;
use crate::{Error, Moved, Store, Version};

/// Reading past this many bytes that are not wanted is cheaper than another request.
const WIDEST_GAP: u64 = 256 << 10;

/// Once this many pieces of a bundle have been asked for one by one, all of it is fetched.
const MOST_SINGLE_PIECES: usize = 8;

type SharedWatcher = Arc<dyn Fn(Moved) + Send + Sync>;

/// The pieces of one version.
struct Depot {
    store: Store,
    index: Index,
    /// The place of each piece's blob in the index, and its own in the blob.
    places: HashMap<Hash, (usize, usize)>,
    asked: Vec<AtomicUsize>,
    watcher: SharedWatcher,
    /// Holds the files, and the outputs that have come.
    folder: TempDir,
}

impl Store {
    /// Opens a version. Only its suite, log and report are fetched now, and an output when it is read.
    ///
    /// Outputs with equal hashes are equal, so a run in which nothing differs fetches none.
    pub fn results(&self, version: &Version) -> Result<Results, Error> {
        self.watched_results(version, Arc::new(|_| {}))
    }

    fn watched_results(&self, version: &Version, watcher: SharedWatcher) -> Result<Results, Error> {
        let index = self.index(version)?;
        let holders = index.blobs.iter().enumerate();
        let places =
            holders.flat_map(|(at, own)| own.pieces.iter().zip(0..).map(move |(piece, own)| (piece.1.hash, (at, own))));
        let (places, asked) = (places.collect(), index.blobs.iter().map(|_| AtomicUsize::new(0)).collect());
        let folder = TempDir::with_prefix("fewest-baseline-")?;
        let depot = Depot { store: self.clone(), index, places, asked, watcher, folder };
        depot.fetch_files()?;
        let (path, name) = (depot.folder.path().to_owned(), format!("{}@{}", self.name(), version.number));
        let results = Results::open_remote(&path, &name, Box::new(depot))?;
        results.set_origin(&version.baseline, version.number)?;
        Ok(results)
    }

    /// Makes `folder` hold the version that the address means, whole or not at all. Outputs that it has do not travel.
    ///
    /// The folder must be new or empty, or hold results that the baseline has too, so that nothing is lost.
    pub fn pull(&self, folder: &Path, watcher: impl Fn(Moved) + Send + Sync + 'static) -> Result<Version, Error> {
        let version = self.wanted()?;
        // Whatever cannot be opened is for `accept` to refuse or to mend.
        if let Ok(old) = Results::open(folder) {
            let origin = old.origin()?.baselines.get(&version.baseline).copied();
            let is_old = |own: &Version| own.results == old.fingerprint().to_string();
            if !is_old(&version) && !self.version(origin.unwrap_or(0))?.is_some_and(|own| is_old(&own)) {
                let (name, folder) = (self.name(), folder.display());
                return Err(Error::Refused(format!(
                    "{folder} holds results that did not come from {name} and would be lost; \
                     pull into a new folder, or replace them with `fewest accept {name} {folder}`"
                )));
            }
        }
        accept(&self.watched_results(&version, Arc::new(watcher))?, folder)?;
        Ok(version)
    }
}

impl Depot {
    fn fetch_files(&self) -> Result<(), Error> {
        // The names have passed `Index::parse`, so none leads out of the folder.
        let paths =
            self.index.files.iter().map(|(name, file)| (file.hash, self.folder.path().join(name))).into_group_map();
        let write = |piece: Blob, content: &mut dyn Read| {
            let paths = &paths[&piece.hash];
            paths.iter().try_for_each(|path| fs::create_dir_all(path.parent().unwrap_or(path)))?;
            piece.copy(content, &mut File::create(&paths[0])?).map_err(about(self.store.name()))?;
            paths[1..].iter().try_for_each(|twin| fs::copy(&paths[0], twin).map(drop))
        };
        self.fetch(&paths.keys().copied().collect_vec(), &|_| {}, write)
    }

    /// Hands each piece to `keep`, which must read all of it. Neighbours in a bundle come with one request.
    fn fetch(
        &self,
        hashes: &[Hash],
        watcher: crate::Watcher,
        keep: impl Fn(Blob, &mut dyn Read) -> io::Result<()> + Sync,
    ) -> Result<(), Error> {
        let lacks =
            |hash: &Hash| Error::Refused(format!("{} is damaged: it lacks the output {hash}", self.store.name()));
        let places: Vec<_> =
            hashes.iter().map(|hash| self.places.get(hash).ok_or_else(|| lacks(hash))).try_collect()?;
        let located =
            |&(holder, at): &(usize, usize)| (self.index.blobs[holder].blob, self.index.blobs[holder].pieces[at]);
        let wanted = places.into_iter().sorted().dedup().map(located).collect_vec();
        let end = |&(_, (offset, piece)): &(Blob, (u64, Blob))| offset + piece.size;
        let spans = wanted.chunk_by(|one, next| {
            one.0 == next.0 && next.1.0.checked_sub(end(one)).is_some_and(|gap| gap <= WIDEST_GAP)
        });
        let of = wanted.iter().fold(0, |sum: u64, own| sum.saturating_add(own.1.1.size));
        side_by_side(&spans.collect_vec(), |span| {
            let (blob, range) = (span[0].0, span[0].1.0..end(&span[span.len() - 1]));
            self.store.ask(|backend| {
                let mut content =
                    if range.is_empty() { Box::new(io::empty()) } else { backend.get(blob, range.clone())? };
                let mut at = range.start;
                for own @ &(_, (offset, piece)) in *span {
                    io::copy(&mut (&mut content).take(offset - at), &mut io::sink())?;
                    keep(piece, &mut content).map_err(|error| with_cure(error, blob))?;
                    at = end(own);
                }
                // Only a body that was seen to end leaves its connection free for the next request.
                Ok(content.read(&mut [0]).map(drop)?)
            })?;
            watcher(Moved { bytes: span.iter().map(|own| own.1.1.size).sum(), of });
            Ok(())
        })
        .map(drop)
    }
}

/// A push takes a blob of the right size to be whole, so it cannot mend one that is still there.
fn with_cure(error: io::Error, blob: Blob) -> io::Error {
    let cure = format!("remove blobs/{} there, and push the same results again", blob.hash);
    if error.kind() == io::ErrorKind::InvalidData {
        io::Error::new(error.kind(), format!("{error}; {cure}"))
    } else {
        error
    }
}

impl Supplier for Depot {
    fn supply(&self, outputs: &[Hash], shelf: &Shelf) -> io::Result<()> {
        let keep = |piece: Blob, content: &mut dyn Read| {
            shelf.put(piece.hash, |file| {
                piece.copy(content, file).map_err(about(format_args!("from {}", self.store.name())))
            })
        };
        Ok(self.fetch(outputs, &*self.watcher, keep)?)
    }

    fn supply_around(&self, output: Hash, shelf: &Shelf) -> io::Result<()> {
        let is_in_demand = |&holder: &usize| self.asked[holder].fetch_add(1, Ordering::Relaxed) == MOST_SINGLE_PIECES;
        match self.places.get(&output).map(|place| place.0).filter(is_in_demand) {
            Some(holder) => {
                self.supply(&self.index.blobs[holder].pieces.iter().map(|own| own.1.hash).collect_vec(), shelf)
            }
            None => self.supply(&[output], shelf),
        }
    }
}
