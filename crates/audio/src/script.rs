//! Turns a test's values into what a worker is to play.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, io};

use fewest_run::Values;
use itertools::Itertools;
use tempfile::TempDir;

use crate::host::{Action, Event, Setup};
use crate::model::{AUTOMATION, BLOCK, BUFFERS, CONTROLLERS, LAYOUT, NOTES, RATE, REUSED, SHARED, SIGNAL, STATE};
use crate::process::protocol::Take;
use crate::score::{Automation, GESTURES, PHRASES, controllers, notes, played};
use crate::{Clip, Description, Error, Model, Signal, locked};

/// The lengths that varying blocks take in turn.
const VARYING_BLOCKS: [usize; 9] = [512, 1, 37, 256, 1024, 3, 480, 129, 1000];

/// A signal's name, its sample rate, and its numbers of channels and frames.
type Input = (String, u32, usize, usize);

/// What the builds of a job share.
pub(crate) struct Script<'a> {
    pub model: &'a Model,
    clips: &'a [Clip],
    defaults: Values,
    inputs: Mutex<HashMap<Input, PathBuf>>,
    folder: TempDir,
}

fn named<T: Copy>(names: &[(&str, T)], name: &str) -> Option<T> {
    names.iter().find(|own| own.0 == name).map(|own| own.1)
}

impl<'a> Script<'a> {
    pub fn new(model: &'a Model, clips: &'a [Clip]) -> Result<Script<'a>, Error> {
        let is_given = |name: &str, hash: &str| clips.iter().any(|clip| clip.name == name && clip.hash() == hash);
        if let Some((name, _)) = model.clips.iter().find(|(name, (_, hash))| !is_given(name, hash)) {
            return Err(Error::Refused(format!("the recorded tests play {name}; pass the same file with --input")));
        }
        let default = |own: fewest_model::Parameter| (own.name, own.choices[usize::from(own.default)].json());
        let defaults = model.space().parameters.into_iter().map(default).collect();
        Ok(Script { model, clips, defaults, inputs: Mutex::default(), folder: TempDir::with_prefix("fewest-")? })
    }

    pub fn setting(&self, values: &Values, name: &str) -> String {
        let value = values.get(name).or(self.defaults.get(name));
        value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).unwrap_or_default()
    }

    /// What a worker is to do for a test, or why this build cannot run it.
    pub fn take(&self, build: &Description, values: &Values) -> io::Result<Result<Take, String>> {
        let setting = |name| self.setting(values, name);
        let Some(layout) = build.layout(&setting(LAYOUT)) else {
            return Ok(Err(format!("the plugin has no layout {}", setting(LAYOUT))));
        };
        let (signal, phrase, rate) =
            (setting(SIGNAL), setting(NOTES), setting(RATE).parse().map_err(io::Error::other)?);
        let [recording, song] = [&signal, &phrase].map(|name| self.clips.iter().find(|clip| clip.name == *name));
        let stated = self.model.length.map(|length| (length.as_secs_f64() * f64::from(rate)).round() as usize);
        let longest = recording.into_iter().chain(song).map(|clip| clip.frames(rate)).max();
        let frames = stated.or(longest).unwrap_or(rate as usize);
        let blocks = setting(BLOCK).parse().map_or(VARYING_BLOCKS.to_vec(), |length: usize| vec![length.max(1)]);

        let (initial, mut events) = self.changes(build, values, frames);
        events.extend(controllers(named(&GESTURES, &setting(CONTROLLERS)).unwrap_or_default(), frames));
        events.extend(notes(named(&PHRASES, &phrase).unwrap_or_default(), frames));
        events.extend(song.and_then(Clip::song).into_iter().flat_map(|song| played(song, rate)));
        events.retain(|event| event.frame < frames);
        events.sort_by_key(|event| event.frame);

        let longest_block = blocks.iter().copied().max().unwrap_or(1);
        Ok(Ok(Take {
            setup: Setup { rate, longest_block, layout: layout.clone(), values: initial },
            frames,
            blocks,
            input: self.input((signal, rate, layout.connected_inputs(), frames), recording)?,
            events,
            is_in_place: setting(BUFFERS) == SHARED && build.works_in_place,
            is_reused: setting(STATE) == REUSED,
            loads_state: false,
            saves_state: false,
        }))
    }

    /// The values that a test starts with, and its automation.
    fn changes(&self, build: &Description, values: &Values, frames: usize) -> (Vec<(u32, f64)>, Vec<Event>) {
        let automation = named(&Automation::NAMES, &self.setting(values, AUTOMATION)).unwrap_or(Automation::None);
        let controls: HashMap<&str, _> = build.parameters.iter().map(|own| (own.id.as_str(), own)).collect();
        let (mut initial, mut events) = (Vec::new(), Vec::new());
        for shared in self.model.controls() {
            let Some(own) = controls.get(shared.id.as_str()) else { continue };
            let value = values.get(&shared.name).or(self.defaults.get(&shared.name)).and_then(|value| value.as_f64());
            let value = value.unwrap_or(shared.default);
            // A parameter at its default is left alone, so that the value which the plugin really starts with is heard.
            initial.extend((value != own.default).then(|| (own.key, build.native(own, value))));
            if value != shared.default && shared.is_automatable {
                let event = |(frame, share): (usize, f64)| {
                    let between = shared.nearest(value + (shared.default - value) * share);
                    Event { frame, action: Action::Set(own.key, build.native(own, between)) }
                };
                events.extend(automation.points(&shared.id, frames).into_iter().map(event).dedup());
            }
        }
        (initial, events)
    }

    fn input(&self, key: Input, recording: Option<&Clip>) -> io::Result<PathBuf> {
        let mut inputs = locked(&self.inputs);
        if let Some(path) = inputs.get(&key) {
            return Ok(path.clone());
        }
        let (ref name, rate, channels, frames) = key;
        let generate = || named(&Signal::NAMES, name).unwrap_or(Signal::Silence).generate(rate, channels, frames);
        let sound = recording.and_then(Clip::sound).map_or_else(generate, |sound| sound.fitted(channels, frames));
        let path = self.folder.path().join(inputs.len().to_string());
        fs::write(&path, bytemuck::cast_slice(&sound.interleaved()))?;
        inputs.insert(key, path.clone());
        Ok(path)
    }
}
