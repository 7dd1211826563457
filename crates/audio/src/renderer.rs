//! Turns a test's values into sound.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use fewest_run::{End, Execution, Identity, Output, Results, STDERR, Target, Test, Values};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::comparison::{LATENCY, SAVED_STATE, SOUND, SPREAD, distance};
use crate::host::{Action, Event, Setup};
use crate::model::{AUTOMATION, BLOCK, LAYOUT, NOTES, RATE, RESTORED, SIGNAL, STATE, VERSION};
use crate::plugin::misunderstanding;
use crate::process::protocol::{self, Answer, SAMPLES, Take, Task};
use crate::process::{Start, last_line};
use crate::score::{Automation, PHRASES, notes};
use crate::{Clip, Description, Distance, Error, Model, Plugin, Signal, Sound, locked, sound};

/// The output that holds a [`Recorded`].
const ABOUT: &str = "plugin";

/// The lengths that varying blocks take in turn.
const VARYING_BLOCKS: [usize; 9] = [512, 1, 37, 256, 1024, 3, 480, 129, 1000];

/// How many more runs measure a spread, and how many if each must wait for the clock.
const REPEATS: (usize, usize) = (16, 4);

/// How many tests are tried to see whether a plugin's sound depends on the time of day.
const CLOCK_PROBES: usize = 4;

/// What each result keeps of the build that made it, and of the model that its test belongs to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recorded {
    /// The build.
    pub description: Description,
    /// The model.
    pub model: Model,
}

impl Recorded {
    /// Whether a folder holds results of a plugin.
    pub fn is_in(results: &Results) -> bool {
        results.manifest().target.0.contains_key(ABOUT)
    }

    /// Reads it from a folder.
    pub fn read(results: &Results) -> Result<Recorded, Error> {
        let refusal = |why: &str| Error::Refused(format!("{} {why}", results.name()));
        let tests = results.suite().map_err(|error| Error::Refused(error.to_string()))?;
        let run = tests.first().map(|test| results.run(test.id(), 0)).transpose()?;
        let about = run.and_then(|mut run| run.execution.outputs.remove(ABOUT));
        let bytes = about.ok_or_else(|| refusal("holds no results of a plugin"))?.bytes()?.into_owned();
        let recorded = serde_json::from_slice::<Recorded>(&bytes).ok().filter(|own| own.model.version == VERSION);
        recorded.ok_or_else(|| refusal(&format!("holds no plugin model of version {VERSION}; record it again")))
    }
}

/// The target that runs tests of a model on one build.
pub struct Renderer<'a> {
    /// Whether each execution also tells how well it repeats, as a baseline needs.
    pub is_recording: bool,
    plugin: &'a Plugin,
    model: &'a Model,
    clips: &'a [Clip],
    defaults: Values,
    about: Output,
    /// The file of each signal by name, sample rate and number of channels.
    inputs: Mutex<HashMap<(String, u32, usize), PathBuf>>,
    folder: TempDir,
    follows_clock: AtomicBool,
    is_clock_probed: Mutex<bool>,
    own_time: Mutex<Duration>,
}

fn named<T: Copy>(names: &[(&str, T)], name: &str) -> Option<T> {
    names.iter().find(|own| own.0 == name).map(|own| own.1)
}

impl<'a> Renderer<'a> {
    /// Fails unless `clips` holds those that the model was made with.
    pub fn new(plugin: &'a Plugin, model: &'a Model, clips: &'a [Clip]) -> Result<Renderer<'a>, Error> {
        let (theirs, ours) = (model.plugin.format, plugin.description().format);
        if theirs != ours {
            let why = "formats number and scale their parameters differently";
            return Err(Error::Refused(format!("a {ours} plugin cannot be compared with a {theirs} plugin: {why}")));
        }
        let is_given = |name: &str, hash: &str| clips.iter().any(|clip| clip.name == name && clip.hash() == hash);
        if let Some((name, _)) = model.clips.iter().find(|(name, hash)| !is_given(name, hash)) {
            return Err(Error::Refused(format!("the recorded tests play {name}; pass the same file with --input")));
        }
        let recorded = Recorded { description: plugin.description().clone(), model: model.clone() };
        let default = |own: fewest_model::Parameter| (own.name, own.choices[usize::from(own.default)].json());
        Ok(Renderer {
            is_recording: false,
            plugin,
            model,
            clips,
            defaults: model.space().parameters.into_iter().map(default).collect(),
            about: Output::new(serde_json::to_vec(&recorded).map_err(io::Error::from)?),
            inputs: Mutex::default(),
            folder: TempDir::with_prefix("fewest-")?,
            follows_clock: false.into(),
            is_clock_probed: Mutex::default(),
            own_time: Mutex::default(),
        })
    }

    /// The sound for these values. Parameters and settings without one are at their defaults.
    pub fn sound(&self, values: &Values) -> Result<Sound, Error> {
        let execution = self.render(values, None, Start::Quick)?;
        match execution.outputs.get(SOUND) {
            Some(sound) => Ok(Sound::of_output(sound)?),
            None => Err(Error::Broken { message: format!("{}: {}", execution.end, last_line(&execution)?), execution }),
        }
    }

    /// The time that all tests so far have spent inside the plugin.
    pub fn own_time(&self) -> Duration {
        *locked(&self.own_time)
    }

    /// Finds out whether the plugin seeds its noise with the time of day, which takes up to a second.
    ///
    /// Such a plugin repeats itself within a second, and would never agree with its baseline.
    pub fn notice_clock<T: Test>(&self, tests: &[T]) -> io::Result<()> {
        self.probe_clock(&tests.iter().take(CLOCK_PROBES).map(Test::values).collect_vec())
    }

    /// The same for a test that has raised the doubt, unless that has been done.
    pub(crate) fn probe_clock_once(&self, values: &Values) -> io::Result<()> {
        let mut is_done = locked(&self.is_clock_probed);
        if std::mem::replace(&mut *is_done, true) { Ok(()) } else { self.probe_clock(std::slice::from_ref(values)) }
    }

    fn probe_clock(&self, tests: &[Values]) -> io::Result<()> {
        let hash =
            |values| io::Result::Ok(self.render(values, None, Start::Quick)?.outputs.get(SOUND).map(Output::hash));
        let before: Vec<_> = tests.iter().map(hash).try_collect()?;
        await_next_second();
        for (values, before) in tests.iter().zip(before) {
            let after = hash(values)?;
            self.follows_clock.fetch_or(after != before && hash(values)? == after, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Runs a test again, and if it does not repeat itself adds its spread to `first`.
    ///
    /// One equal run settles that, unless `is_doubted`.
    pub(crate) fn survey(
        &self,
        values: &Values,
        state: Option<&[u8]>,
        first: &mut Execution,
        is_doubted: bool,
    ) -> io::Result<()> {
        let Some(sound) = first.outputs.get(SOUND).filter(|_| !first.outputs.contains_key(SPREAD)) else {
            return Ok(());
        };
        let (mut spread, follows_clock) = (Distance::default(), self.follows_clock.load(Ordering::Relaxed));
        for _ in 0..if follows_clock { REPEATS.1 } else { REPEATS.0 } {
            if follows_clock {
                await_next_second();
            }
            if let Some(again) = self.render(values, state, Start::Fresh)?.outputs.get(SOUND) {
                spread = spread.max(distance(sound, again)?);
            }
            if spread.peak == 0.0 && !is_doubted {
                break;
            }
        }
        if spread.peak > 0.0 {
            first.outputs.insert(SPREAD.to_owned(), Output::new(serde_json::to_vec(&spread)?));
        }
        Ok(())
    }

    /// Runs a test. One that restores a state takes `state`, or else has a first instance save one.
    pub(crate) fn render(&self, values: &Values, state: Option<&[u8]>, start: Start) -> io::Result<Execution> {
        let mut execution = match self.take(values)? {
            Ok(take) if self.setting(values, STATE) == RESTORED => self.render_restored(take, state, start)?,
            Ok(take) => self.run(take, None, start)?,
            Err(why) => {
                let outputs = [(STDERR.to_owned(), Output::new(why.into_bytes()))].into();
                Execution { outputs, ..Execution::ended(End::Exit(1)) }
            }
        };
        execution.outputs.insert(ABOUT.to_owned(), self.about.clone());
        Ok(execution)
    }

    fn render_restored(&self, mut take: Take, state: Option<&[u8]>, start: Start) -> io::Result<Execution> {
        let (state, before) = match state {
            Some(state) => (Output::new(state), Duration::ZERO),
            None => {
                let frames = take.blocks[0].min(take.frames);
                let mut first =
                    self.run(Take { frames, events: Vec::new(), saves_state: true, ..take.clone() }, None, start)?;
                let Some(state) = first.outputs.remove(SAVED_STATE) else { return Ok(first) };
                (state, first.duration)
            }
        };
        (take.setup.values, take.loads_state) = (Vec::new(), true);
        let mut execution = self.run(take, Some(&state.bytes()?), start)?;
        execution.outputs.insert(SAVED_STATE.to_owned(), state);
        execution.duration += before;
        Ok(execution)
    }

    fn run(&self, take: Take, state: Option<&[u8]>, start: Start) -> io::Result<Execution> {
        let (rate, channels) = (take.setup.rate, take.setup.layout.output_channels());
        let (frames, saves_state) = (take.frames, take.saves_state);
        let collect = |answer, folder: &Path| {
            let Answer::Rendered { latency, own_nanoseconds } = answer else { return Err(misunderstanding()) };
            *locked(&self.own_time) += Duration::from_nanos(own_nanoseconds);
            if saves_state {
                return Ok(vec![(SAVED_STATE, Output::new(fs::read(folder.join(protocol::STATE))?))]);
            }
            let sound = sound::wav(rate, channels, frames, File::open(folder.join(SAMPLES))?)?;
            Ok(vec![(SOUND, sound), (LATENCY, Output::new(latency.to_string().into_bytes()))])
        };
        let task = Task::Render(self.plugin.entry.clone(), take);
        let (mut execution, outputs) = self.plugin.pool.ask((task, state), start, collect)?;
        execution.outputs.extend(outputs.into_iter().flatten().map(|(name, output)| (name.to_owned(), output)));
        Ok(execution)
    }

    fn setting(&self, values: &Values, name: &str) -> String {
        let value = values.get(name).or(self.defaults.get(name));
        value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).unwrap_or_default()
    }

    /// What a worker is to do for a test, or why this build cannot run it.
    fn take(&self, values: &Values) -> io::Result<Result<Take, String>> {
        let (description, setting) = (self.plugin.description(), |name| self.setting(values, name));
        let Some(layout) = description.layout(&setting(LAYOUT)) else {
            return Ok(Err(format!("the plugin has no layout {}", setting(LAYOUT))));
        };
        let (signal, rate) = (setting(SIGNAL), setting(RATE).parse().map_err(io::Error::other)?);
        let clip = self.clips.iter().find(|clip| clip.name == signal);
        let stated = self.model.length.map(|length| (length.as_secs_f64() * f64::from(rate)).round() as usize);
        let frames = stated.or(clip.map(|clip| clip.sound.frames())).unwrap_or(rate as usize);
        let blocks = setting(BLOCK).parse().map_or(VARYING_BLOCKS.to_vec(), |length: usize| vec![length.max(1)]);

        let mut events = notes(named(&PHRASES, &setting(NOTES)).unwrap_or_default(), frames).collect_vec();
        let automation = named(&Automation::NAMES, &setting(AUTOMATION)).unwrap_or(Automation::None);
        let mut initial = Vec::new();
        for shared in self.model.controls() {
            let Some(own) = description.parameter(&shared.id) else { continue };
            let value = values.get(&shared.name).or(self.defaults.get(&shared.name)).and_then(|value| value.as_f64());
            let value = value.unwrap_or(shared.default);
            // A parameter at its default is left alone, so that the value which the plugin really starts with is heard.
            initial.extend((value != own.default).then(|| (own.key, description.native(own, value))));
            let moves = value != shared.default && shared.is_automatable && !shared.is_bypass;
            for (frame, share) in automation.points(&shared.id, frames).into_iter().filter(|_| moves) {
                let between = value + (shared.default - value) * share;
                let between = if shared.is_stepped { between.round() } else { between };
                events.push(Event { frame, action: Action::Set(own.key, description.native(own, between)) });
            }
        }
        events.sort_by_key(|event| event.frame);

        let input = self.input((signal, rate, layout.connected_inputs()), clip, frames)?;
        let longest_block = blocks.iter().copied().max().unwrap_or(1);
        let setup = Setup { rate, longest_block, layout: layout.clone(), values: initial };
        Ok(Ok(Take { setup, frames, blocks, input, events, loads_state: false, saves_state: false }))
    }

    fn input(&self, key: (String, u32, usize), clip: Option<&Clip>, frames: usize) -> io::Result<PathBuf> {
        let mut inputs = locked(&self.inputs);
        if let Some(path) = inputs.get(&key) {
            return Ok(path.clone());
        }
        let generate = || named(&Signal::NAMES, &key.0).unwrap_or(Signal::Silence).generate(key.1, key.2, frames);
        let sound = clip.map_or_else(generate, |clip| clip.fitted(key.2, frames));
        let path = self.folder.path().join(inputs.len().to_string());
        fs::write(&path, bytemuck::cast_slice(&sound.interleaved()))?;
        inputs.insert(key, path.clone());
        Ok(path)
    }
}

fn await_next_second() {
    // The coarse clock that `time` reads lags by a tick.
    const MARGIN: Duration = Duration::from_millis(1020);
    let past = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos());
    std::thread::sleep(MARGIN - Duration::from_nanos(past.into()));
}

impl<T: Test> Target<T> for Renderer<'_> {
    fn identity(&self) -> Identity {
        Identity::default().with(ABOUT, [self.plugin.hash.as_bytes(), self.plugin.entry.id.as_bytes()].concat())
    }

    fn execute(&self, test: &T) -> io::Result<Execution> {
        let values = test.values();
        let mut execution = self.render(&values, None, Start::Quick)?;
        if self.is_recording {
            self.survey(&values, None, &mut execution, false)?;
        }
        Ok(execution)
    }
}
