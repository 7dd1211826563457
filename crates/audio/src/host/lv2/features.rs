//! What the host offers an LV2 plugin: numbers for URIs, options, a worker, and a store for its state.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{from_mut, from_ref, null, null_mut};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::host::{Fallible, Setup, leak, require, text_at};
use crate::locked;

pub type Handle = *mut c_void;

#[repr(C)]
pub struct Feature {
    uri: *const c_char,
    data: *mut c_void,
}

/// The shape of most features.
#[repr(C)]
struct Callback<F>(Handle, F);

#[repr(C)]
struct HostOption {
    context: u32,
    subject: u32,
    key: u32,
    size: u32,
    kind: u32,
    value: *const c_void,
}

static URIS: Mutex<Vec<CString>> = Mutex::new(Vec::new());
static REQUESTS: Mutex<Vec<Vec<u64>>> = Mutex::new(Vec::new());
static RESPONSES: Mutex<Vec<Vec<u64>>> = Mutex::new(Vec::new());

pub fn urid(uri: &CStr) -> u32 {
    let mut uris = locked(&URIS);
    let known = uris.iter().position(|own| **own == *uri);
    uris.extend(known.is_none().then(|| uri.to_owned()));
    known.map_or(uris.len(), |at| at + 1) as u32
}

/// The URIs in the order of their numbers. A state may hold numbers, so it keeps these too.
pub fn mapped() -> Vec<CString> {
    locked(&URIS).clone()
}

unsafe extern "C" fn map(_: Handle, uri: *const c_char) -> u32 {
    urid(unsafe { CStr::from_ptr(uri) })
}

extern "C" fn unmap(_: Handle, urid: u32) -> *const c_char {
    locked(&URIS).get((urid as usize).wrapping_sub(1)).map_or(null(), |uri| uri.as_ptr())
}

/// A copy that is aligned for any use, after a word with its size.
unsafe fn parcel(data: *const c_void, size: usize) -> Vec<u64> {
    let mut words = vec![0; 1 + size.div_ceil(8)];
    words[0] = size as u64;
    unsafe { words[1..].as_mut_ptr().cast::<u8>().copy_from(data.cast(), size) };
    words
}

unsafe extern "C" fn post<const IS_REQUEST: bool>(_: Handle, size: u32, data: *const c_void) -> i32 {
    locked(if IS_REQUEST { &REQUESTS } else { &RESPONSES }).push(unsafe { parcel(data, size as usize) });
    0
}

/// Paths in a state stay as they are.
unsafe extern "C" fn same_path(_: Handle, path: *const c_char) -> *mut c_char {
    unsafe extern "C" {
        #[cfg_attr(windows, link_name = "_strdup")]
        fn strdup(text: *const c_char) -> *mut c_char;
    }
    unsafe { strdup(path) }
}

unsafe extern "C" fn free_path(_: Handle, path: *mut c_char) {
    unsafe extern "C" {
        fn free(memory: *mut c_void);
    }
    unsafe { free(path.cast()) }
}

/// The list of features, which ends in null. Fails if one of `required` is not among them.
pub fn offer(setup: &Setup, required: &[String]) -> Fallible<*const *const Feature> {
    fn kept<T: 'static>(value: T) -> *mut c_void {
        from_mut(leak(value)).cast()
    }
    let option = |key, kind, value: *mut c_void| HostOption {
        context: 0,
        subject: 0,
        key: urid(key),
        size: 4,
        kind: urid(kind),
        value,
    };
    let (int, longest) = (c"http://lv2plug.in/ns/ext/atom#Int", kept(setup.longest_block as i32));
    let float = c"http://lv2plug.in/ns/ext/atom#Float";
    let options = [
        option(c"http://lv2plug.in/ns/ext/buf-size#minBlockLength", int, kept(1_i32)),
        option(c"http://lv2plug.in/ns/ext/buf-size#maxBlockLength", int, longest),
        option(c"http://lv2plug.in/ns/ext/buf-size#nominalBlockLength", int, longest),
        option(c"http://lv2plug.in/ns/ext/parameters#sampleRate", float, kept(setup.rate as f32)),
        HostOption { context: 0, subject: 0, key: 0, size: 0, kind: 0, value: null() },
    ];
    let callback = |function: *const ()| kept(Callback(kept(0_u8), function));
    let features = [
        (c"http://lv2plug.in/ns/ext/urid#map", callback(map as _)),
        (c"http://lv2plug.in/ns/ext/urid#unmap", callback(unmap as _)),
        (c"http://lv2plug.in/ns/ext/worker#schedule", callback(post::<true> as _)),
        (c"http://lv2plug.in/ns/ext/state#mapPath", kept(Callback(null_mut(), [same_path as *const (); 2]))),
        (c"http://lv2plug.in/ns/ext/state#freePath", callback(free_path as _)),
        (c"http://lv2plug.in/ns/ext/state#loadDefaultState", null_mut()),
        (c"http://lv2plug.in/ns/ext/state#threadSafeRestore", null_mut()),
        (c"http://lv2plug.in/ns/ext/options#options", kept(options)),
        (c"http://lv2plug.in/ns/ext/buf-size#boundedBlockLength", null_mut()),
        (c"http://lv2plug.in/ns/lv2core#inPlaceBroken", null_mut()),
        (c"http://lv2plug.in/ns/lv2core#hardRTCapable", null_mut()),
        (c"http://lv2plug.in/ns/lv2core#isLive", null_mut()),
    ];
    if let Some(lacking) = required.iter().find(|uri| features.iter().all(|own| own.0.to_bytes() != uri.as_bytes())) {
        return Err(format!("needs the LV2 feature {lacking}, which this host lacks"));
    }
    let pointers = features.map(|(uri, data)| from_ref(leak(Feature { uri: uri.as_ptr(), data })));
    Ok(pointers.into_iter().chain([null()]).collect::<Vec<_>>().leak().as_ptr())
}

type Post = unsafe extern "C" fn(Handle, u32, *const c_void) -> i32;

#[repr(C)]
pub struct Worker {
    work: unsafe extern "C" fn(Handle, Post, Handle, u32, *const c_void) -> i32,
    respond: Option<Post>,
    end_run: Option<unsafe extern "C" fn(Handle) -> i32>,
}

impl Worker {
    /// Does the work that a block asked for right after it, so that its timing never varies.
    pub unsafe fn catch_up(&self, plugin: Handle) {
        let requests = std::mem::take(&mut *locked(&REQUESTS));
        for request in requests {
            unsafe { (self.work)(plugin, post::<false>, plugin, request[0] as u32, request[1..].as_ptr().cast()) };
        }
        let responses = std::mem::take(&mut *locked(&RESPONSES));
        for (response, respond) in responses.iter().zip(self.respond.iter().cycle()) {
            unsafe { respond(plugin, response[0] as u32, response[1..].as_ptr().cast()) };
        }
        self.end_run.iter().for_each(|end_run| _ = unsafe { end_run(plugin) });
    }
}

/// A part of a plugin's state.
#[derive(Serialize, Deserialize)]
pub struct Property {
    key: String,
    kind: String,
    flags: u32,
    parcel: Vec<u64>,
}

impl Property {
    pub fn new(key: u32, kind: u32, bytes: &[u8]) -> Property {
        let parcel = unsafe { parcel(bytes.as_ptr().cast(), bytes.len()) };
        Property { key: uri(key), kind: uri(kind), flags: PLAIN_AND_PORTABLE, parcel }
    }
}

type Store = unsafe extern "C" fn(Handle, u32, *const c_void, usize, u32, u32) -> i32;
type Retrieve = unsafe extern "C" fn(Handle, u32, *mut usize, *mut u32, *mut u32) -> *const c_void;

#[repr(C)]
pub struct Keeper {
    save: unsafe extern "C" fn(Handle, Store, Handle, u32, *const *const Feature) -> i32,
    restore: unsafe extern "C" fn(Handle, Retrieve, Handle, u32, *const *const Feature) -> i32,
}

const PLAIN_AND_PORTABLE: u32 = 3;

fn uri(urid: u32) -> String {
    unsafe { text_at(unmap(null_mut(), urid)) }
}

impl Keeper {
    pub unsafe fn save(&self, plugin: Handle, features: *const *const Feature) -> Fallible<Vec<Property>> {
        unsafe extern "C" fn store(
            all: Handle,
            key: u32,
            data: *const c_void,
            size: usize,
            kind: u32,
            flags: u32,
        ) -> i32 {
            let property = Property { key: uri(key), kind: uri(kind), flags, parcel: unsafe { parcel(data, size) } };
            unsafe { &mut *all.cast::<Vec<Property>>() }.push(property);
            0
        }
        let mut all = Vec::new();
        let status = unsafe { (self.save)(plugin, store, from_mut(&mut all).cast(), PLAIN_AND_PORTABLE, features) };
        require(status == 0, "fails to save its state").map(|()| all)
    }

    pub unsafe fn restore(&self, plugin: Handle, features: *const *const Feature, mut all: &[Property]) -> Fallible {
        unsafe extern "C" fn get(
            all: Handle,
            key: u32,
            size: *mut usize,
            kind: *mut u32,
            flags: *mut u32,
        ) -> *const c_void {
            let found = unsafe { *all.cast::<&[Property]>() }.iter().find(|own| own.key == uri(key));
            let Some((own, (length, data))) = found.and_then(|own| Some((own, own.parcel.split_first()?))) else {
                return null();
            };
            let own_kind = urid(&CString::new(own.kind.as_str()).unwrap_or_default());
            unsafe {
                size.as_mut().into_iter().for_each(|size| *size = (*length as usize).min(size_of_val(data)));
                kind.as_mut().into_iter().for_each(|kind| *kind = own_kind);
                flags.as_mut().into_iter().for_each(|flags| *flags = own.flags);
            }
            data.as_ptr().cast()
        }
        let status = unsafe { (self.restore)(plugin, get, from_mut(&mut all).cast(), PLAIN_AND_PORTABLE, features) };
        require(status == 0, "refuses the saved state")
    }
}
