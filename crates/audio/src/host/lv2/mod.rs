//! The LV2 host.

mod bundle;
mod features;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::ptr::{null, null_mut};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::bundle::{Declaration, Kind, Port};
use self::features::{Feature, Handle, Keeper, Property, Worker, urid};
use super::{Action, Block, Fallible, Instance, Library, Module, Setup, require, text_at};
use crate::{Description, Entry, Format, Layout};

/// The least room in a port for events.
const ATOM_BYTES: usize = 1 << 14;

#[repr(C)]
struct Descriptor {
    uri: *const c_char,
    instantiate: unsafe extern "C" fn(*const Descriptor, f64, *const c_char, *const *const Feature) -> Handle,
    connect: unsafe extern "C" fn(Handle, u32, *mut c_void),
    activate: Option<unsafe extern "C" fn(Handle)>,
    run: unsafe extern "C" fn(Handle, u32),
    deactivate: Option<unsafe extern "C" fn(Handle)>,
    cleanup: Option<unsafe extern "C" fn(Handle)>,
    extension: Option<unsafe extern "C" fn(*const c_char) -> *const c_void>,
}

pub fn load(folder: &Path) -> Fallible<Box<dyn Library>> {
    let bundle = Bundle { folder: folder.to_owned(), plugins: bundle::read(folder)? };
    // A lone plugin's library is loaded before any fork. If that fails, it fails again when it is needed.
    if let [only] = &bundle.plugins[..] {
        let _ = Module::open(folder, &only.binary);
    }
    Ok(Box::new(bundle))
}

struct Bundle {
    folder: PathBuf,
    plugins: Vec<Declaration>,
}

impl Library for Bundle {
    fn entries(&self) -> Vec<Entry> {
        self.plugins.iter().map(|own| own.entry.clone()).collect()
    }

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>> {
        let declared = self.plugins.iter().find(|own| own.entry.id == entry.id).ok_or("is gone")?.clone();
        let module = Module::open(&self.folder, &declared.binary)?;
        let descriptor = module.symbol::<unsafe extern "C" fn(u32) -> *const Descriptor>("lv2_descriptor");
        let descriptor = descriptor.ok_or("has a library without lv2_descriptor")?;
        let mut all = (0..).map_while(|index| unsafe { descriptor(index).as_ref() });
        let raw = all.find(|own| unsafe { text_at(own.uri) } == entry.id).ok_or("is not in its own library")?;
        let is_numbered = declared.ports.iter().zip(0..).all(|(port, index)| port.control.key == index);
        require(is_numbered, "does not number its ports from 0 without gaps")?;
        let initial = |port: &Port| vec![(port.control.default as f32).to_bits().into()];
        Ok(Box::new(Plugin {
            raw,
            folder: CString::new(format!("{}{MAIN_SEPARATOR}", self.folder.display())).unwrap_or_default(),
            buffers: declared.ports.iter().map(initial).collect(),
            declared,
            handle: null_mut(),
            features: null(),
            worker: None,
            properties: None,
        }))
    }
}

struct Plugin {
    raw: &'static Descriptor,
    declared: Declaration,
    folder: CString,
    handle: Handle,
    features: *const *const Feature,
    worker: Option<&'static Worker>,
    /// The memory of each port but those for sound, aligned as events need.
    buffers: Vec<Vec<u64>>,
    /// What is to be restored once there is an instance.
    properties: Option<Vec<Property>>,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// The bits of each value, by symbol.
    ports: BTreeMap<String, u32>,
    properties: Vec<Property>,
}

impl Plugin {
    fn ports(&self, kind: Kind, is_input: bool) -> impl Iterator<Item = &Port> {
        self.declared.ports.iter().filter(move |port| port.kind == kind && port.is_input == is_input)
    }

    fn extension<T>(&self, uri: &CStr) -> Option<&'static T> {
        unsafe { self.raw.extension?(uri.as_ptr()).cast::<T>().as_ref() }
    }

    fn keeper(&self) -> Option<&'static Keeper> {
        self.extension(c"http://lv2plug.in/ns/ext/state#interface")
    }

    fn set(&mut self, key: u32, value: f32) {
        bytemuck::cast_slice_mut(&mut self.buffers[key as usize])[0] = value;
    }

    fn get(&self, port: &Port) -> f32 {
        bytemuck::cast_slice(&self.buffers[port.control.key as usize])[0]
    }

    /// Fills the inputs for events, and empties the outputs.
    fn write_atoms(&mut self, block: &Block) {
        let first_for_midi = self.ports(Kind::Atoms, true).find(|port| port.takes_midi).map(|port| port.control.key);
        for port in self.declared.ports.iter().filter(|port| port.kind == Kind::Atoms) {
            let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.buffers[port.control.key as usize]);
            if !port.is_input {
                let room = size_of_val(words) as u32 - 8;
                words[..2].copy_from_slice(&[room, urid(c"http://lv2plug.in/ns/ext/atom#Chunk")]);
                continue;
            }
            let mut atom = vec![0, urid(c"http://lv2plug.in/ns/ext/atom#Sequence"), 0, 0];
            for (offset, action) in block.actions().filter(|_| first_for_midi == Some(port.control.key)) {
                if let Action::Note(note) = action {
                    let ([status, key, velocity], midi) =
                        (note.midi(), urid(c"http://lv2plug.in/ns/ext/midi#MidiEvent"));
                    atom.extend(bytemuck::cast::<i64, [u32; 2]>(offset.into()));
                    atom.extend([3, midi, u32::from_ne_bytes([status, key, velocity, 0]), 0]);
                }
            }
            atom[0] = size_of_val(&atom[2..]) as u32;
            words[..atom.len()].copy_from_slice(&atom);
        }
    }
}

impl Instance for Plugin {
    fn describe(&mut self) -> Description {
        let side = self.ports(Kind::Audio, true).filter(|port| port.is_side_chain).count();
        let [inputs, outputs] = [true, false].map(|is_input| self.ports(Kind::Audio, is_input).count());
        let settable = self.ports(Kind::Control, true).filter(|port| !port.is_hidden);
        Description {
            vendor: self.declared.vendor.clone(),
            release: self.declared.release.clone(),
            parameters: settable.map(|port| port.control.clone()).collect(),
            layouts: vec![Layout::plain(inputs - side, side, outputs)],
            takes_notes: self.ports(Kind::Atoms, true).any(|port| port.takes_midi),
            has_state: true,
            ..Description::bare(Format::Lv2, &self.declared.entry)
        }
    }

    fn load(&mut self, state: &[u8]) -> Fallible {
        let State { ports, properties } = serde_json::from_slice(state).map_err(|_| "is given no state of LV2")?;
        let saved = |port: &Port| Some((port.control.key, f32::from_bits(*ports.get(&port.control.id)?)));
        for (key, value) in self.ports(Kind::Control, true).filter_map(saved).collect_vec() {
            self.set(key, value);
        }
        self.properties = Some(properties).filter(|properties| !properties.is_empty());
        Ok(())
    }

    fn save(&mut self) -> Fallible<Vec<u8>> {
        let ports = self.ports(Kind::Control, true).map(|port| (port.control.id.clone(), self.get(port).to_bits()));
        let properties = self.keeper().map(|keeper| unsafe { keeper.save(self.handle, self.features) }).transpose()?;
        let state = State { ports: ports.collect(), properties: properties.unwrap_or_default() };
        serde_json::to_vec(&state).map_err(|error| error.to_string())
    }

    fn start(&mut self, setup: &Setup) -> Fallible {
        setup.values.iter().for_each(|&(key, value)| self.set(key, value as f32));
        self.features = features::offer(setup, &self.declared.required_features)?;
        self.handle =
            unsafe { (self.raw.instantiate)(self.raw, setup.rate.into(), self.folder.as_ptr(), self.features) };
        require(!self.handle.is_null(), "cannot be created")?;
        self.worker = self.extension(c"http://lv2plug.in/ns/ext/worker#interface");
        for (port, buffer) in self.declared.ports.iter().zip(&mut self.buffers) {
            match port.kind {
                Kind::Atoms => *buffer = vec![0; port.least_bytes.max(ATOM_BYTES).div_ceil(8) + 1],
                Kind::Voltage => *buffer = vec![buffer[0] | buffer[0] << 32; setup.longest_block.div_ceil(2)],
                _ => {}
            }
            let memory = if matches!(port.kind, Kind::Audio | Kind::Other) { null_mut() } else { buffer.as_mut_ptr() };
            unsafe { (self.raw.connect)(self.handle, port.control.key, memory.cast()) };
        }
        if let Some(properties) = &self.properties {
            unsafe { self.keeper().ok_or("cannot load a state")?.restore(self.handle, self.features, properties)? };
        }
        self.raw.activate.iter().for_each(|activate| unsafe { activate(self.handle) });
        Ok(())
    }

    fn process(&mut self, block: &mut Block) -> Fallible {
        for (_, action) in block.actions() {
            if let Action::Set(key, value) = action {
                self.set(key, value as f32);
            }
        }
        self.write_atoms(block);
        let inputs = self.ports(Kind::Audio, true).sorted_by_key(|port| port.is_side_chain);
        let channels = block.inputs.iter().chain(&*block.outputs);
        for (port, channel) in inputs.chain(self.ports(Kind::Audio, false)).zip(channels) {
            unsafe { (self.raw.connect)(self.handle, port.control.key, channel.cast()) };
        }
        unsafe { (self.raw.run)(self.handle, block.frames as u32) };
        self.worker.iter().for_each(|worker| unsafe { worker.catch_up(self.handle) });
        Ok(())
    }

    fn latency(&mut self) -> u32 {
        self.ports(Kind::Control, false).find(|port| port.is_latency).map_or(0, |port| self.get(port) as u32)
    }

    fn finish(&mut self) {
        self.raw.deactivate.iter().chain(&self.raw.cleanup).for_each(|step| unsafe { step(self.handle) });
    }
}
