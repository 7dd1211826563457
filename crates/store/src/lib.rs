//! Baselines that a team shares, on a [`Server`], in S3 or in a folder. docs/reference/teams.md has the protocol.
//!
//! A [`Store`] is one baseline with all its versions. Every place offers the same few operations: blobs that are named
//! by their hash, and numbered versions of which each can be made only once. So a push uploads what is missing and
//! then takes the next number, and that one step is all that readers can see of it.
//!
//! ```no_run
//! use fewest_run::Results;
//! use fewest_store::{Address, Push, Store};
//!
//! let address = Address::parse("https://baselines.example.com/synth".as_ref())?;
//! let store = Store::open(address, &|name| std::env::var(name).ok())?;
//! store.push(&Results::open("results".as_ref())?, &Push::default(), &|_| {})?;
//! store.pull("baseline".as_ref(), |_| {})?;
//! # Ok::<(), fewest_store::Error>(())
//! ```

mod address;
mod backend;
mod blob;
mod error;
mod index;
mod pull;
mod push;
mod server;
mod store;
mod token;
mod version;

pub use address::Address;
pub use error::Error;
pub use push::{Push, Pushed};
pub use server::{Entry, Pages, Server, Settings};
pub use store::{Moved, Store, Variables, Watcher};
pub use token::Token;
pub use version::Version;
