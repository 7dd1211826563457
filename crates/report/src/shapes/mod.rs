//! Sections from the JSON that commands print, where that holds all that a page needs. Its `kind` tells which it is.

mod machines;
mod mcdc;

use serde::Deserialize;

use crate::page::damaged;
use crate::{Error, Page};

impl Page {
    /// Adds what the JSON of a state machine or of MC/DC holds. A page without a headline gets one.
    pub fn add_json(&mut self, json: &[u8]) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Head {
            kind: Option<String>,
        }
        match serde_json::from_slice::<Head>(json).map_err(damaged("the JSON"))?.kind.as_deref() {
            Some("machine") => machines::add(self, json),
            Some("mcdc") => mcdc::add(self, json),
            _ => Err(Error::NoReport),
        }
    }
}
