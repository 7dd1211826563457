//! The crate's tests, as one binary.

mod adapter;
mod charts;
mod javascript;
mod published;
mod support;
mod uml_rt;
mod walks;

use std::path::{Path, PathBuf};

/// A file or folder of the published models.
fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/machines").join(path)
}
