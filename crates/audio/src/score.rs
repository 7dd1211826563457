//! The notes and the automation of a test. Times are shares of its length that no block size divides.

use crate::host::{Action, Event, Note};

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

/// How many steps a ramp has.
const RAMP_STEPS: usize = 24;

pub(crate) fn notes(phrase: &[Stroke], frames: usize) -> impl Iterator<Item = Event> {
    let event = move |time: usize, note| Event { frame: frames * time / 1000, action: Action::Note(note) };
    let events = phrase.iter().flat_map(move |&(key, velocity, down, up)| {
        [event(down, Note { is_on: true, key, velocity }), event(up, Note { is_on: false, key, velocity: 64 })]
    });
    events.filter(move |event| event.frame < frames)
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
