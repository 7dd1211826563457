//! Turns a test's values into sound.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{io, mem};

use fewest_run::{End, Execution, Identity, Output, Results, STDERR, Target, Test, Values};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::comparison::{Fingerprint, LATENCY, MIDI, SAVED_STATE, SOUND, SPREAD, Spread, fingerprint};
use crate::midi::Midi;
use crate::model::{RESTORED, STATE, VERSION};
use crate::plugin::misunderstanding;
use crate::process::protocol::{self, Answer, SAMPLES, Take, Task};
use crate::process::{Start, last_line};
use crate::script::Script;
use crate::{Clip, Description, Error, Model, Plugin, Sound, locked, sound};

/// The output that holds a [`Recorded`].
const ABOUT: &str = "plugin";

/// After so many sounds have repeated in new processes, the search for causes has forks repeat the rest.
const FRESH_REPEATS: usize = 32;

/// How many passing tests run again, to see whether a build that has always repeated itself does so.
const SPOT_CHECKS: usize = 100;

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
    script: Arc<Script<'a>>,
    about: Output,
    spot_checks: AtomicUsize,
    has_wavered: AtomicBool,
    /// The sounds that have come out the same twice.
    steady: Mutex<HashSet<Fingerprint>>,
    /// Whether all sound so far has been silence, if there was any.
    is_silent: Mutex<Option<bool>>,
    follows_clock: AtomicBool,
    is_clock_probed: Mutex<bool>,
    own_time: Mutex<Duration>,
}

impl<'a> Renderer<'a> {
    /// Fails unless `clips` holds those that the model was made with.
    pub fn new(plugin: &'a Plugin, model: &'a Model, clips: &'a [Clip]) -> Result<Renderer<'a>, Error> {
        Renderer::of(plugin, Arc::new(Script::new(model, clips)?))
    }

    /// The target for the same tests on another build.
    pub fn for_build(&self, plugin: &'a Plugin) -> Result<Renderer<'a>, Error> {
        Renderer::of(plugin, self.script.clone())
    }

    fn of(plugin: &'a Plugin, script: Arc<Script<'a>>) -> Result<Renderer<'a>, Error> {
        let (theirs, ours) = (script.model.plugin.format, plugin.description().format);
        if theirs != ours {
            let why = "formats number and scale their parameters differently";
            return Err(Error::Refused(format!("a {ours} plugin cannot be compared with a {theirs} plugin: {why}")));
        }
        let recorded = Recorded { description: plugin.description().clone(), model: script.model.clone() };
        Ok(Renderer {
            is_recording: false,
            plugin,
            script,
            about: Output::new(serde_json::to_vec(&recorded).map_err(io::Error::from)?),
            spot_checks: 0.into(),
            has_wavered: false.into(),
            steady: Mutex::default(),
            is_silent: Mutex::default(),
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

    /// Whether tests have run, and none has given any sound or MIDI.
    pub fn was_silent(&self) -> bool {
        *locked(&self.is_silent) == Some(true)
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
        if mem::replace(&mut *is_done, true) { Ok(()) } else { self.probe_clock(std::slice::from_ref(values)) }
    }

    fn probe_clock(&self, tests: &[Values]) -> io::Result<()> {
        let hash = |values| self.render(values, None, Start::Quick).map(|own| fingerprint(&own));
        let before: Vec<_> = tests.iter().map(hash).try_collect()?;
        await_next_second();
        for (values, before) in tests.iter().zip(before) {
            let after = hash(values)?;
            self.follows_clock.fetch_or(after != before && hash(values)? == after, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Adds the spread to a run that may have agreed with its reference by luck.
    pub(crate) fn spot_check(&self, values: &Values, state: Option<&[u8]>, first: &mut Execution) -> io::Result<()> {
        if self.has_wavered() {
            return self.survey(values, state, first, true);
        }
        let mut spread = Spread::default();
        if !self.is_recording && self.spot_checks.fetch_add(1, Ordering::Relaxed) < SPOT_CHECKS {
            spread.widen(first, &self.render(values, state, Start::Quick)?)?;
        }
        self.note(spread, first)
    }

    pub(crate) fn has_wavered(&self) -> bool {
        self.has_wavered.load(Ordering::Relaxed)
    }

    fn note(&self, spread: Spread, execution: &mut Execution) -> io::Result<()> {
        if spread != Spread::default() {
            self.has_wavered.store(true, Ordering::Relaxed);
            execution.outputs.insert(SPREAD.to_owned(), Output::new(serde_json::to_vec(&spread)?));
        }
        Ok(())
    }

    /// Runs a test again, and if it does not repeat itself adds its spread to `first`.
    ///
    /// One equal run settles that, unless `is_doubted` or the build has wavered before.
    pub(crate) fn survey(
        &self,
        values: &Values,
        state: Option<&[u8]>,
        first: &mut Execution,
        is_doubted: bool,
    ) -> io::Result<()> {
        if !first.outputs.contains_key(SOUND) || first.outputs.contains_key(SPREAD) {
            return Ok(());
        }
        let is_doubted = is_doubted || self.has_wavered();
        let is_trusted = !is_doubted && !self.follows_clock.load(Ordering::Relaxed);
        if is_trusted && locked(&self.steady).contains(&fingerprint(first)) {
            return Ok(());
        }
        let is_proven = is_trusted && !self.is_recording && locked(&self.steady).len() >= FRESH_REPEATS;
        let mut start = if is_proven { Start::Quick } else { Start::Fresh };
        let (mut spread, follows_clock) = (Spread::default(), self.follows_clock.load(Ordering::Relaxed));
        for _ in 0..if follows_clock { REPEATS.1 } else { REPEATS.0 } {
            if follows_clock {
                await_next_second();
            }
            spread.widen(first, &self.render(values, state, mem::replace(&mut start, Start::Fresh))?)?;
            if spread == Spread::default() && !is_doubted {
                locked(&self.steady).insert(fingerprint(first));
                break;
            }
        }
        self.note(spread, first)
    }

    /// Runs a test. One that restores a state takes `state`, or else has a first instance save one.
    pub(crate) fn render(&self, values: &Values, state: Option<&[u8]>, start: Start) -> io::Result<Execution> {
        let mut execution = match self.script.take(self.plugin.description(), values)? {
            Ok(take) if self.script.setting(values, STATE) == RESTORED => self.render_restored(take, state, start)?,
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
            let Answer::Rendered { latency, sent, own_nanoseconds } = answer else { return Err(misunderstanding()) };
            *locked(&self.own_time) += Duration::from_nanos(own_nanoseconds);
            if saves_state {
                return Ok(vec![(SAVED_STATE, Output::new(fs::read(folder.join(protocol::STATE))?))]);
            }
            let sound = sound::wav(rate, channels, frames, File::open(folder.join(SAMPLES))?)?;
            if *locked(&self.is_silent) != Some(false) {
                *locked(&self.is_silent).get_or_insert(true) &= sent.is_empty() && !sound::is_audible(&sound)?;
            }
            let line = |(frame, message): &(usize, Midi)| {
                format!("{:02x} at sample {frame}\n", message.bytes().iter().format(" "))
            };
            let midi = (!sent.is_empty()).then(|| (MIDI, Output::new(sent.iter().map(line).join("").into_bytes())));
            Ok([(SOUND, sound), (LATENCY, Output::new(latency.to_string().into_bytes()))]
                .into_iter()
                .chain(midi)
                .collect())
        };
        let task = Task::Render(self.plugin.entry.clone(), take);
        let (mut execution, outputs) = self.plugin.pool.ask((task, state), start, collect)?;
        execution.outputs.extend(outputs.into_iter().flatten().map(|(name, output)| (name.to_owned(), output)));
        Ok(execution)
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
