//! Which versions of shared baselines a folder's results descend from.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::folder::{Folder, ORIGIN};
use super::{FolderError, VERSION, Versioned};

/// For each shared baseline, the version that results were pulled as, pushed as, or compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The version's number by the baseline's id. An id stays the same under every address that leads to the baseline.
    pub baselines: BTreeMap<String, u64>,
}

impl Origin {
    pub(super) fn read(folder: &Folder) -> Result<Origin, FolderError> {
        let text = match folder.json(ORIGIN) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound) => return Ok(Origin::default()),
            text => text?,
        };
        let damaged = |error| folder.refusal(format!("is damaged: {ORIGIN}: {error}"));
        Ok(serde_json::from_slice::<Versioned<Origin>>(&text).map_err(damaged)?.content)
    }

    /// Adds `newer` to the origin of `folder`, and writes the sum into `place`.
    pub(super) fn extend(folder: &Folder, newer: Origin, place: &Folder) -> Result<(), FolderError> {
        if newer.baselines.is_empty() {
            return Ok(());
        }
        let mut content = Origin::read(folder)?;
        content.baselines.extend(newer.baselines);
        let json = serde_json::to_string(&Versioned { version: VERSION, content }).map_err(io::Error::from)?;
        Ok(place.put_bytes(ORIGIN, (json + "\n").as_bytes())?)
    }
}
