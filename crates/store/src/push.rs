//! Makes results the next version of a baseline.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};

use fewest_run::Results;
use itertools::Itertools;
use jiff::Timestamp;

use crate::backend::{Backend, State};
use crate::blob::Blob;
use crate::error::about;
use crate::index::{Holder, Index, LONGEST_INDEX};
use crate::store::side_by_side;
use crate::version::FORMAT;
use crate::{Error, Moved, Store, Version, Watcher};

/// Smaller pieces are bundled.
const LARGE: u64 = 1 << 20;

/// A bundle is closed once it has this many bytes or this many pieces.
const FULL_BUNDLE: (u64, usize) = (2 << 20, 4096);

const LONGEST_MESSAGE: usize = 4000;

/// What a pusher may add.
#[derive(Clone, Debug, Default)]
pub struct Push {
    /// A few words for the list of versions.
    pub message: String,
    /// The version that must be the latest, or 0 for none. By default it is the one that the results build on, and if
    /// they build on none, the latest when the push begins.
    pub after: Option<u64>,
}

/// What a push has done.
#[derive(Clone, Debug)]
pub struct Pushed {
    /// The version that holds the results.
    pub version: Version,
    /// If not, the latest version held them already.
    pub is_new: bool,
    /// The bytes of content that travelled.
    pub sent: u64,
}

/// A file or an output.
struct Piece<'a> {
    blob: Blob,
    results: &'a Results,
    /// `None` for an output.
    file: Option<&'a str>,
}

impl Piece<'_> {
    fn open(&self) -> io::Result<impl Read + use<>> {
        match self.file {
            Some(name) => self.results.file(name),
            None => self.results.file(&format!("outputs/{}", self.blob.hash)),
        }
    }
}

impl Store {
    /// Makes `results` the next version, whole or not at all.
    ///
    /// The caller should note the version with [`Results::set_origin`], so that the next push builds on it.
    pub fn push(&self, results: &Results, push: &Push, watcher: Watcher) -> Result<Pushed, Error> {
        if self.address.number.is_some() {
            return Err(Error::Refused(format!("a version never changes; push to {}", self.name())));
        }
        if push.message.len() > LONGEST_MESSAGE {
            return Err(Error::Refused(format!("a message has at most {LONGEST_MESSAGE} bytes")));
        }
        let tests = results.whole_suite()?.len() as u64;
        let hashed = |name: String| Blob::of_reader(results.file(&name)?).map(|blob| (name, blob));
        let files: BTreeMap<_, _> = results.file_names().into_iter().map(hashed).try_collect()?;
        let pieces = pieces(results, &files)?;

        let state = self.state()?;
        self.admit(&state, &pieces)?;
        let (latest, fingerprint) = (self.version(state.latest)?, results.fingerprint().to_string());
        let origin = results.origin()?;
        let base = push.after.or(latest.as_ref().and_then(|own| origin.baselines.get(&own.baseline).copied()));
        let is_repeat = latest.as_ref().is_some_and(|latest| latest.results == fingerprint);
        if let Some(base) = base.filter(|&base| base != state.latest && !is_repeat) {
            return Err(self.conflict(base, latest));
        }

        self.ask(|backend| backend.prepare())?;
        let (blobs, mut sent) = self.upload(&pieces, latest.as_ref(), results, watcher)?;
        drop(pieces);
        let index = Index { version: FORMAT, files: files.clone(), blobs };
        let json = serde_json::to_vec(&index).map_err(io::Error::from)?;
        if json.len() as u64 > LONGEST_INDEX {
            return Err(Error::Refused(format!("{} has more outputs than a baseline can list", results.name())));
        }
        let listed = Blob::of(&json);
        sent += self.send(listed, |backend| backend.put(listed, &mut &json[..]))?;
        if let Some(version) = latest.clone().filter(|latest| latest.index == listed) {
            return Ok(Pushed { version, is_new: false, sent });
        }
        let now = Timestamp::now();
        let new_id =
            || blake3::hash(format!("{now} {fingerprint} {}", self.name()).as_bytes()).to_hex()[..32].to_owned();
        let version = Version {
            format: FORMAT,
            baseline: latest.map_or_else(new_id, |latest| latest.baseline),
            number: state.latest.saturating_add(1),
            time: format!("{now:.0}"),
            message: push.message.clone(),
            platform: results.manifest().platform.chars().take(100).collect(),
            tests,
            bytes: index.bytes(),
            results: fingerprint,
            index: listed,
        };
        Ok(Pushed { version: self.commit(version)?, is_new: true, sent })
    }

    /// Refuses what the place would refuse, before any of it is stored.
    fn admit(&self, state: &State, pieces: &[Piece]) -> Result<(), Error> {
        let sizes = || pieces.iter().map(|piece| piece.blob.size);
        let (all, largest) = (sizes().fold(0, u64::saturating_add), sizes().max().unwrap_or(0));
        let (name, mebibytes) = (self.name(), |bytes: u64| bytes.div_ceil(1 << 20));
        let too_large = |what, size, most| {
            format!("{name} takes {} MiB for {what}, and this has {} MiB", mebibytes(most), mebibytes(size))
        };
        Err(Error::Refused(match state {
            State { may_push: false, .. } => format!("{name} lets this token only read"),
            &State { most_bytes: Some(most), .. } if all > most => too_large("a version", all, most),
            &State { most_blob_bytes: Some(most), .. } if largest > most => too_large("one output", largest, most),
            _ => return Ok(()),
        }))
    }

    fn conflict(&self, base: u64, latest: Option<Version>) -> Error {
        match latest {
            Some(latest) => Error::Conflict { name: self.name().to_owned(), base, latest: Box::new(latest) },
            None => Error::Refused(format!("{} has no version {base} to follow", self.name())),
        }
    }

    /// Sees to it that the place holds every piece. Gives the blobs that do, and the bytes that travelled.
    fn upload(
        &self,
        pieces: &[Piece],
        latest: Option<&Version>,
        results: &Results,
        watcher: Watcher,
    ) -> Result<(Vec<Holder>, u64), Error> {
        let mut holders = self.still_useful(pieces, latest)?;
        let held: HashSet<_> = holders.iter().flat_map(|holder| &holder.pieces).map(|piece| piece.1).collect();
        let (large, small): (Vec<_>, Vec<_>) =
            pieces.iter().filter(|piece| !held.contains(&piece.blob)).partition(|piece| piece.blob.size >= LARGE);
        let of = large.iter().chain(&small).map(|piece| piece.blob.size).sum();
        let loads = large.chunks(1).chain(bundles(&small)).collect_vec();
        let uploaded = side_by_side(&loads, |load| {
            let (holder, sent) = self.upload_together(load, &results.name())?;
            watcher(Moved { bytes: holder.blob.size, of });
            Ok((holder, sent))
        })?;
        let sent = uploaded.iter().map(|own| own.1).sum();
        holders.extend(uploaded.into_iter().map(|own| own.0));
        holders.sort_by_key(|holder| *holder.blob.hash.as_bytes());
        Ok((holders, sent))
    }

    /// The blobs of the latest version that hold some of `pieces`, and are still there.
    fn still_useful(&self, pieces: &[Piece], latest: Option<&Version>) -> Result<Vec<Holder>, Error> {
        // A damaged version must not stand in the way of the push that mends the baseline.
        let index =
            latest.map(|latest| self.index(latest)).filter(|own| own.as_ref().map_or_else(Error::may_pass, |_| true));
        let mut holders = index.transpose()?.unwrap_or_default().blobs;
        let mut needed: HashSet<_> = pieces.iter().map(|piece| piece.blob).collect();
        holders.iter_mut().for_each(|holder| holder.pieces.retain(|piece| needed.remove(&piece.1)));
        holders.retain(|holder| !holder.pieces.is_empty());
        let are_there = side_by_side(&holders, |holder| self.ask(|backend| backend.has(holder.blob)))?;
        Ok(holders.into_iter().zip(are_there).filter_map(|(holder, is_there)| is_there.then_some(holder)).collect())
    }

    fn upload_together(&self, load: &[&Piece], source: &str) -> Result<(Holder, u64), Error> {
        if let [piece @ Piece { blob: blob @ Blob { size: LARGE.., .. }, .. }] = load {
            let sent = self.send(*blob, |backend| {
                // A damaged file is no reason to try again, and the place cannot say which it is.
                let check = || blob.copy(piece.open()?, &mut io::sink()).map_err(about(source));
                backend.put(*blob, &mut piece.open()?).map_err(|error| check().err().map_or(error, Error::Io))
            })?;
            return Ok((Holder { blob: *blob, pieces: vec![(0, *blob)] }, sent));
        }
        let mut bytes = vec![0; load.iter().map(|piece| piece.blob.size as usize).sum()];
        let (mut pieces, mut offset) = (Vec::with_capacity(load.len()), 0);
        for piece in load {
            let place = &mut bytes[offset..][..piece.blob.size as usize];
            piece.blob.checked(piece.open()?).read_exact(place).map_err(about(source))?;
            pieces.push((offset as u64, piece.blob));
            offset += place.len();
        }
        let blob = Blob::of(&bytes);
        Ok((Holder { blob, pieces }, self.send(blob, |backend| backend.put(blob, &mut &bytes[..]))?))
    }

    /// Calls `put` unless the blob is there. Gives the bytes that travelled.
    fn send(&self, blob: Blob, put: impl Fn(&dyn Backend) -> Result<(), Error>) -> Result<u64, Error> {
        self.ask(|backend| if backend.has(blob)? { Ok(0) } else { put(backend).map(|()| blob.size) })
    }

    fn commit(&self, version: Version) -> Result<Version, Error> {
        let record = serde_json::to_vec(&version).map_err(io::Error::from)?;
        if self.ask(|backend| backend.commit(version.number, &record))? {
            return Ok(version);
        }
        // The number may be taken by this very push, if the answer to an earlier try was lost.
        match self.version(version.number)? {
            Some(taken) if taken.index == version.index => Ok(taken),
            taken => Err(self.conflict(version.number - 1, self.version(self.state()?.latest)?.or(taken))),
        }
    }
}

/// Each distinct content once. The files come first, so that they lie together for whoever wants only them.
fn pieces<'a>(results: &'a Results, files: &'a BTreeMap<String, Blob>) -> io::Result<Vec<Piece<'a>>> {
    let named = files.iter().unique_by(|own| own.1).map(|(name, &blob)| Piece { blob, results, file: Some(name) });
    let taken: HashSet<_> = files.values().collect();
    let outputs = results.outputs()?.into_iter().map(|(hash, size)| Blob { hash, size });
    Ok(named
        .chain(outputs.filter(|blob| !taken.contains(blob)).map(|blob| Piece { blob, results, file: None }))
        .collect())
}

fn bundles<'s, 'p>(mut rest: &'s [&'p Piece<'p>]) -> impl Iterator<Item = &'s [&'p Piece<'p>]> {
    std::iter::from_fn(move || {
        let before = rest.iter().scan(0, |sum, piece| Some(std::mem::replace(sum, *sum + piece.blob.size)));
        let count = before.take(FULL_BUNDLE.1).take_while(|&bytes| bytes < FULL_BUNDLE.0).count();
        rest.split_off(..count).filter(|bundle| !bundle.is_empty())
    })
}
