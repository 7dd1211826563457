//! MIDI as VST3 has it: events for keys, and parameters for all else.

use std::mem::zeroed;

use vst3::Steinberg::Vst::ControllerNumbers_::{kAfterTouch, kCountCtrlNumber, kPitchBend};
use vst3::Steinberg::Vst::Event_::EventTypes_::{
    kLegacyMIDICCOutEvent, kNoteOffEvent, kNoteOnEvent, kPolyPressureEvent,
};
use vst3::Steinberg::Vst::{Event, NoteOffEvent, NoteOnEvent, PolyPressureEvent};

use crate::midi::Midi;

/// How many controllers a plugin can assign, with pressure and pitch bend.
pub const CONTROLLERS: i16 = kCountCtrlNumber as i16;

pub fn event(offset: u32, message: Midi) -> Option<Event> {
    let (channel, pitch, level) = (message.channel(), message.0[1].into(), f32::from(message.0[2]) / 127.0);
    let mut event = Event { sampleOffset: offset as i32, ..unsafe { zeroed() } };
    event.r#type = match message.note() {
        Some(note) if note.is_on => {
            event.__field0.noteOn = NoteOnEvent { channel, pitch, tuning: 0.0, velocity: level, length: 0, noteId: -1 };
            kNoteOnEvent
        }
        Some(_) => {
            event.__field0.noteOff = NoteOffEvent { channel, pitch, velocity: level, noteId: -1, tuning: 0.0 };
            kNoteOffEvent
        }
        None if message.kind() == Midi::KEY_PRESSURE => {
            event.__field0.polyPressure = PolyPressureEvent { channel, pitch, pressure: level, noteId: -1 };
            kPolyPressureEvent
        }
        None => return None,
    } as u16;
    Some(event)
}

/// What an event that a plugin sends stands for.
pub fn message(event: &Event) -> Option<Midi> {
    let (is, body) = (|kind| event.r#type == kind as u16, &event.__field0);
    let of_key = |kind, channel, key, level: f32| Some(Midi::of_key(kind, channel, key, level.into()));
    unsafe {
        match () {
            _ if is(kNoteOnEvent) => {
                of_key(Midi::NOTE_ON, body.noteOn.channel, body.noteOn.pitch, body.noteOn.velocity)
            }
            _ if is(kNoteOffEvent) => {
                of_key(Midi::NOTE_OFF, body.noteOff.channel, body.noteOff.pitch, body.noteOff.velocity)
            }
            _ if is(kPolyPressureEvent) => {
                let PolyPressureEvent { channel, pitch, pressure, .. } = body.polyPressure;
                of_key(Midi::KEY_PRESSURE, channel, pitch, pressure)
            }
            _ if is(kLegacyMIDICCOutEvent) => {
                let own = body.midiCCOut;
                let [channel, first, second] = [own.channel & 0x0f, own.value, own.value2].map(|byte| byte as u8);
                // Pressure, bend, program and key pressure follow the controllers.
                let kinds = [Midi::PRESSURE, Midi::BEND, Midi::PROGRAM, Midi::KEY_PRESSURE];
                Midi::of_bytes(&match own.controlNumber.checked_sub(kAfterTouch as u8) {
                    Some(at) => [kinds.get(usize::from(at))? | channel, first, second],
                    None => [Midi::CONTROLLER | channel, own.controlNumber, first],
                })
            }
            _ => None,
        }
    }
}

/// The controller's number, and its value from 0 to 1.
pub fn controller(message: Midi) -> Option<(i16, f64)> {
    let [_, first, second] = message.0.map(f64::from);
    match message.kind() {
        Midi::CONTROLLER => Some((message.0[1].into(), second / 127.0)),
        Midi::PRESSURE => Some((kAfterTouch as i16, first / 127.0)),
        Midi::BEND => Some((kPitchBend as i16, (first + second * 128.0) / 16383.0)),
        _ => None,
    }
}
