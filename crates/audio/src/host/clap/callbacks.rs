//! What a CLAP plugin can call: the host's extensions, lists of events, and streams.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{from_mut, from_ref, null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ThreadId};

use clap_sys::events::*;
use clap_sys::ext::{latency::*, log::*, params::*, state::*, thread_check::*};
use clap_sys::host::clap_host;
use clap_sys::stream::{clap_istream, clap_ostream};
use clap_sys::version::CLAP_VERSION;

use crate::host::{leak, receive, text_at};
use crate::midi::{Midi, Note};

/// One thread plays both of CLAP's roles, in turn.
pub struct Host {
    thread: ThreadId,
    pub is_in_audio_role: AtomicBool,
    pub wants_callback: AtomicBool,
    pub wants_restart: AtomicBool,
}

impl Host {
    pub fn new() -> (&'static Host, &'static clap_host) {
        let [is_in_audio_role, wants_callback, wants_restart] = Default::default();
        let host = leak(Host { thread: thread::current().id(), is_in_audio_role, wants_callback, wants_restart });
        let raw = clap_host {
            clap_version: CLAP_VERSION,
            host_data: from_mut(host).cast(),
            name: c"fewest".as_ptr(),
            vendor: c"fewest".as_ptr(),
            url: c"".as_ptr(),
            version: c"1".as_ptr(),
            get_extension: Some(extension),
            request_restart: Some(request_restart),
            request_process: Some(ignore),
            request_callback: Some(request_callback),
        };
        (host, leak(raw))
    }

    unsafe fn of<'a>(host: *const clap_host) -> &'a Host {
        unsafe { &*(*host).host_data.cast() }
    }
}

unsafe extern "C" fn extension(_: *const clap_host, id: *const c_char) -> *const c_void {
    static LATENCY: clap_host_latency = clap_host_latency { changed: Some(ignore) };
    static STATE: clap_host_state = clap_host_state { mark_dirty: Some(ignore) };
    static LOG: clap_host_log = clap_host_log { log: Some(log) };
    static PARAMS: clap_host_params =
        clap_host_params { rescan: Some(rescan), clear: Some(clear), request_flush: Some(ignore) };
    static THREADS: clap_host_thread_check =
        clap_host_thread_check { is_main_thread: Some(has_role::<false>), is_audio_thread: Some(has_role::<true>) };
    let known: [(&CStr, *const c_void); 5] = [
        (CLAP_EXT_LATENCY, from_ref(&LATENCY).cast()),
        (CLAP_EXT_STATE, from_ref(&STATE).cast()),
        (CLAP_EXT_LOG, from_ref(&LOG).cast()),
        (CLAP_EXT_PARAMS, from_ref(&PARAMS).cast()),
        (CLAP_EXT_THREAD_CHECK, from_ref(&THREADS).cast()),
    ];
    known.iter().find(|own| own.0 == unsafe { CStr::from_ptr(id) }).map_or(null(), |own| own.1)
}

extern "C" fn ignore(_: *const clap_host) {}

extern "C" fn rescan(_: *const clap_host, _: u32) {}

extern "C" fn clear(_: *const clap_host, _: u32, _: u32) {}

unsafe extern "C" fn log(_: *const clap_host, _: clap_log_severity, message: *const c_char) {
    eprintln!("{}", unsafe { text_at(message) });
}

unsafe extern "C" fn request_callback(host: *const clap_host) {
    unsafe { Host::of(host) }.wants_callback.store(true, Ordering::Relaxed);
}

unsafe extern "C" fn request_restart(host: *const clap_host) {
    unsafe { Host::of(host) }.wants_restart.store(true, Ordering::Relaxed);
}

unsafe extern "C" fn has_role<const AUDIO: bool>(host: *const clap_host) -> bool {
    let host = unsafe { Host::of(host) };
    host.thread == thread::current().id() && host.is_in_audio_role.load(Ordering::Relaxed) == AUDIO
}

/// Each kind starts with the header.
#[repr(C)]
pub union AnyEvent {
    value: clap_event_param_value,
    note: clap_event_note,
    midi: clap_event_midi,
}

pub fn header<T>(time: u32, type_: u16) -> clap_event_header {
    clap_event_header { size: size_of::<T>() as u32, time, space_id: CLAP_CORE_EVENT_SPACE_ID, type_, flags: 0 }
}

impl AnyEvent {
    pub fn value(time: u32, param_id: u32, cookie: *mut c_void, value: f64) -> AnyEvent {
        let header = header::<clap_event_param_value>(time, CLAP_EVENT_PARAM_VALUE);
        let (note_id, port_index, channel, key) = (-1, -1, -1, -1);
        AnyEvent {
            value: clap_event_param_value { header, param_id, cookie, note_id, port_index, channel, key, value },
        }
    }

    pub fn note(time: u32, channel: i16, note: Note) -> AnyEvent {
        let header = header::<clap_event_note>(time, if note.is_on { CLAP_EVENT_NOTE_ON } else { CLAP_EVENT_NOTE_OFF });
        let (key, velocity) = (note.key.into(), note.velocity);
        AnyEvent { note: clap_event_note { header, note_id: -1, port_index: 0, channel, key, velocity } }
    }

    pub fn midi(time: u32, midi: Midi) -> AnyEvent {
        let header = header::<clap_event_midi>(time, CLAP_EVENT_MIDI);
        AnyEvent { midi: clap_event_midi { header, port_index: 0, data: midi.0 } }
    }
}

/// Valid while `events` is.
pub fn input_events(events: &Vec<AnyEvent>) -> clap_input_events {
    unsafe extern "C" fn size(list: *const clap_input_events) -> u32 {
        unsafe { &*(*list).ctx.cast::<Vec<AnyEvent>>() }.len() as u32
    }
    unsafe extern "C" fn get(list: *const clap_input_events, index: u32) -> *const clap_event_header {
        let events = unsafe { &*(*list).ctx.cast::<Vec<AnyEvent>>() };
        events.get(index as usize).map_or(null(), |event| from_ref(event).cast())
    }
    clap_input_events { ctx: from_ref(events).cast_mut().cast(), size: Some(size), get: Some(get) }
}

pub fn output_events() -> clap_output_events {
    unsafe extern "C" fn push(_: *const clap_output_events, event: *const clap_event_header) -> bool {
        let clap_event_header { time, space_id, type_, .. } = unsafe { *event };
        let note = |kind| {
            let clap_event_note { channel, key, velocity, .. } = unsafe { *event.cast() };
            Some(Midi::of_key(kind, channel, key, velocity))
        };
        match (space_id, type_) {
            (CLAP_CORE_EVENT_SPACE_ID, CLAP_EVENT_NOTE_ON) => receive(time, note(Midi::NOTE_ON)),
            (CLAP_CORE_EVENT_SPACE_ID, CLAP_EVENT_NOTE_OFF) => receive(time, note(Midi::NOTE_OFF)),
            (CLAP_CORE_EVENT_SPACE_ID, CLAP_EVENT_MIDI) => {
                receive(time, Midi::of_bytes(&unsafe { *event.cast::<clap_event_midi>() }.data));
            }
            _ => {}
        }
        true
    }
    clap_output_events { ctx: null_mut(), try_push: Some(push) }
}

/// Valid while `rest` is.
pub fn reader(rest: &mut &[u8]) -> clap_istream {
    unsafe extern "C" fn read(stream: *const clap_istream, buffer: *mut c_void, size: u64) -> i64 {
        let rest = unsafe { &mut *(*stream).ctx.cast::<&[u8]>() };
        let count = rest.len().min(size as usize);
        unsafe { buffer.cast::<u8>().copy_from(rest.as_ptr(), count) };
        *rest = &rest[count..];
        count as i64
    }
    clap_istream { ctx: from_mut(rest).cast(), read: Some(read) }
}

/// Valid while `bytes` is.
pub fn writer(bytes: &mut Vec<u8>) -> clap_ostream {
    unsafe extern "C" fn write(stream: *const clap_ostream, buffer: *const c_void, size: u64) -> i64 {
        if size > 0 {
            let bytes = unsafe { &mut *(*stream).ctx.cast::<Vec<u8>>() };
            bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(buffer.cast(), size as usize) });
        }
        size as i64
    }
    clap_ostream { ctx: from_mut(bytes).cast(), write: Some(write) }
}
