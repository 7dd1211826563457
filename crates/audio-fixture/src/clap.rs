//! The plugin as CLAP.

use std::ffi::{CStr, c_char, c_void};
use std::mem::zeroed;
use std::ptr::{from_ref, null};

use clap_sys::entry::clap_plugin_entry;
use clap_sys::events::*;
use clap_sys::ext::{audio_ports::*, note_ports::*, params::*, state::*};
use clap_sys::factory::plugin_factory::clap_plugin_factory;
use clap_sys::host::clap_host;
use clap_sys::plugin::{clap_plugin, clap_plugin_descriptor};
use clap_sys::process::{CLAP_PROCESS_CONTINUE, clap_process};
use clap_sys::stream::{clap_istream, clap_ostream};
use clap_sys::version::CLAP_VERSION;

use crate::sound::{Action, Sound, echoes, parameters};
use crate::{enter, has};

type Plugin = *const clap_plugin;

#[unsafe(export_name = "clap_entry")]
static ENTRY: clap_plugin_entry =
    clap_plugin_entry { clap_version: CLAP_VERSION, init: Some(init), deinit: None, get_factory: Some(factory) };

static DESCRIPTORS: [clap_plugin_descriptor; 2] = [named(c"test.one", c"One"), named(c"test.two", c"Two")];

const fn named(id: &'static CStr, name: &'static CStr) -> clap_plugin_descriptor {
    clap_plugin_descriptor { clap_version: CLAP_VERSION, id: id.as_ptr(), name: name.as_ptr(), ..unsafe { zeroed() } }
}

extern "C" fn init(_: *const c_char) -> bool {
    enter()
}

extern "C" fn factory(_: *const c_char) -> *const c_void {
    extern "C" fn count(_: *const clap_plugin_factory) -> u32 {
        1 + u32::from(has("several"))
    }
    extern "C" fn descriptor(_: *const clap_plugin_factory, index: u32) -> *const clap_plugin_descriptor {
        &DESCRIPTORS[index as usize]
    }
    static FACTORY: clap_plugin_factory = clap_plugin_factory {
        get_plugin_count: Some(count),
        get_plugin_descriptor: Some(descriptor),
        create_plugin: Some(create),
    };
    from_ref(&FACTORY).cast()
}

extern "C" fn create(_: *const clap_plugin_factory, _: *const clap_host, _: *const c_char) -> Plugin {
    extern "C" fn agree(_: Plugin) -> bool {
        true
    }
    unsafe extern "C" fn activate(plugin: Plugin, rate: f64, _: u32, _: u32) -> bool {
        unsafe { sound(plugin) }.activate(rate);
        !has("idle")
    }
    Box::leak(Box::new(clap_plugin {
        desc: &DESCRIPTORS[0],
        plugin_data: Box::into_raw(Box::new(Sound::new())).cast(),
        init: Some(agree),
        activate: Some(activate),
        start_processing: Some(agree),
        process: Some(process),
        get_extension: Some(extension),
        ..unsafe { zeroed() }
    }))
}

unsafe fn sound<'a>(plugin: Plugin) -> &'a mut Sound {
    unsafe { &mut *(*plugin).plugin_data.cast() }
}

unsafe fn actions(list: *const clap_input_events) -> Vec<(usize, Action)> {
    let action = |index| unsafe {
        let header = (*list).get.unwrap()(list, index);
        let action = match ((*header).type_, header.cast::<clap_event_param_value>()) {
            (CLAP_EVENT_PARAM_VALUE, event) => Action::Set((*event).param_id, (*event).value),
            (CLAP_EVENT_NOTE_ON, _) => Action::Key((*header.cast::<clap_event_note>()).velocity as f32),
            (CLAP_EVENT_MIDI, _) => Action::of_midi((*header.cast::<clap_event_midi>()).data)?,
            _ => Action::Key(0.0),
        };
        Some(((*header).time as usize, action))
    };
    (0..unsafe { (*list).size.unwrap()(list) }).filter_map(action).collect()
}

unsafe extern "C" fn process(plugin: Plugin, block: *const clap_process) -> i32 {
    unsafe {
        let channels = [(*(*block).audio_inputs).data32, (*(*block).audio_outputs).data32];
        let actions = actions((*block).in_events);
        sound(plugin).process(channels, (*block).frames_count as usize, &actions);
        for (frame, data) in echoes(&actions) {
            let header =
                clap_event_header { size: 24, time: frame as u32, space_id: 0, type_: CLAP_EVENT_MIDI, flags: 0 };
            let event = clap_event_midi { header, port_index: 0, data };
            (*(*block).out_events).try_push.unwrap()((*block).out_events, from_ref(&event).cast());
        }
    }
    CLAP_PROCESS_CONTINUE
}

unsafe extern "C" fn extension(_: Plugin, id: *const c_char) -> *const c_void {
    static AUDIO: clap_plugin_audio_ports = clap_plugin_audio_ports { count: Some(one), get: Some(audio_port) };
    static NOTES: clap_plugin_note_ports = clap_plugin_note_ports { count: Some(one), get: Some(note_port) };
    static STATE: clap_plugin_state = clap_plugin_state { save: Some(save), load: Some(load) };
    static PARAMS: clap_plugin_params =
        clap_plugin_params { count: Some(count), get_info: Some(info), flush: Some(flush), ..unsafe { zeroed() } };
    match unsafe { CStr::from_ptr(id) } {
        id if id == CLAP_EXT_AUDIO_PORTS => from_ref(&AUDIO).cast(),
        id if id == CLAP_EXT_NOTE_PORTS => from_ref(&NOTES).cast(),
        id if id == CLAP_EXT_STATE => from_ref(&STATE).cast(),
        id if id == CLAP_EXT_PARAMS => from_ref(&PARAMS).cast(),
        _ => null(),
    }
}

extern "C" fn one(_: Plugin, _: bool) -> u32 {
    1
}

unsafe extern "C" fn audio_port(_: Plugin, _: u32, _: bool, info: *mut clap_audio_port_info) -> bool {
    unsafe { ((*info).channel_count, (*info).in_place_pair) = (2, 0) };
    true
}

unsafe extern "C" fn note_port(_: Plugin, _: u32, _: bool, info: *mut clap_note_port_info) -> bool {
    unsafe { (*info).supported_dialects = CLAP_NOTE_DIALECT_CLAP | CLAP_NOTE_DIALECT_MIDI };
    true
}

unsafe extern "C" fn save(plugin: Plugin, stream: *const clap_ostream) -> bool {
    let state = unsafe { sound(plugin) }.save();
    unsafe { (*stream).write.unwrap()(stream, state.as_ptr().cast(), state.len() as u64) == state.len() as i64 }
}

unsafe extern "C" fn load(plugin: Plugin, stream: *const clap_istream) -> bool {
    let mut state = [0_u8; 100];
    unsafe {
        let size = (*stream).read.unwrap()(stream, state.as_mut_ptr().cast(), state.len() as u64);
        sound(plugin).load(&state[..size as usize]);
    }
    true
}

extern "C" fn count(_: Plugin) -> u32 {
    parameters().len() as u32
}

unsafe extern "C" fn info(_: Plugin, index: u32, info: *mut clap_param_info) -> bool {
    let (own, info) = (&parameters()[index as usize], unsafe { &mut *info });
    (info.id, info.max_value, info.default_value) = (own.id, own.steps.max(1).into(), own.default);
    let automation = if has("manual") { 0 } else { CLAP_PARAM_IS_AUTOMATABLE };
    info.flags = automation | if own.steps > 0 { CLAP_PARAM_IS_STEPPED } else { 0 };
    info.name.iter_mut().zip(own.name.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    true
}

unsafe extern "C" fn flush(plugin: Plugin, events: *const clap_input_events, _: *const clap_output_events) {
    assert!(unsafe { sound(plugin) }.rate > 0.0, "values come before the activation");
    unsafe { actions(events).iter().for_each(|(_, action)| sound(plugin).act(action)) };
}
