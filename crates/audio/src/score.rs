//! The notes, the controllers and the automation of a test. Times are shares of its length that no block size divides.

use crate::host::{Action, Event};
use crate::midi::{Midi, Song};

/// A key, its velocity, and when it goes down and up in thousandths of the test.
type Stroke = (u8, u8, usize, usize);

/// Detached and tied notes, a repeated key, and room for the release.
const MELODY: &[Stroke] =
    &[(57, 100, 0, 171), (64, 40, 203, 339), (69, 127, 311, 457), (69, 80, 463, 521), (45, 110, 547, 773)];

const CHORDS: &[Stroke] = &[
    (48, 90, 11, 397),
    (55, 70, 11, 397),
    (64, 110, 11, 251),
    (41, 127, 419, 811),
    (53, 30, 431, 797),
    (57, 50, 443, 787),
    (60, 70, 457, 773),
    (63, 90, 467, 761),
    (67, 110, 479, 751),
    (70, 60, 491, 743),
    (74, 80, 503, 733),
    (77, 100, 521, 727),
];

const EXTREMES: &[Stroke] = &[
    (0, 127, 3, 149),
    (127, 127, 157, 293),
    (21, 1, 307, 449),
    (108, 1, 457, 599),
    (60, 127, 607, 608),
    (36, 64, 701, 2000),
];

pub(crate) const PHRASES: [(&str, &[Stroke]); 4] =
    [("melody", MELODY), ("chords", CHORDS), ("extremes", EXTREMES), ("none", &[])];

/// When a message comes, in thousandths of the test, and its bytes.
type Gesture = (usize, [u8; 3]);

/// Pitch bend both ways, the modulation wheel, both kinds of pressure, volume, pan, expression and brightness.
const WHEELS: &[Gesture] = &[
    (53, [Midi::BEND, 127, 127]),
    (83, [Midi::CONTROLLER, 1, 127]),
    (113, [Midi::PRESSURE, 90, 0]),
    (139, [Midi::BEND, 0, 0]),
    (229, [Midi::CONTROLLER, 7, 83]),
    (241, [Midi::KEY_PRESSURE, 64, 101]),
    (271, [Midi::BEND, 37, 79]),
    (331, [Midi::CONTROLLER, 1, 41]),
    (373, [Midi::CONTROLLER, 11, 59]),
    (487, [Midi::CONTROLLER, 10, 23]),
    (509, [Midi::CONTROLLER, 74, 107]),
    (587, [Midi::BEND, 0, 64]),
    (613, [Midi::PRESSURE, 0, 0]),
    (659, [Midi::CONTROLLER, 121, 0]),
];

/// The sustain pedal at its ends and at both sides of its threshold, and then all notes off and all sound off.
const PEDAL: &[Gesture] = &[
    (97, [Midi::CONTROLLER, 64, 127]),
    (359, [Midi::CONTROLLER, 64, 0]),
    (439, [Midi::CONTROLLER, 64, 64]),
    (617, [Midi::CONTROLLER, 64, 63]),
    (719, [Midi::CONTROLLER, 123, 0]),
    (829, [Midi::CONTROLLER, 120, 0]),
];

pub(crate) const GESTURES: [(&str, &[Gesture]); 3] = [("none", &[]), ("wheels", WHEELS), ("pedal", PEDAL)];

/// How many steps a ramp has.
const RAMP_STEPS: usize = 24;

fn event(frames: usize, (time, bytes): Gesture) -> Event {
    Event { frame: frames * time / 1000, action: Action::Midi(Midi(bytes)) }
}

pub(crate) fn notes(phrase: &[Stroke], frames: usize) -> impl Iterator<Item = Event> {
    let both =
        |&(key, velocity, down, up): &Stroke| [(down, [Midi::NOTE_ON, key, velocity]), (up, [Midi::NOTE_OFF, key, 64])];
    phrase.iter().flat_map(both).map(move |gesture| event(frames, gesture))
}

pub(crate) fn controllers(gestures: &[Gesture], frames: usize) -> impl Iterator<Item = Event> {
    gestures.iter().map(move |&gesture| event(frames, gesture))
}

pub(crate) fn played(song: &Song, rate: u32) -> impl Iterator<Item = Event> {
    let frame = move |seconds: f64| (seconds * f64::from(rate)).round() as usize;
    song.0.iter().map(move |&(seconds, midi)| Event { frame: frame(seconds), action: Action::Midi(midi) })
}

/// How a parameter that is not at its default moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Automation {
    None,
    /// To its default and back.
    Jumps,
    /// To its default in small steps, and back at once.
    Ramps,
}

impl Automation {
    pub const NAMES: [(&str, Automation); 3] =
        [("none", Automation::None), ("jumps", Automation::Jumps), ("ramps", Automation::Ramps)];

    /// Frames, each with the share of the way from the value to the default.
    ///
    /// They depend on the parameter's id alone, so dropping one parameter from a test moves no other.
    pub fn points(self, id: &str, frames: usize) -> Vec<(usize, f64)> {
        let hash = blake3::hash(id.as_bytes());
        let time = |least: usize, byte: usize| frames * (least + usize::from(hash.as_bytes()[byte])) / 1009;
        let (away, back) = (time(150, 0), time(600, 1));
        let step = |step: usize| (away + (back - away) * (step - 1) / RAMP_STEPS, step as f64 / RAMP_STEPS as f64);
        match self {
            Automation::None => Vec::new(),
            // VST3 draws lines between points, so a jump needs one just before it.
            Automation::Jumps => vec![(away, 0.0), (away + 1, 1.0), (back, 1.0), (back + 1, 0.0)],
            Automation::Ramps => (1..=RAMP_STEPS).map(step).chain([(back, 1.0), (back + 1, 0.0)]).collect(),
        }
    }
}
