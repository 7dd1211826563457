//! MIDI channel messages, and the files that hold them.

use itertools::Itertools;
use midly::live::LiveEvent;
use midly::{Format, MetaMessage, MidiMessage, Smf, Timing, TrackEventKind};
use serde::{Deserialize, Serialize};

/// A status byte and two data bytes, of which the last may be unused.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Midi(pub [u8; 3]);

/// A key going down or up.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub is_on: bool,
    pub key: u8,
    /// From 0 to 1.
    pub velocity: f64,
}

impl Midi {
    pub const NOTE_OFF: u8 = 0x80;
    pub const NOTE_ON: u8 = 0x90;
    pub const KEY_PRESSURE: u8 = 0xa0;
    pub const CONTROLLER: u8 = 0xb0;
    pub const PROGRAM: u8 = 0xc0;
    pub const PRESSURE: u8 = 0xd0;
    pub const BEND: u8 = 0xe0;

    /// One of the constants above.
    pub fn kind(self) -> u8 {
        self.0[0] & 0xf0
    }

    pub fn channel(self) -> i16 {
        (self.0[0] & 0x0f).into()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[..if matches!(self.kind(), Midi::PROGRAM | Midi::PRESSURE) { 2 } else { 3 }]
    }

    pub fn note(self) -> Option<Note> {
        let [_, key, velocity] = self.0;
        let is_on = self.kind() == Midi::NOTE_ON && velocity > 0;
        let note = Note { is_on, key, velocity: f64::from(velocity) / 127.0 };
        matches!(self.kind(), Midi::NOTE_ON | Midi::NOTE_OFF).then_some(note)
    }

    /// Gives none unless `bytes` start with a channel message.
    pub fn of_bytes(bytes: &[u8]) -> Option<Midi> {
        let mut message = Midi([*bytes.first().filter(|status| (0x80..0xf0).contains(*status))?, 0, 0]);
        let length = message.bytes().len();
        message.0[..length].copy_from_slice(bytes.get(..length)?);
        Some(message)
    }

    /// A message about a key, from the numbers of VST3 or CLAP. `level` is from 0 to 1.
    pub fn of_key(kind: u8, channel: i16, key: i16, level: f64) -> Midi {
        Midi([kind | channel as u8 & 0x0f, key as u8 & 0x7f, (level * 127.0).round() as u8])
    }

    fn of(channel: midly::num::u4, message: MidiMessage) -> Midi {
        let mut bytes = [0; 3];
        LiveEvent::Midi { channel, message }.write_std(&mut bytes[..]).expect("a channel message has three bytes");
        Midi(bytes)
    }
}

/// Messages in order, each with its time in seconds.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Song(pub Vec<(f64, Midi)>);

impl Song {
    /// Reads a standard MIDI file. An error is the rest of a sentence about it.
    pub fn parse(bytes: &[u8]) -> Result<Song, String> {
        // A header's byte for the frame rate is negative, and the parser cannot negate -128. It reads later headers too.
        if bytes.windows(13).any(|header| header.starts_with(b"MThd") && header[12] == 0x80) {
            return Err("cannot be read as a MIDI file: its frame rate is invalid".to_owned());
        }
        let file = Smf::parse(bytes).map_err(|error| format!("cannot be read as a MIDI file: {error}"))?;
        let (mut events, mut tick) = (Vec::new(), 0);
        for track in &file.tracks {
            if file.header.format != Format::Sequential {
                tick = 0;
            }
            for event in track {
                tick += u64::from(event.delta.as_int());
                events.push((tick, event.kind));
            }
        }
        let tick_length = |beat: f64| match file.header.timing {
            Timing::Metrical(ticks) => beat / f64::from(ticks.as_int().max(1)),
            Timing::Timecode(frames, ticks) => 1.0 / f64::from(frames.as_f32()) / f64::from(ticks.max(1)),
        };
        // Times count from the last change of tempo, so that no rounding errors add up.
        let (mut messages, mut origin, mut beat) = (Vec::new(), (0, 0.0), 0.5);
        for (tick, kind) in events.into_iter().sorted_by_key(|event| event.0) {
            let seconds = origin.1 + (tick - origin.0) as f64 * tick_length(beat);
            match kind {
                TrackEventKind::Midi { channel, message } => messages.push((seconds, Midi::of(channel, message))),
                TrackEventKind::Meta(MetaMessage::Tempo(microseconds)) => {
                    (origin, beat) = ((tick, seconds), f64::from(microseconds.as_int()) / 1e6);
                }
                _ => {}
            }
        }
        if messages.is_empty() { Err("holds no notes".to_owned()) } else { Ok(Song(messages)) }
    }

    /// When its last message comes.
    pub fn seconds(&self) -> f64 {
        self.0.last().map_or(0.0, |message| message.0)
    }
}
