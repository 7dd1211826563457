//! The plugin apart from its formats: a stereo gain and filter that adds a level for the key that is down and for its bend.

use std::hash::{BuildHasher, RandomState};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, SystemTime};

use crate::has;

pub struct Parameter {
    pub id: u32,
    pub name: &'static str,
    pub default: f64,
    /// How many steps it has, or 0 for a range from 0 to 1.
    pub steps: i32,
}

const GAIN: usize = 0;
const MODE: usize = 1;
const TONE: usize = 2;

pub fn parameters() -> Vec<Parameter> {
    let parameter = |id, name, default, steps| Parameter { id, name, default, steps };
    let mut all = vec![
        parameter(0, if has("renamed") { "Level" } else { "Gain" }, 0.5, 0),
        parameter(1, "Mode", 0.0, 2),
        parameter(2, "Tone", 1.0, 0),
    ];
    all.push(match has("interface") {
        true => parameter(5, "Fresh", 0.0, 0),
        false => parameter(3, "Spare", 0.0, 0),
    });
    all.push(if has("interface") { parameter(4, "Choice", 1.0, 3) } else { parameter(4, "Choice", 0.0, 2) });
    if has("renamed") {
        all.reverse();
    }
    all
}

/// A thread that each instance waits for, and that a fork would not have.
static HELPER: OnceLock<mpsc::SyncSender<()>> = OnceLock::new();

pub fn start_helper() {
    let (sender, receiver) = mpsc::sync_channel(0);
    HELPER.get_or_init(|| sender);
    std::thread::spawn(move || receiver.iter().count());
}

pub enum Action {
    Set(u32, f64),
    Key(f32),
    /// From 0 to 1.
    Bend(f32),
}

impl Action {
    pub fn of_midi([status, first, second]: [u8; 3]) -> Option<Action> {
        match status & 0xf0 {
            0x80 => Some(Action::Key(0.0)),
            0x90 => Some(Action::Key(f32::from(second) / 127.0)),
            0xe0 => Some(Action::Bend((f32::from(first) + f32::from(second) * 128.0) / 16383.0)),
            _ => None,
        }
    }
}

pub struct Sound {
    pub values: [f64; 6],
    pub rate: f64,
    key: f32,
    bend: f32,
    filters: [f32; 2],
    delays: [[f32; 8]; 2],
    frame: usize,
    random: u64,
}

impl Sound {
    pub fn new() -> Sound {
        HELPER.get().into_iter().for_each(|helper| helper.send(()).unwrap());
        let mut values = [0.0; 6];
        parameters().iter().for_each(|own| values[own.id as usize] = own.default);
        let random = match has("clock") {
            true => SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs(),
            false => RandomState::new().hash_one(0),
        };
        Sound { values, rate: 0.0, key: 0.0, bend: 0.5, filters: [0.0; 2], delays: [[0.0; 8]; 2], frame: 0, random }
    }

    pub fn activate(&mut self, rate: f64) {
        // The file counts the activations of all processes.
        let count = || std::fs::read("count").map_or(0, |bytes| bytes.len());
        let is_stale = has("stale") || has("retuned") && self.rate != rate;
        (self.rate, self.key, self.filters) = (rate, 0.0, if is_stale { self.filters } else { [0.0; 2] });
        if has("second") && std::fs::write("count", vec![0; count() + 1]).is_ok() && count() == 2 {
            self.filters = [1.0; 2];
        }
    }

    pub fn save(&self) -> Vec<u8> {
        reordered(self.values).iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    pub fn load(&mut self, state: &[u8]) {
        self.values = reordered(std::array::from_fn(|at| f64::from_le_bytes(state.as_chunks().0[at])));
    }

    pub fn act(&mut self, action: &Action) {
        match *action {
            Action::Set(id, value) => self.values[id as usize] = value,
            Action::Bend(bend) => self.bend = if has("bend") { bend.min(0.5) } else { bend },
            Action::Key(velocity) => self.key = if has("velocity") { velocity.ceil() } else { velocity },
        }
    }

    /// The pointers lead to two channels of `frames` samples each.
    pub unsafe fn process(&mut self, [ins, outs]: [*mut *mut f32; 2], frames: usize, actions: &[(usize, Action)]) {
        let (is_late, is_noisy, is_coarse) = (has("late"), has("dither") || has("clock"), has("coarse"));
        let (is_hasty, mut factors) = (has("hasty"), self.factors());
        for frame in 0..frames {
            for (_, action) in actions
                .iter()
                .filter(|own| frame == own.0 || is_coarse && frame == 0 && matches!(own.1, Action::Set(..)))
            {
                self.act(action);
                factors = self.factors();
            }
            for (channel, factor) in factors.into_iter().enumerate() {
                if is_hasty {
                    unsafe { *(*outs.add(channel)).add(frame) = 0.0 };
                }
                let input = unsafe { *(*ins.add(channel)).add(frame) };
                self.filters[channel] += (input - self.filters[channel]) * (0.1 + 0.9 * self.values[TONE] as f32);
                let mut sample = (self.filters[channel] + 0.1 * self.key + (self.bend - 0.5)) * factor;
                if is_late && self.values[MODE] == 2.0 {
                    sample = std::mem::replace(&mut self.delays[channel][self.frame % 7], sample);
                }
                if is_noisy {
                    self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1);
                    sample += (self.random >> 32) as i32 as f32 * 1e-12;
                }
                unsafe { *(*outs.add(channel)).add(frame) = sample };
            }
            self.frame += 1;
        }
    }

    /// The gain of each channel. Most faults show in mode 2 only.
    fn factors(&self) -> [f32; 2] {
        if has("prints") {
            println!("{{\"serial\": 0}}");
        }
        let gain = (0.5 + self.values[GAIN] + self.values[MODE] / 8.0) as f32;
        assert_eq!(std::hint::black_box(f32::MIN_POSITIVE) / 2.0, 0.0, "denormal numbers are on");
        let gain = if has("recompiled") { gain.next_up() } else { gain };
        match () {
            _ if has("rate") && self.rate > 50000.0 && self.values[MODE] == 1.0 => [gain / 2.0; 2],
            _ if self.values[MODE] != 2.0 => [gain; 2],
            _ if has("louder") => [gain * 2.0; 2],
            _ if has("left") => [-gain, gain],
            _ if has("rounding") => [gain * 1.000_001; 2],
            _ if has("nan") => [gain, f32::NAN],
            _ if has("mute") => [0.0; 2],
            _ if has("crash") => std::process::abort(),
            _ if has("exit") => std::process::exit(0),
            _ if has("hang") => loop {
                std::thread::sleep(Duration::from_secs(1));
            },
            _ => [gain; 2],
        }
    }
}

/// For each key that goes down, the plugin sends this one, with the same velocity.
pub fn echoes(actions: &[(usize, Action)]) -> impl Iterator<Item = (usize, [u8; 3])> {
    let key =
        || if has("improvises") { RandomState::new().hash_one(0) as u8 & 0x7f } else { 60 + u8::from(has("sharp")) };
    actions.iter().filter_map(move |(frame, action)| match action {
        Action::Key(velocity) if *velocity > 0.0 && has("echo") => {
            Some((*frame, [0x90, key(), (velocity * 127.0).round() as u8]))
        }
        _ => None,
    })
}

/// A build with another format reads its own states well, and older ones wrongly.
fn reordered(mut values: [f64; 6]) -> [f64; 6] {
    if has("format") {
        values.swap(MODE, 4);
    }
    values
}
