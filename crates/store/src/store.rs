//! One baseline wherever it lies, and what pushing and pulling share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use itertools::Itertools;

use crate::address::Place;
use crate::backend::{Backend, State, bucket::Bucket, client::Client, folder::Folder};
use crate::error::about;
use crate::index::{Index, LONGEST_INDEX};
use crate::version::parse;
use crate::{Address, Error, Version};

/// How many blobs move at once. Each may take a bundle's worth of memory.
const LANES: usize = 6;

/// The milliseconds before each further try, after an error of the network.
const PAUSES: [u64; 7] = [20, 100, 300, 1000, 2000, 4000, 8000];

/// Gives a variable of the environment.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Hears on any thread how far a transfer has come.
pub type Watcher<'a> = &'a (dyn Fn(Moved) + Sync);

/// A step of a transfer.
#[derive(Clone, Copy, Debug)]
pub struct Moved {
    /// The bytes that have just been dealt with.
    pub bytes: u64,
    /// Those of the whole transfer.
    pub of: u64,
}

/// A baseline with its versions.
#[derive(Clone)]
pub struct Store {
    pub(crate) address: Address,
    backend: Arc<dyn Backend>,
    /// An address that has never answered is more likely wrong than busy.
    has_answered: Arc<AtomicBool>,
}

impl Store {
    /// Takes the credentials from `variables`, and from nowhere else. Sends nothing yet.
    pub fn open(address: Address, variables: Variables) -> Result<Store, Error> {
        let backend: Arc<dyn Backend> = match &address.place {
            Place::Server(url) => Arc::new(Client::new(url, &address.name, variables)?),
            Place::Bucket { bucket, prefix } => Arc::new(Bucket::new(bucket, prefix, &address.name, variables)?),
            Place::Folder(path) => Arc::new(Folder::alone(path)),
        };
        Ok(Store::on(address, backend))
    }

    pub(crate) fn on(address: Address, backend: Arc<dyn Backend>) -> Store {
        Store { address, backend, has_answered: Arc::default() }
    }

    /// The address without a version.
    pub fn name(&self) -> &str {
        &self.address.name
    }

    /// Up to `most` versions, from the one that the address means back to the first.
    pub fn versions(&self, most: usize) -> Result<Vec<Version>, Error> {
        let numbers = (1..=self.wanted()?.number).rev().take(most).collect_vec();
        Ok(side_by_side(&numbers, |&number| self.version(number))?.into_iter().flatten().collect())
    }

    /// The version that the address names, or else the latest.
    pub fn wanted(&self) -> Result<Version, Error> {
        let (name, latest) = (self.name(), self.state()?.latest);
        let number = self.address.number.unwrap_or(latest);
        self.version(number)?.ok_or_else(|| match latest {
            0 => Error::Refused(format!("{name} holds no baseline; `fewest push` makes one")),
            _ => Error::Refused(format!("{name} has no version {number}; its latest is {latest}")),
        })
    }

    pub(crate) fn state(&self) -> Result<State, Error> {
        self.ask(|backend| backend.state())
    }

    pub(crate) fn version(&self, number: u64) -> Result<Option<Version>, Error> {
        let record = if number == 0 { None } else { self.ask(|backend| backend.version(number))? };
        let read = |json: Vec<u8>| match parse::<Version>(&json) {
            Ok(version) if version.number != number => Err("is damaged: it has another number".to_owned()),
            parsed => parsed,
        };
        record.map(read).transpose().map_err(|why| self.refusal(number, &why))
    }

    pub(crate) fn index(&self, version: &Version) -> Result<Index, Error> {
        if version.index.size > LONGEST_INDEX {
            return Err(self.refusal(version.number, &format!("has an index of more than {} MiB", LONGEST_INDEX >> 20)));
        }
        let read = |backend: &dyn Backend| {
            let (content, mut json) = (backend.get(version.index, 0..version.index.size)?, Vec::new());
            version.index.copy(content, &mut json).map_err(about(self.name()))?;
            Ok(json)
        };
        let index = Index::parse(&self.ask(read)?).map_err(|why| self.refusal(version.number, &why))?;
        let is_as_stated = index.bytes() == version.bytes;
        is_as_stated
            .then_some(index)
            .ok_or_else(|| self.refusal(version.number, "is damaged: it has another size than it states"))
    }

    pub(crate) fn refusal(&self, number: u64, why: &str) -> Error {
        Error::Refused(format!("version {number} of {} {why}", self.name()))
    }

    /// Does something with the backend, and again while the network is at fault.
    pub(crate) fn ask<T>(&self, mut request: impl FnMut(&dyn Backend) -> Result<T, Error>) -> Result<T, Error> {
        let mut pauses = PAUSES.into_iter();
        loop {
            match request(&*self.backend) {
                Err(error) if error.is_busy() || error.may_pass() && self.has_answered.load(Ordering::Relaxed) => {
                    thread::sleep(Duration::from_millis(pauses.next().ok_or(error)?))
                }
                answer => return answer.inspect(|_| self.has_answered.store(true, Ordering::Relaxed)),
            }
        }
    }
}

/// Does `work` for each item on a few threads, and stops at the first error. Keeps the order.
pub(crate) fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let next = AtomicUsize::new(0);
    let lane = || -> Result<Vec<_>, Error> {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < items.len());
        let done = places.map(|at| work(&items[at]).map(|result| (at, result)));
        done.collect::<Result<_, _>>().inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    let shares: Result<Vec<_>, Error> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, lane).ok();
        let others = (1..LANES.min(items.len())).map_while(spawn).collect_vec();
        let joined = others.into_iter().map(|other| other.join().unwrap_or_else(|why| std::panic::resume_unwind(why)));
        [lane()].into_iter().chain(joined).collect()
    });
    Ok(shares?.into_iter().kmerge_by(|one, other| one.0 < other.0).map(|placed| placed.1).collect())
}
