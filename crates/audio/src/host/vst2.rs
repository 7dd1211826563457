//! The VST2 host, written from the binary interface alone.

use std::ffi::{c_char, c_void};
use std::ptr::{from_mut, null_mut};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicUsize, Ordering};

use super::{Action, Block, Fallible, Instance, Library, Module, NOMINAL_RATE, Setup, TEMPO};
use super::{leak, receive, require, text_at, text_in, with_unit};
use crate::{Control, Description, Entry, Format, Layout};

type Dispatcher = unsafe extern "C" fn(*mut Effect, i32, i32, isize, *mut c_void, f32) -> isize;
type Main = unsafe extern "C" fn(Dispatcher) -> *mut Effect;

#[repr(C)]
#[derive(Clone, Copy)]
struct Effect {
    magic: i32,
    dispatch: Dispatcher,
    accumulate: *const c_void,
    set: unsafe extern "C" fn(*mut Effect, i32, f32),
    get: unsafe extern "C" fn(*mut Effect, i32) -> f32,
    programs: i32,
    parameters: i32,
    inputs: i32,
    outputs: i32,
    flags: i32,
    reserved: [isize; 2],
    delay: i32,
    unused: [i32; 3],
    owners: [*mut c_void; 2],
    id: i32,
    version: i32,
    process: Option<unsafe extern "C" fn(*mut Effect, *mut *mut f32, *mut *mut f32, i32)>,
}

#[repr(C)]
#[derive(Default)]
struct Time {
    frame: f64,
    rate: f64,
    nanoseconds: f64,
    beats: f64,
    tempo: f64,
    bar: f64,
    cycle: [f64; 2],
    signature: [i32; 2],
    clocks: [i32; 3],
    flags: i32,
}

#[repr(C)]
#[derive(Default)]
struct Midi {
    kind: i32,
    size: i32,
    offset: i32,
    unused: [i32; 3],
    bytes: [u8; 3],
    rest: [u8; 5],
}

const OPEN: i32 = 0;
const CLOSE: i32 = 1;
const PARAMETER_UNIT: i32 = 6;
const PARAMETER_TEXT: i32 = 7;
const PARAMETER_NAME: i32 = 8;
const SET_RATE: i32 = 10;
const SET_BLOCK: i32 = 11;
const SWITCH: i32 = 12;
const GET_CHUNK: i32 = 23;
const SET_CHUNK: i32 = 24;
const EVENTS: i32 = 25;
const CAN_AUTOMATE: i32 = 26;
const CATEGORY: i32 = 35;
const NAME: i32 = 45;
const VENDOR: i32 = 47;
const CAN_DO: i32 = 51;
const NEXT_IN_SHELL: i32 = 70;
const START: i32 = 71;
const STOP: i32 = 72;

/// The category of a library that holds several plugins.
const SHELL: isize = 10;

/// Ends a list that a shell never ends.
const MOST_IN_SHELL: usize = 4096;

const HAS_CHUNKS: i32 = 1 << 5;
const IS_SYNTHESIZER: i32 = 1 << 8;

/// Playing, and with a valid position, tempo, bar and signature.
const TIME_FLAGS: i32 = 1 << 1 | 1 << 9 | 1 << 10 | 1 << 11 | 1 << 13;

// A plugin calls back before it has an address that could lead to its host.
static TIME: AtomicPtr<Time> = AtomicPtr::new(null_mut());
static WANTED: AtomicI32 = AtomicI32::new(0);
static RATE: AtomicUsize = AtomicUsize::new(NOMINAL_RATE as usize);
static BLOCK: AtomicUsize = AtomicUsize::new(512);

unsafe extern "C" fn answer(_: *mut Effect, question: i32, _: i32, _: isize, data: *mut c_void, _: f32) -> isize {
    const VERSION: i32 = 1;
    const CURRENT_ID: i32 = 2;
    const GET_TIME: i32 = 7;
    const TAKE_EVENTS: i32 = 8;
    const GET_RATE: i32 = 16;
    const GET_BLOCK: i32 = 17;
    const HOST_CAN_DO: i32 = 37;
    match question {
        VERSION => 2400,
        CURRENT_ID => WANTED.load(Ordering::Relaxed) as isize,
        GET_TIME => TIME.load(Ordering::Relaxed) as isize,
        TAKE_EVENTS if !data.is_null() => {
            let events = unsafe {
                std::slice::from_raw_parts(data.cast::<&Midi>().add(2), (*data.cast::<i32>()).max(0) as usize)
            };
            for event in events.iter().filter(|event| event.kind == 1) {
                receive(event.offset as u32, crate::midi::Midi::of_bytes(&event.bytes));
            }
            1
        }
        GET_RATE => RATE.load(Ordering::Relaxed) as isize,
        GET_BLOCK => BLOCK.load(Ordering::Relaxed) as isize,
        HOST_CAN_DO => {
            let ability = unsafe { text_at(data.cast()) };
            ["sendVst", "receiveVst", "shellCategory", "supportShell"].iter().any(|own| ability.starts_with(own)).into()
        }
        _ => 0,
    }
}

pub fn load(module: &Module) -> Option<Fallible<Box<dyn Library>>> {
    let main = ["VSTPluginMain", "main_macho", "main"].into_iter().find_map(|name| module.symbol(name))?;
    let name = module.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Some(Ok(Box::new(File { main, name })))
}

struct File {
    main: Main,
    name: String,
}

impl File {
    /// A shell makes the plugin whose id the host gives it, and itself for 0.
    fn open(&self, id: i32) -> Fallible<Plugin> {
        WANTED.store(id, Ordering::Relaxed);
        let raw = unsafe { (self.main)(answer) };
        require(!raw.is_null() && unsafe { (*raw).magic } == i32::from_be_bytes(*b"VstP"), "cannot be created")?;
        let plugin = Plugin { raw, name: self.name.clone(), time: leak(Time::default()) };
        plugin.tell(OPEN, 0);
        Ok(plugin)
    }
}

fn spelled(id: i32) -> String {
    format!("{id:08X}")
}

impl Library for File {
    fn entries(&self) -> Vec<Entry> {
        let shell = self.open(0).ok().filter(|own| own.ask(CATEGORY, 0, 0, null_mut::<u8>()) == SHELL);
        let Some(shell) = shell else { return vec![Entry { id: spelled(0), name: self.name.clone() }] };
        let next = || {
            let mut name: [c_char; 1024] = [0; 1024];
            let id = shell.ask(NEXT_IN_SHELL, 0, 0, name.as_mut_ptr()) as i32;
            (id != 0).then(|| Entry { id: spelled(id), name: text_in(&name) })
        };
        std::iter::from_fn(next).take(MOST_IN_SHELL).collect()
    }

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>> {
        let id = u32::from_str_radix(&entry.id, 16).map_err(|_| "is gone")?;
        Ok(Box::new(Plugin { name: entry.name.clone(), ..self.open(id as i32)? }))
    }
}

struct Plugin {
    raw: *mut Effect,
    name: String,
    time: *mut Time,
}

impl Plugin {
    fn effect(&self) -> Effect {
        unsafe { *self.raw }
    }

    fn ask<T>(&self, code: i32, index: i32, value: isize, data: *mut T) -> isize {
        unsafe { (self.effect().dispatch)(self.raw, code, index, value, data.cast(), 0.0) }
    }

    fn tell(&self, code: i32, value: isize) {
        self.ask(code, 0, value, null_mut::<u8>());
    }

    /// The buffer is far longer than the standard's 8 bytes, which few plugins keep to.
    fn text(&self, code: i32, index: i32) -> String {
        let mut text: [c_char; 1024] = [0; 1024];
        self.ask(code, index, 0, text.as_mut_ptr());
        text_in(&text)
    }

    fn set(&self, key: u32, value: f64) {
        unsafe { (self.effect().set)(self.raw, key as i32, value as f32) }
    }

    fn set_time(&self, frame: usize, (beats, bar): (f64, f64)) {
        let (frame, rate) = (frame as f64, RATE.load(Ordering::Relaxed) as f64);
        let time =
            Time { frame, rate, beats, bar, tempo: TEMPO, signature: [4, 4], flags: TIME_FLAGS, ..Time::default() };
        unsafe { self.time.write(time) };
        TIME.store(self.time, Ordering::Relaxed);
    }

    fn values(&self) -> impl Iterator<Item = f32> {
        (0..self.effect().parameters).map(|index| unsafe { (self.effect().get)(self.raw, index) })
    }
}

impl Instance for Plugin {
    fn describe(&mut self) -> Description {
        let control = |(default, index): (f32, i32)| Control {
            id: index.to_string(),
            key: index as u32,
            name: self.text(PARAMETER_NAME, index),
            max: 1.0,
            default: default.into(),
            is_automatable: self.ask(CAN_AUTOMATE, index, 0, null_mut::<u8>()) > 0,
            ..Control::default()
        };
        let (effect, name) = (self.effect(), self.text(NAME, 0));
        let takes_midi = self.ask(CAN_DO, 0, 0, c"receiveVstMidiEvent".as_ptr().cast_mut()) > 0;
        let entry = Entry { id: spelled(effect.id), name: if name.is_empty() { self.name.clone() } else { name } };
        Description {
            vendor: self.text(VENDOR, 0),
            release: effect.version.to_string(),
            parameters: self.values().zip(0..).map(control).collect(),
            layouts: vec![Layout::plain(effect.inputs.max(0) as usize, 0, effect.outputs.max(0) as usize)],
            takes_notes: takes_midi || effect.flags & IS_SYNTHESIZER != 0,
            has_state: true,
            ..Description::bare(Format::Vst2, &entry)
        }
    }

    fn show(&mut self, key: u32, value: f64) -> Option<String> {
        self.set(key, value);
        Some(with_unit(&self.text(PARAMETER_TEXT, key as i32), &self.text(PARAMETER_UNIT, key as i32)))
    }

    /// The first byte says whether the plugin's own chunk follows, or else the values of its parameters.
    fn load(&mut self, state: &[u8]) -> Fallible {
        let (&is_chunk, rest) = state.split_first().ok_or("refuses the saved state")?;
        if is_chunk == 1 {
            self.ask(SET_CHUNK, 0, rest.len() as isize, rest.to_vec().leak().as_mut_ptr());
        } else {
            let values = rest.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            values.zip(0..self.effect().parameters as u32).for_each(|(value, key)| self.set(key, value.into()));
        }
        Ok(())
    }

    fn save(&mut self) -> Fallible<Vec<u8>> {
        if self.effect().flags & HAS_CHUNKS == 0 {
            return Ok([0].into_iter().chain(self.values().flat_map(f32::to_le_bytes)).collect());
        }
        let mut chunk: *mut u8 = null_mut();
        let size = self.ask(GET_CHUNK, 0, 0, from_mut(&mut chunk));
        require(!chunk.is_null() && size >= 0, "fails to save its state")?;
        Ok([&[1][..], unsafe { std::slice::from_raw_parts(chunk, size as usize) }].concat())
    }

    fn prepare(&mut self, setup: &Setup) -> Fallible {
        RATE.store(setup.rate as usize, Ordering::Relaxed);
        BLOCK.store(setup.longest_block, Ordering::Relaxed);
        self.set_time(0, (0.0, 0.0));
        unsafe { (self.effect().dispatch)(self.raw, SET_RATE, 0, 0, null_mut(), setup.rate as f32) };
        self.tell(SET_BLOCK, setup.longest_block as isize);
        Ok(())
    }

    fn start(&mut self, setup: &Setup) -> Fallible {
        self.prepare(setup)?;
        setup.values.iter().for_each(|&(key, value)| self.set(key, value));
        self.tell(SWITCH, 1);
        self.tell(START, 0);
        Ok(())
    }

    fn process(&mut self, block: &mut Block) -> Fallible {
        self.set_time(block.start, block.beats(RATE.load(Ordering::Relaxed) as f64));
        let mut notes = Vec::new();
        for (offset, action) in block.actions() {
            match action {
                Action::Set(key, value) => self.set(key, value),
                Action::Midi(midi) => {
                    notes.push(Midi { kind: 1, size: 32, offset: offset as i32, bytes: midi.0, ..Midi::default() })
                }
            }
        }
        // A count, a reserved word, and a pointer to each event.
        let head = [notes.len(), 0].into_iter();
        let mut list: Vec<usize> = head.chain(notes.iter_mut().map(|note| from_mut(note) as usize)).collect();
        if list[0] > 0 {
            self.ask(EVENTS, 0, 0, list.as_mut_ptr());
        }
        let process = self.effect().process.ok_or("has no function that replaces its outputs")?;
        unsafe { process(self.raw, block.inputs.as_mut_ptr(), block.outputs.as_mut_ptr(), block.frames as i32) };
        Ok(())
    }

    fn latency(&mut self) -> u32 {
        self.effect().delay.max(0) as u32
    }

    fn stop(&mut self) {
        self.tell(STOP, 0);
        self.tell(SWITCH, 0);
    }

    fn destroy(&mut self) {
        self.tell(CLOSE, 0);
    }
}
