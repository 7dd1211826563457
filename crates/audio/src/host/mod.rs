//! One interface to every plugin format. This code runs in workers only.
//!
//! It is as sound as the plugin keeps to its standard, which no host can check. That is why a process makes one
//! instance and ends, and why whatever a plugin may keep a pointer to is leaked rather than freed.

mod clap;
mod ladspa;
mod lv2;
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "linux.rs")]
pub(crate) mod platform;
mod vst2;
mod vst3;

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

pub use self::lv2::lv2_controls;
use crate::location::Location;
use crate::midi::Midi;
use crate::{Description, Entry, Format, Layout, locked};

/// A result whose error is the rest of a sentence about the plugin.
pub(crate) type Fallible<T = ()> = Result<T, String>;

/// How the error begins for a library that is fine, but not what was asked for.
pub(crate) const NO_PLUGIN: &str = "is a library, but no";

/// The transport that plugins see: playing from the start, in 4/4.
const TEMPO: f64 = 120.0;

/// Ranges that depend on the sample rate are given for this one.
const NOMINAL_RATE: f64 = 44100.0;

/// The MIDI that the process's one instance has sent in this block, with offsets.
static SENT: Mutex<Vec<(u32, Midi)>> = Mutex::new(Vec::new());

fn receive(offset: u32, message: Option<Midi>) {
    locked(&SENT).extend(message.map(|message| (offset, message)));
}

pub(crate) fn take_sent() -> Vec<(u32, Midi)> {
    std::mem::take(&mut locked(&SENT))
}

/// A loaded file.
pub(crate) trait Library {
    fn entries(&self) -> Vec<Entry>;

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>>;
}

/// One plugin. Values are in the format's own terms.
pub(crate) trait Instance {
    fn describe(&mut self) -> Description;

    /// How the plugin shows a value.
    fn show(&mut self, _key: u32, _value: f64) -> Option<String> {
        None
    }

    /// Tells it the sample rate and the block size, which plugins count on knowing as they load a state.
    fn prepare(&mut self, _setup: &Setup) -> Fallible {
        Ok(())
    }

    fn load(&mut self, _state: &[u8]) -> Fallible {
        Err("has no state to load".to_owned())
    }

    fn save(&mut self) -> Fallible<Vec<u8>> {
        Err("has no state to save".to_owned())
    }

    /// Sets it up and activates it. That may happen again after [`Instance::stop`].
    fn start(&mut self, setup: &Setup) -> Fallible;

    fn stop(&mut self);

    /// Whether it can start again at another sample rate.
    fn can_change_rate(&self) -> bool {
        true
    }

    /// Whether a parameter can change within a block. If not, blocks are cut where one does.
    fn takes_timed_changes(&self) -> bool {
        false
    }

    fn process(&mut self, block: &mut Block) -> Fallible;

    /// The delay that the plugin owns up to, in samples.
    fn latency(&mut self) -> u32;

    /// Destroys a plugin that was started and stopped.
    fn destroy(&mut self);
}

/// What is fixed before sound is processed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub rate: u32,
    pub longest_block: usize,
    pub layout: Layout,
    pub values: Vec<(u32, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Event {
    /// Counted from the start of the test.
    pub frame: usize,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    Set(u32, f64),
    Midi(Midi),
}

pub(crate) struct Block<'a> {
    pub start: usize,
    pub frames: usize,
    /// The channels of all buses, one bus after the other.
    pub inputs: &'a mut [*mut f32],
    pub outputs: &'a mut [*mut f32],
    pub events: &'a [Event],
}

impl Block<'_> {
    /// Each event with its offset in the block.
    fn actions(&self) -> impl Iterator<Item = (u32, Action)> {
        self.events.iter().map(|event| ((event.frame - self.start) as u32, event.action))
    }

    /// The position in quarter notes, and that of the bar's start.
    fn beats(&self, rate: f64) -> (f64, f64) {
        let beats = self.start as f64 / rate * TEMPO / 60.0;
        (beats, (beats / 4.0).floor() * 4.0)
    }
}

/// A library that stays loaded until the process ends.
pub(crate) struct Module {
    library: &'static libloading::Library,
    path: PathBuf,
    #[cfg_attr(any(windows, target_os = "macos"), allow(dead_code))]
    binary: PathBuf,
}

impl Module {
    fn open(path: &Path, binary: &Path) -> Fallible<Module> {
        let why = |error: libloading::Error| error.source().map_or_else(|| error.to_string(), ToString::to_string);
        let library = platform::open(binary).map_err(|error| format!("does not load: {}", why(error)))?;
        Ok(Module { library: leak(library), path: path.to_owned(), binary: binary.to_owned() })
    }

    /// `T` must be the pointer type that the standard gives the symbol.
    fn symbol<T: Copy>(&self, name: &str) -> Option<T> {
        unsafe { self.library.get::<T>(name.as_bytes()) }.ok().map(|symbol| *symbol)
    }
}

pub(crate) fn load(location: &Location) -> Fallible<Box<dyn Library>> {
    type Loader = fn(&Module) -> Option<Fallible<Box<dyn Library>>>;
    if location.format == Some(Format::Lv2) {
        return lv2::load(&location.path);
    }
    let module = Module::open(&location.path, &location.binary)?;
    let loaders: [(Format, Loader); 4] = [
        (Format::Vst3, vst3::load),
        (Format::Clap, clap::load),
        (Format::Vst2, vst2::load),
        (Format::Ladspa, ladspa::load),
    ];
    let mut fitting = loaders.iter().filter(|(format, _)| location.format.is_none_or(|own| own == *format));
    fitting.find_map(|(_, load)| load(&module)).unwrap_or_else(|| {
        Err(match location.format {
            _ if module.symbol::<*const u8>("lv2_descriptor").is_some() => {
                format!("{NO_PLUGIN} whole LV2 plugin; pass the .lv2 folder that holds it")
            }
            Some(format) => format!("{NO_PLUGIN} {format} plugin; give it the ending of its format"),
            None => format!("{NO_PLUGIN} VST3, CLAP, VST2 or LADSPA plugin"),
        })
    })
}

fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// The text of a C string that may be null.
unsafe fn text_at(text: *const c_char) -> String {
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

/// The text in a buffer, which a plugin may have filled to the brim.
fn text_in(buffer: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(buffer);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}

fn with_unit(text: &str, unit: &str) -> String {
    if text.ends_with(unit) { text.to_owned() } else { format!("{text} {unit}") }
}

fn require(is_met: bool, otherwise: &str) -> Fallible {
    if is_met { Ok(()) } else { Err(otherwise.to_owned()) }
}
