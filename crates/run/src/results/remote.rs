//! Results whose outputs lie elsewhere until they are needed.

use std::fs::File;
use std::path::Path;
use std::{fmt, io};

use blake3::Hash;

use super::Folder;

/// Where the outputs of a folder can be had.
pub trait Supplier: Send + Sync {
    /// Puts just these outputs on `shelf`, each checked against its hash.
    fn supply(&self, outputs: &[Hash], shelf: &Shelf) -> io::Result<()>;

    /// Puts this output on `shelf`, and any that are likely to be asked for next.
    fn supply_around(&self, output: Hash, shelf: &Shelf) -> io::Result<()> {
        self.supply(&[output], shelf)
    }
}

/// The outputs of one folder, for a [`Supplier`] to add to.
#[derive(Debug)]
pub struct Shelf {
    pub(super) folder: Folder,
    pub(super) is_durable: bool,
}

impl Shelf {
    /// Makes the output with this hash appear with all that `fill` writes, or not at all.
    pub fn put(&self, hash: Hash, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        self.folder.put_output(hash, self.is_durable, fill)
    }
}

/// A folder's supplier, as its outputs know it.
pub(crate) struct Remote {
    pub(super) name: String,
    pub(super) supplier: Box<dyn Supplier>,
    pub(super) shelf: Shelf,
}

impl Remote {
    /// Sees to it that the output with this hash is at `path`, its place in the folder.
    pub fn fetch(&self, hash: Hash, path: &Path) -> io::Result<()> {
        if path.exists() { Ok(()) } else { self.supplier.supply_around(hash, &self.shelf) }
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}
