//! A CLAP and VST3 plugin with faults that tests can switch on. [`build`] gives its library with some of them.

mod clap;
mod sound;
mod vst3;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::sync::LazyLock;

/// A mark, and room for the names of the faults, which [`build`] fills in the library's bytes.
static FAULTS: [u8; 64] = *b"faults of this build:                                           ";

const MARK: usize = 21;

/// The bytes of a library that has these faults, which spaces separate.
pub fn build(faults: &str) -> Vec<u8> {
    let name = format!("{DLL_PREFIX}fewest_audio_fixture{DLL_SUFFIX}");
    static CLEAN: std::sync::OnceLock<(Vec<u8>, usize)> = std::sync::OnceLock::new();
    let (bytes, start) = CLEAN.get_or_init(|| {
        let bytes = std::fs::read(std::env::current_exe().unwrap().with_file_name(name)).unwrap();
        let start = bytes.windows(FAULTS.len()).position(|window| window == FAULTS).unwrap();
        (bytes, start)
    });
    let mut bytes = bytes.clone();
    bytes[start + MARK..start + FAULTS.len()][..faults.len()].copy_from_slice(faults.as_bytes());
    bytes
}

fn has(fault: &str) -> bool {
    static NAMES: LazyLock<String> =
        LazyLock::new(|| String::from_utf8_lossy(&unsafe { std::ptr::read_volatile(&FAULTS) }[MARK..]).into_owned());
    NAMES.contains(fault) && NAMES.split(' ').any(|own| own == fault)
}

/// What happens as the library is loaded.
fn enter() -> bool {
    if has("dies") {
        std::process::abort();
    }
    if has("thread") {
        sound::start_helper();
    }
    !has("refuses")
}
