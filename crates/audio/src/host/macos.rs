//! How plugins are packed and started on macOS.

use std::path::Path;

use core_foundation::base::TCFType;
use core_foundation::bundle::{CFBundle, CFBundleRef};
use core_foundation::url::CFURL;

use super::{Fallible, Module};

pub const BUNDLE_FOLDER: &str = "MacOS";

/// A library for one processor, and one for several.
pub const MAGIC: &[&[u8]] = &[b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

pub fn open(binary: &Path) -> Result<libloading::Library, libloading::Error> {
    unsafe { libloading::Library::new(binary) }
}

pub fn enter_vst3(module: &Module) -> Fallible<bool> {
    let Some(enter) = module.symbol::<unsafe extern "C" fn(CFBundleRef) -> bool>("bundleEntry") else {
        return Ok(true);
    };
    let bundle = CFURL::from_path(&module.path, true).and_then(CFBundle::new).ok_or("it is no bundle")?;
    Ok(unsafe { enter(std::mem::ManuallyDrop::new(bundle).as_concrete_TypeRef()) })
}
