//! How plugins are packed and started on Linux and its kin.

use std::ffi::c_void;
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::{Fallible, Module};

pub const BUNDLE_FOLDER: &str = match () {
    _ if cfg!(target_arch = "aarch64") => "aarch64-linux",
    _ if cfg!(target_arch = "x86") => "i386-linux",
    _ => "x86_64-linux",
};

pub const MAGIC: &[&[u8]] = &[b"\x7fELF"];

/// Symbols are bound at once, or each forked test would bind them again.
pub fn open(binary: &Path) -> Result<libloading::Library, libloading::Error> {
    unsafe { Library::open(Some(binary), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

pub fn enter_vst3(module: &Module) -> Fallible<bool> {
    let Some(enter) = module.symbol::<unsafe extern "C" fn(*mut c_void) -> bool>("ModuleEntry") else {
        return Ok(true);
    };
    let handle = Library::from(open(&module.binary).map_err(|error| error.to_string())?).into_raw();
    Ok(unsafe { enter(handle) })
}
