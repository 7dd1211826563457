//! The LV2 host.

mod atoms;
mod bundle;
mod features;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::ptr::{null, null_mut};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::atoms::{Atom, known};
use self::bundle::{Declaration, Kind, Port};
use self::features::{Feature, Handle, Keeper, Property, Worker, urid};
use super::{Action, Block, Fallible, Instance, Library, Module, Setup, receive, require, text_at};
use crate::{Control, Description, Entry, Format, Layout};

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
    let bundle = Bundle { folder: folder.to_owned(), plugins: bundle::read(folder)?.leak() };
    // A lone library is loaded before any fork. If that fails, it fails again when it is needed.
    if let Ok(only) = bundle.plugins.iter().map(|own| &own.binary).all_equal_value() {
        let _ = Module::open(folder, only);
    }
    Ok(Box::new(bundle))
}

/// The parameters that a bundle declares, read without loading any library. The fuzzer's way in.
#[doc(hidden)]
pub fn lv2_controls(folder: &Path) -> Result<Vec<Control>, String> {
    let controls = |plugin: Declaration| {
        plugin.ports.into_iter().map(|port| port.control).chain(plugin.properties.into_iter().map(|own| own.0))
    };
    Ok(bundle::read(folder)?.into_iter().flat_map(controls).map(Control::tidied).collect())
}

struct Bundle {
    folder: PathBuf,
    plugins: &'static [Declaration],
}

impl Library for Bundle {
    fn entries(&self) -> Vec<Entry> {
        self.plugins.iter().map(|own| own.entry.clone()).collect()
    }

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>> {
        let declared = self.plugins.iter().find(|own| own.entry.id == entry.id).ok_or("is gone")?;
        let module = Module::open(&self.folder, &declared.binary)?;
        let descriptor = module.symbol::<unsafe extern "C" fn(u32) -> *const Descriptor>("lv2_descriptor");
        let descriptor = descriptor.ok_or("has a library without lv2_descriptor")?;
        let mut all = (0..).map_while(|index| unsafe { descriptor(index).as_ref() });
        let raw = all.find(|own| unsafe { text_at(own.uri) } == entry.id).ok_or("is not in its own library")?;
        let is_numbered = declared.ports.iter().zip(0..).all(|(port, index)| port.control.key == index);
        require(is_numbered, "does not number its ports from 0 without gaps")?;
        let initial = |port: &Port| vec![(port.control.clone().tidied().default as f32).to_bits().into()];
        Ok(Box::new(Plugin {
            raw,
            folder: self.folder.clone(),
            buffers: declared.ports.iter().map(initial).collect(),
            declared,
            handle: null_mut(),
            features: null(),
            worker: None,
            properties: None,
            due: Vec::new(),
        }))
    }
}

struct Plugin {
    raw: &'static Descriptor,
    declared: &'static Declaration,
    folder: PathBuf,
    handle: Handle,
    features: *const *const Feature,
    worker: Option<&'static Worker>,
    /// The memory of each port but those for sound, aligned as events need.
    buffers: Vec<Vec<u64>>,
    /// What is to be restored once there is an instance.
    properties: Option<Vec<Property>>,
    /// Values that wait for a block, as messages carry them.
    due: Vec<(u32, f64)>,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// The bits of each value, by symbol.
    ports: BTreeMap<String, u32>,
    properties: Vec<Property>,
    uris: Vec<String>,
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

    /// Says whether `key` is that of a port.
    fn set(&mut self, key: u32, value: f32) -> bool {
        self.buffers.get_mut(key as usize).map(|buffer| bytemuck::cast_slice_mut(buffer)[0] = value).is_some()
    }

    fn get(&self, port: &Port) -> f32 {
        bytemuck::cast_slice(&self.buffers[port.control.key as usize])[0]
    }

    fn connect(&mut self, port: &Port) {
        let buffer = self.buffers[port.control.key as usize].as_mut_ptr();
        let memory = if matches!(port.kind, Kind::Audio | Kind::Other) { null_mut() } else { buffer };
        unsafe { (self.raw.connect)(self.handle, port.control.key, memory.cast()) };
    }

    fn instantiate(&mut self, setup: &Setup) -> Fallible {
        self.features = features::offer(setup, &self.declared.required_features)?;
        let folder = CString::new(format!("{}{MAIN_SEPARATOR}", self.folder.display())).unwrap_or_default();
        self.handle = unsafe { (self.raw.instantiate)(self.raw, setup.rate.into(), folder.into_raw(), self.features) };
        require(!self.handle.is_null(), "cannot be created")?;
        self.worker = self.extension(c"http://lv2plug.in/ns/ext/worker#interface");
        for (at, port) in self.declared.ports.iter().enumerate() {
            let buffer = &mut self.buffers[at];
            match port.kind {
                Kind::Atoms => *buffer = vec![0; port.least_bytes.max(ATOM_BYTES).div_ceil(8) + 1],
                Kind::Voltage => *buffer = vec![buffer[0] | buffer[0] << 32; setup.longest_block.div_ceil(2)],
                _ => {}
            }
            self.connect(port);
        }
        let initial = self.declared.state.iter().map(|fact| atoms::property(fact, &self.folder)).collect_vec();
        if let Some(keeper) = self.keeper().filter(|_| !initial.is_empty()) {
            // Other hosts go on if a plugin misses a property in its own default state.
            let _ = unsafe { keeper.restore(self.handle, self.features, &initial) };
        }
        if let Some(properties) = &self.properties {
            unsafe { self.keeper().ok_or("cannot load a state")?.restore(self.handle, self.features, properties)? };
        }
        Ok(())
    }

    /// Fills the inputs for events, and empties the outputs.
    fn write_atoms(&mut self, block: &Block) {
        let first =
            |takes: fn(&Port) -> bool| self.ports(Kind::Atoms, true).find(|own| takes(own)).map(|own| own.control.key);
        let for_midi = first(|port| port.takes_midi);
        let for_patches = first(|port| port.takes_patches).or(first(|_| true));
        let (declared, due) = (self.declared, std::mem::take(&mut self.due));
        for port in declared.ports.iter().filter(|port| port.kind == Kind::Atoms) {
            let (key, buffer) = (Some(port.control.key), &mut self.buffers[port.control.key as usize]);
            if !port.is_input {
                buffer[0] = bytemuck::cast([size_of_val(&buffer[1..]) as u32, known("atom#Chunk")]);
                continue;
            }
            let atom = |action| match action {
                Action::Midi(message) => (key == for_midi).then(|| Atom::midi(message)),
                Action::Set(wanted, value) => {
                    let property = declared.properties.iter().find(|own| own.0.key == wanted && key == for_patches);
                    property.map(|(control, kind)| Atom::set(&control.id, *kind, value))
                }
            };
            let actions = due.iter().map(|&(key, value)| (0, Action::Set(key, value))).chain(block.actions());
            let time = (port.takes_time && block.start == 0).then(|| (0, Atom::start_of_play()));
            let events = actions.filter_map(|(offset, action)| Some((offset, atom(action)?)));
            let bytes = Atom::sequence(time.into_iter().chain(events)).bytes();
            buffer.resize(buffer.len().max(bytes.len() / 8), 0);
            bytemuck::cast_slice_mut(buffer)[..bytes.len()].copy_from_slice(&bytes);
            self.connect(port);
        }
    }
}

impl Instance for Plugin {
    fn describe(&mut self) -> Description {
        let side = self.ports(Kind::Audio, true).filter(|port| port.is_side_chain).count();
        let [inputs, outputs] = [true, false].map(|is_input| self.ports(Kind::Audio, is_input).count());
        let settable = self.ports(Kind::Control, true).filter(|port| !port.is_hidden);
        let properties = self.declared.properties.iter().map(|own| &own.0);
        Description {
            vendor: self.declared.vendor.clone(),
            release: self.declared.release.clone(),
            parameters: settable.map(|port| &port.control).chain(properties).cloned().collect(),
            works_in_place: !self.declared.required_features.iter().any(|own| own.ends_with("#inPlaceBroken")),
            layouts: vec![Layout::plain(inputs - side, side, outputs)],
            takes_notes: self.ports(Kind::Atoms, true).any(|port| port.takes_midi),
            has_state: true,
            ..Description::bare(Format::Lv2, &self.declared.entry)
        }
    }

    fn load(&mut self, state: &[u8]) -> Fallible {
        let State { ports, properties, uris } =
            serde_json::from_slice(state).map_err(|_| "is given no state of LV2")?;
        uris.into_iter().for_each(|uri| _ = urid(&CString::new(uri).unwrap_or_default()));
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
        let uris = features::mapped().into_iter().filter(|_| properties.is_some());
        let uris = uris.map(|uri| uri.to_string_lossy().into_owned()).collect();
        let state = State { ports: ports.collect(), properties: properties.unwrap_or_default(), uris };
        serde_json::to_vec(&state).map_err(|error| error.to_string())
    }

    fn start(&mut self, setup: &Setup) -> Fallible {
        self.due = setup.values.iter().copied().filter(|&(key, value)| !self.set(key, value as f32)).collect();
        if self.handle.is_null() {
            self.instantiate(setup)?;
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
        for port in self.ports(Kind::Atoms, false) {
            atoms::messages(&self.buffers[port.control.key as usize]).for_each(|(offset, own)| receive(offset, own));
        }
        Ok(())
    }

    fn latency(&mut self) -> u32 {
        self.ports(Kind::Control, false).find(|port| port.is_latency).map_or(0, |port| self.get(port) as u32)
    }

    fn stop(&mut self) {
        self.raw.deactivate.iter().for_each(|deactivate| unsafe { deactivate(self.handle) });
    }

    fn can_change_rate(&self) -> bool {
        false
    }

    fn destroy(&mut self) {
        self.raw.cleanup.iter().for_each(|cleanup| unsafe { cleanup(self.handle) });
    }
}
