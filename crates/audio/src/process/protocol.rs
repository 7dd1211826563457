//! What a job asks of a worker, and what it gets back.
//!
//! Plugins print, so answers go through files in a folder that the job names.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::host::{Event, Fallible, Setup};
use crate::midi::Midi;
use crate::{Description, Entry};

/// One line of JSON. It may be followed by the rest of a longer, earlier one, as truncating a file costs time.
pub const REPLY: &str = "reply";

/// Interleaved samples in the machine's byte order, with the same proviso.
pub const SAMPLES: &str = "samples";

/// The state to load, and then the state that was saved.
pub const STATE: &str = "state";

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// Tells the reply from an earlier one.
    pub serial: u64,
    pub folder: PathBuf,
    pub task: Task,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    List,
    Describe(Entry),
    Show(Entry, Vec<(u32, f64)>),
    Render(Entry, Take),
}

/// One pass of sound through a new instance.
#[derive(Clone, Serialize, Deserialize)]
pub struct Take {
    pub setup: Setup,
    pub frames: usize,
    /// The lengths of the blocks, which repeat.
    pub blocks: Vec<usize>,
    /// A file with interleaved samples for the connected inputs.
    pub input: PathBuf,
    /// In the order of time.
    pub events: Vec<Event>,
    /// Whether the main output overwrites the main input.
    pub is_in_place: bool,
    /// Whether the instance first plays the start of the test, at another rate if it can, and is deactivated.
    pub is_reused: bool,
    pub loads_state: bool,
    pub saves_state: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub serial: u64,
    pub answer: Fallible<Answer>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Entries(Vec<Entry>),
    Description(Box<Description>),
    Shown(Vec<Option<String>>),
    Rendered { latency: u32, sent: Vec<(usize, Midi)>, own_nanoseconds: u64 },
}
