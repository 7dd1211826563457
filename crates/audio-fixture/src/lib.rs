//! A plugin in five formats, with faults that tests can switch on. [`build`] gives its library with some of them.

mod clap;
mod ladspa;
mod lv2;
mod sound;
mod vst2;
mod vst3;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::sync::LazyLock;

pub use lv2::MANIFEST;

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

/// The same without the entry points of the formats that a host would prefer to LADSPA.
pub fn build_ladspa(faults: &str) -> Vec<u8> {
    let mut bytes = build(faults);
    for name in ["GetPluginFactory", "clap_entry", "VSTPluginMain"] {
        // The names of exported symbols come first in a library.
        let start = bytes.windows(name.len()).position(|window| window == name.as_bytes()).unwrap();
        bytes[start] = b'_';
    }
    bytes
}

fn has(fault: &str) -> bool {
    static NAMES: LazyLock<String> =
        LazyLock::new(|| String::from_utf8_lossy(&unsafe { std::ptr::read_volatile(&FAULTS) }[MARK..]).into_owned());
    NAMES.contains(fault) && NAMES.split(' ').any(|own| own == fault)
}

/// What happens as the library is loaded.
fn enter() -> bool {
    if has("complains") {
        eprintln!("no licence");
    }
    if has("dies") {
        std::process::abort();
    }
    if has("thread") {
        sound::start_helper();
    }
    !has("refuses")
}
