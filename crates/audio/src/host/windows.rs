//! How plugins are packed and started on Windows.

use std::path::Path;

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

use super::{Fallible, Module};

pub const BUNDLE_FOLDER: &str = match () {
    _ if cfg!(target_arch = "aarch64") => "arm64-win",
    _ if cfg!(target_arch = "x86") => "x86-win",
    _ => "x86_64-win",
};

pub const MAGIC: &[&[u8]] = &[b"MZ"];

/// The libraries that a plugin needs are looked for beside it.
pub fn open(binary: &Path) -> Result<libloading::Library, libloading::Error> {
    unsafe { Library::load_with_flags(binary, LOAD_WITH_ALTERED_SEARCH_PATH) }.map(Into::into)
}

pub fn enter_vst3(module: &Module) -> Fallible<bool> {
    Ok(module.symbol::<unsafe extern "system" fn() -> bool>("InitDll").is_none_or(|enter| unsafe { enter() }))
}
