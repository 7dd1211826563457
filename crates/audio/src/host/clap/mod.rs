//! The CLAP host.

mod callbacks;

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;

use clap_sys::audio_buffer::clap_audio_buffer;
use clap_sys::entry::clap_plugin_entry;
use clap_sys::events::*;
use clap_sys::ext::{audio_ports::*, audio_ports_config::*, latency::*, note_ports::*, params::*, state::*};
use clap_sys::factory::plugin_factory::{CLAP_PLUGIN_FACTORY_ID, clap_plugin_factory};
use clap_sys::fixedpoint::{CLAP_BEATTIME_FACTOR, CLAP_SECTIME_FACTOR};
use clap_sys::id::CLAP_INVALID_ID;
use clap_sys::plugin::clap_plugin;
use clap_sys::process::{CLAP_PROCESS_ERROR, clap_process};

use self::callbacks::{AnyEvent, Host, header, input_events, output_events, reader, writer};
use super::{Action, Block, Fallible, Instance, Library, Module, Setup, TEMPO, require, text_at, text_in};
use crate::{Bus, Control, Description, Entry, Format, Layout};

/// Calls a function of a table. One that the plugin left out gives the default.
macro_rules! call {
    ($function:expr $(, $argument:expr)*) => {
        $function.map(|function| unsafe { function($($argument),*) }).unwrap_or_default()
    };
}

pub fn load(module: &Module) -> Option<Fallible<Box<dyn Library>>> {
    let entry = unsafe { module.symbol::<*const clap_plugin_entry>("clap_entry")?.as_ref()? };
    let open = || {
        let path = CString::new(module.path.as_os_str().as_encoded_bytes()).unwrap_or_default();
        require(entry.clap_version.major >= 1, "is for a draft of CLAP")?;
        require(call!(entry.init, path.as_ptr()), "does not load: its entry point refuses")?;
        let factory = call!(entry.get_factory, CLAP_PLUGIN_FACTORY_ID.as_ptr()).cast::<clap_plugin_factory>();
        Ok(Box::new(Factory(unsafe { factory.as_ref() }.ok_or("has no factory of plugins")?)) as _)
    };
    Some(open())
}

struct Factory(&'static clap_plugin_factory);

impl Library for Factory {
    fn entries(&self) -> Vec<Entry> {
        let entry = |index| {
            let own = call!(self.0.get_plugin_descriptor, self.0, index);
            unsafe { own.as_ref().map(|own| Entry { id: text_at(own.id), name: text_at(own.name) }) }
        };
        (0..call!(self.0.get_plugin_count, self.0)).filter_map(entry).collect()
    }

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>> {
        let ((host, raw_host), id) = (Host::new(), CString::new(entry.id.as_str()).unwrap_or_default());
        let raw = call!(self.0.create_plugin, self.0, raw_host, id.as_ptr());
        let raw = unsafe { raw.as_ref() }.ok_or("cannot be created")?;
        require(call!(raw.init, raw), "cannot be initialised")?;
        let (entry, cookies) = (entry.clone(), HashMap::new());
        Ok(Box::new(Plugin { raw, host, entry, cookies, setup: None, dialects: 0 }))
    }
}

struct Plugin {
    raw: &'static clap_plugin,
    host: &'static Host,
    entry: Entry,
    cookies: HashMap<u32, *mut c_void>,
    setup: Option<Setup>,
    /// Of the first input for notes.
    dialects: u32,
}

impl Plugin {
    fn extension<T>(&self, id: &CStr) -> Option<&'static T> {
        let table = call!(self.raw.get_extension, self.raw, id.as_ptr());
        unsafe { table.cast::<T>().as_ref() }
    }

    fn parameters(&self) -> Vec<clap_param_info> {
        let Some(params) = self.extension::<clap_plugin_params>(CLAP_EXT_PARAMS) else { return Vec::new() };
        let info = |index| {
            let mut info: clap_param_info = unsafe { zeroed() };
            call!(params.get_info, self.raw, index, &mut info).then_some(info)
        };
        (0..call!(params.count, self.raw)).filter_map(info).collect()
    }

    fn ports(&self, is_input: bool) -> Vec<clap_audio_port_info> {
        let Some(ports) = self.extension::<clap_plugin_audio_ports>(CLAP_EXT_AUDIO_PORTS) else { return Vec::new() };
        let port = |index| {
            let mut info: clap_audio_port_info = unsafe { zeroed() };
            info.in_place_pair = CLAP_INVALID_ID;
            call!(ports.get, self.raw, index, is_input, &mut info);
            info
        };
        (0..call!(ports.count, self.raw, is_input)).map(port).collect()
    }

    fn buses(&self, is_input: bool) -> Vec<Bus> {
        let bus = |(index, info): (usize, &clap_audio_port_info)| {
            let is_main = index == 0 || info.flags & CLAP_AUDIO_PORT_IS_MAIN != 0;
            Bus { name: text_in(&info.name), channels: info.channel_count as usize, is_main, is_connected: true }
        };
        self.ports(is_input).iter().enumerate().map(bus).collect()
    }

    fn layouts(&self) -> Vec<Layout> {
        let current = |key| Layout { key, inputs: self.buses(true), outputs: self.buses(false) };
        let mut layouts = vec![current(None)];
        if let Some(configs) = self.extension::<clap_plugin_audio_ports_config>(CLAP_EXT_AUDIO_PORTS_CONFIG) {
            for index in 0..call!(configs.count, self.raw) {
                let mut config: clap_audio_ports_config = unsafe { zeroed() };
                if call!(configs.get, self.raw, index, &mut config) && call!(configs.select, self.raw, config.id) {
                    layouts.push(current(Some(config.id)));
                }
            }
        }
        layouts
    }

    fn scan(&mut self) {
        self.cookies = self.parameters().iter().map(|info| (info.id, info.cookie)).collect();
        self.dialects = self.dialects().unwrap_or(0);
    }

    /// The dialects of the first input for notes.
    fn dialects(&self) -> Option<u32> {
        let ports = self.extension::<clap_plugin_note_ports>(CLAP_EXT_NOTE_PORTS)?;
        let mut info: clap_note_port_info = unsafe { zeroed() };
        (call!(ports.count, self.raw, true) > 0 && call!(ports.get, self.raw, 0, true, &mut info))
            .then_some(info.supported_dialects)
    }

    /// Gives none for a message that the plugin has no dialect for.
    fn event(&self, (time, action): (u32, Action)) -> Option<AnyEvent> {
        let speaks = |dialects| self.dialects & dialects != 0;
        match action {
            Action::Set(key, value) => {
                Some(AnyEvent::value(time, key, self.cookies.get(&key).copied().unwrap_or_default(), value))
            }
            Action::Midi(midi) => {
                let note = midi.note().filter(|_| speaks(CLAP_NOTE_DIALECT_CLAP));
                let takes_midi = speaks(CLAP_NOTE_DIALECT_MIDI | CLAP_NOTE_DIALECT_MIDI_MPE);
                let note = note.map(|note| AnyEvent::note(time, midi.channel(), note));
                note.or(takes_midi.then(|| AnyEvent::midi(time, midi)))
            }
        }
    }

    fn call_back(&self) {
        if self.host.wants_callback.swap(false, Ordering::Relaxed) {
            call!(self.raw.on_main_thread, self.raw);
        }
    }

    fn in_audio_role<T>(&self, work: impl FnOnce() -> T) -> T {
        self.call_back();
        self.host.is_in_audio_role.store(true, Ordering::Relaxed);
        let result = work();
        self.host.is_in_audio_role.store(false, Ordering::Relaxed);
        result
    }
}

impl Instance for Plugin {
    fn describe(&mut self) -> Description {
        let control = |info: &clap_param_info| Control {
            id: info.id.to_string(),
            key: info.id,
            name: text_in(&info.name),
            min: info.min_value,
            max: info.max_value,
            default: info.default_value,
            is_stepped: info.flags & CLAP_PARAM_IS_STEPPED != 0,
            is_automatable: info.flags & CLAP_PARAM_IS_AUTOMATABLE != 0,
            is_bypass: info.flags & CLAP_PARAM_IS_BYPASS != 0,
            ..Control::default()
        };
        let is_settable = |info: &&clap_param_info| info.flags & (CLAP_PARAM_IS_HIDDEN | CLAP_PARAM_IS_READONLY) == 0;
        let about = unsafe { self.raw.desc.as_ref().map(|own| (text_at(own.vendor), text_at(own.version))) };
        let (vendor, release) = about.unwrap_or_default();
        let [input, output] = [true, false].map(|is_input| self.ports(is_input).first().copied());
        Description {
            works_in_place: input.zip(output).is_some_and(|(input, output)| input.in_place_pair == output.id),
            vendor,
            release,
            parameters: self.parameters().iter().filter(is_settable).map(control).collect(),
            layouts: self.layouts(),
            takes_notes: self.dialects().is_some(),
            has_state: self.extension::<clap_plugin_state>(CLAP_EXT_STATE).is_some(),
            ..Description::bare(Format::Clap, &self.entry)
        }
    }

    fn show(&mut self, key: u32, value: f64) -> Option<String> {
        let (params, mut text) = (self.extension::<clap_plugin_params>(CLAP_EXT_PARAMS)?, [0; 256]);
        call!(params.value_to_text, self.raw, key, value, text.as_mut_ptr(), 255).then(|| text_in(&text))
    }

    fn load(&mut self, mut state: &[u8]) -> Fallible {
        let table = self.extension::<clap_plugin_state>(CLAP_EXT_STATE).ok_or("cannot load a state")?;
        require(call!(table.load, self.raw, &reader(&mut state)), "refuses the saved state")
    }

    fn save(&mut self) -> Fallible<Vec<u8>> {
        let table = self.extension::<clap_plugin_state>(CLAP_EXT_STATE).ok_or("cannot save its state")?;
        let mut state = Vec::new();
        require(call!(table.save, self.raw, &writer(&mut state)), "fails to save its state").map(|()| state)
    }

    fn start(&mut self, setup: &Setup) -> Fallible {
        if let Some(key) = setup.layout.key {
            let configs = self.extension::<clap_plugin_audio_ports_config>(CLAP_EXT_AUDIO_PORTS_CONFIG);
            require(configs.is_some_and(|configs| call!(configs.select, self.raw, key)), "refuses the layout")?;
        }
        self.scan();
        let raw = self.raw;
        let activate = || {
            let is_active = call!(raw.activate, raw, setup.rate.into(), 1, setup.longest_block as u32);
            require(is_active, "refuses to be activated")
        };
        // Values come as they do when a user turns knobs: once the plugin knows the rate and the block size.
        activate()?;
        if let Some(params) = self.extension::<clap_plugin_params>(CLAP_EXT_PARAMS) {
            let events = setup.values.iter().filter_map(|&(key, value)| self.event((0, Action::Set(key, value))));
            let events = events.collect();
            self.in_audio_role(|| call!(params.flush, self.raw, &input_events(&events), &output_events()));
        }
        self.call_back();
        if self.host.wants_restart.swap(false, Ordering::Relaxed) {
            call!(self.raw.deactivate, self.raw);
            activate()?;
            // While it was inactive, the plugin may have replaced its parameters and ports.
            self.scan();
        }
        self.setup = Some(setup.clone());
        require(self.in_audio_role(|| call!(self.raw.start_processing, self.raw)), "refuses to start")
    }

    fn takes_timed_changes(&self) -> bool {
        true
    }

    fn process(&mut self, block: &mut Block) -> Fallible {
        let setup = self.setup.as_ref().ok_or("was not started")?;
        let events = block.actions().filter_map(|action| self.event(action)).collect();
        let inputs = buffers(&setup.layout.inputs, block.inputs);
        let mut outputs = buffers(&setup.layout.outputs, block.outputs);
        let process = clap_process {
            steady_time: block.start as i64,
            frames_count: block.frames as u32,
            transport: &transport(block, setup.rate.into()),
            audio_inputs: inputs.as_ptr(),
            audio_outputs: outputs.as_mut_ptr(),
            audio_inputs_count: inputs.len() as u32,
            audio_outputs_count: outputs.len() as u32,
            in_events: &input_events(&events),
            out_events: &output_events(),
        };
        let status = self.in_audio_role(|| call!(self.raw.process, self.raw, &process));
        require(status != CLAP_PROCESS_ERROR, "reports an error while processing")
    }

    fn latency(&mut self) -> u32 {
        self.extension::<clap_plugin_latency>(CLAP_EXT_LATENCY).map_or(0, |latency| call!(latency.get, self.raw))
    }

    fn stop(&mut self) {
        self.in_audio_role(|| call!(self.raw.stop_processing, self.raw));
        call!(self.raw.deactivate, self.raw);
    }

    fn destroy(&mut self) {
        call!(self.raw.destroy, self.raw);
    }
}

fn buffers(buses: &[Bus], mut channels: &mut [*mut f32]) -> Vec<clap_audio_buffer> {
    let buffer = |bus: &Bus| clap_audio_buffer {
        data32: channels.split_off_mut(..bus.channels).unwrap_or_default().as_mut_ptr(),
        data64: null_mut(),
        channel_count: bus.channels as u32,
        latency: 0,
        constant_mask: 0,
    };
    buses.iter().map(buffer).collect()
}

fn transport(block: &Block, rate: f64) -> clap_event_transport {
    let (beats, bar) = block.beats(rate);
    clap_event_transport {
        header: header::<clap_event_transport>(0, CLAP_EVENT_TRANSPORT),
        flags: CLAP_TRANSPORT_HAS_TEMPO
            | CLAP_TRANSPORT_HAS_BEATS_TIMELINE
            | CLAP_TRANSPORT_HAS_SECONDS_TIMELINE
            | CLAP_TRANSPORT_HAS_TIME_SIGNATURE
            | CLAP_TRANSPORT_IS_PLAYING,
        song_pos_beats: (beats * CLAP_BEATTIME_FACTOR as f64) as i64,
        song_pos_seconds: (block.start as f64 / rate * CLAP_SECTIME_FACTOR as f64) as i64,
        tempo: TEMPO,
        bar_start: (bar * CLAP_BEATTIME_FACTOR as f64) as i64,
        bar_number: (bar / 4.0) as i32,
        tsig_num: 4,
        tsig_denom: 4,
        ..unsafe { zeroed() }
    }
}
