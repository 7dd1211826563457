//! Decides whether two executions of a test differ.

use std::{fmt, io};

use fewest_run::{Compare, Difference, End, Execution, Output};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::diagnosis::{first_broken, is_rounding};
use crate::process::last_line;
use crate::{Distance, Sound, diagnose};

/// The output of an execution that is a WAV file.
pub const SOUND: &str = "sound";

/// The output that is the reported latency, in samples.
pub const LATENCY: &str = "latency";

/// The outputs that are a line for each message that the plugin sent, its own bytes, and a [`Spread`].
pub(crate) const MIDI: &str = "midi";
pub(crate) const SAVED_STATE: &str = "state";
pub(crate) const SPREAD: &str = "spread";

pub(crate) const ROUNDING: &str = "rounding only";

/// The RMSE that is allowed between platforms, unless a tolerance is stated: -80 dB of full scale.
pub const ACROSS_PLATFORMS: f64 = 1e-4;

/// A sound may be this many times as far from the reference as the reference's own runs are.
const SPREADS: f64 = 3.0;

/// What a spectrum may differ by in any case if the reference does not repeat itself, in dB.
const LEAST_SPECTRAL_SPREAD: f64 = 0.1;

/// How far sounds may be apart. Each limit that is given must hold; without any, every sample must be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// See [`Distance::rmse`].
    pub rmse: Option<f64>,
    /// See [`Distance::peak`].
    pub peak: Option<f64>,
    /// See [`Distance::spectral`].
    pub spectral: Option<f64>,
}

/// The kinds of difference that shrinking keeps apart.
///
/// They are few, as one change in the code shows as a gain in one test and as another spectrum in the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    End,
    Channels,
    Broken,
    Rounding,
    Sound,
    Midi,
    Repeatability,
    Latency,
}

impl Kind {
    pub fn is_audible(self) -> bool {
        matches!(self, Kind::Broken | Kind::Rounding | Kind::Sound)
    }
}

fn is_same_shape(old: &Sound, new: &Sound) -> bool {
    (old.channels.len(), old.frames()) == (new.channels.len(), new.frames())
}

/// How far the runs of one build are apart.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spread {
    sound: Distance,
    is_midi_unsteady: bool,
}

impl Spread {
    /// Takes in a further run, unless that gave no sound.
    pub fn widen(&mut self, first: &Execution, again: &Execution) -> io::Result<()> {
        let ([old_sound, old_midi], [new_sound, new_midi]) = (fingerprint(first), fingerprint(again));
        self.is_midi_unsteady |= new_sound.is_some() && old_midi != new_midi;
        if old_sound != new_sound
            && let Some((old, new)) = sound(first)?.zip(sound(again)?)
            && let apart = Distance::between(&old, &new)
            && apart.peak > 0.0
        {
            self.sound = self.sound.max(apart);
        }
        Ok(())
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sound = (self.sound.peak > 0.0).then(|| format!("by {}", self.sound));
        out.write_str(&sound.into_iter().chain(self.is_midi_unsteady.then(|| "in MIDI".to_owned())).join(" and "))
    }
}

/// The hashes of the sound and of the MIDI.
pub(crate) type Fingerprint = [Option<blake3::Hash>; 2];

pub(crate) fn fingerprint(execution: &Execution) -> Fingerprint {
    [SOUND, MIDI].map(|name| execution.outputs.get(name).map(Output::hash))
}

fn spread(execution: &Execution) -> io::Result<Option<Spread>> {
    execution.outputs.get(SPREAD).map(|spread| Ok(serde_json::from_slice(&spread.bytes()?)?)).transpose()
}

pub(crate) fn sound(execution: &Execution) -> io::Result<Option<Sound>> {
    execution.outputs.get(SOUND).map(Sound::of_output).transpose()
}

fn latency(execution: &Execution) -> io::Result<String> {
    text(execution, LATENCY)
}

fn text(execution: &Execution, name: &str) -> io::Result<String> {
    let bytes = execution.outputs.get(name).map(Output::bytes).transpose()?;
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}

impl Tolerance {
    /// Whether no limit is given.
    pub fn is_exact(&self) -> bool {
        *self == Tolerance::default()
    }

    fn admits(&self, distance: Distance) -> bool {
        let limits = [(self.rmse, distance.rmse), (self.peak, distance.peak), (self.spectral, distance.spectral)];
        distance.peak == 0.0
            || !self.is_exact() && limits.iter().all(|(limit, own)| limit.is_none_or(|most| *own <= most))
    }

    /// How the executions differ, and how far apart their sounds are.
    pub(crate) fn kind(&self, old: &Execution, new: &Execution) -> io::Result<Option<(Kind, Distance)>> {
        let (mut apart, allowed) = (Distance::default(), spread(old)?);
        if old.end != new.end {
            return Ok(Some((Kind::End, apart)));
        }
        let wavers =
            allowed.is_none() && spread(new)?.is_some_and(|own| own.is_midi_unsteady || !self.admits(own.sound));
        let ([old_sound, old_midi], [new_sound, new_midi]) = (fingerprint(old), fingerprint(new));
        if old_sound != new_sound {
            let pair = sound(old)?.zip(sound(new)?).filter(|(old, new)| is_same_shape(old, new));
            let Some((old, new)) = pair else { return Ok(Some((Kind::Channels, apart))) };
            apart = Distance::between(&old, &new);
            let is_usual = |Spread { sound: spread, .. }| {
                apart.rmse <= SPREADS * spread.rmse
                    && apart.spectral <= SPREADS * spread.spectral + LEAST_SPECTRAL_SPREAD
            };
            let is_broken = |sound: &Sound| sound.channels.iter().any(|channel| first_broken(channel).is_some());
            if is_broken(&new) && !is_broken(&old) {
                return Ok(Some((Kind::Broken, apart)));
            }
            if !self.admits(apart) && !allowed.is_some_and(is_usual) {
                let kind = if is_rounding(&old, &new) { Kind::Rounding } else { Kind::Sound };
                return Ok(Some((if wavers { Kind::Repeatability } else { kind }, apart)));
            }
        }
        if wavers {
            return Ok(Some((Kind::Repeatability, apart)));
        }
        if old_midi != new_midi && !allowed.is_some_and(|own| own.is_midi_unsteady) {
            return Ok(Some((Kind::Midi, apart)));
        }
        Ok((latency(old)? != latency(new)?).then_some((Kind::Latency, apart)))
    }
}

/// Puts a difference into words.
pub(crate) fn explain((kind, apart): (Kind, Distance), old: &Execution, new: &Execution) -> io::Result<Difference> {
    let mut lines = Vec::new();
    let ending = |own: &Execution| match own.end {
        End::Exit(0) => "sound".to_owned(),
        End::Exit(_) => "a refusal".to_owned(),
        ref end => end.to_string(),
    };
    let what = match kind {
        Kind::End => format!("how it ends ({} instead of {})", ending(new), ending(old)),
        Kind::Channels => "its channels".to_owned(),
        Kind::Broken => "sound (NaN or infinity)".to_owned(),
        Kind::Rounding => ROUNDING.to_owned(),
        Kind::Sound => "sound".to_owned(),
        Kind::Midi => "the MIDI that it sends".to_owned(),
        Kind::Repeatability => "repeatability".to_owned(),
        Kind::Latency => "reported latency".to_owned(),
    };
    if kind == Kind::End {
        lines.push(last_line(if new.end == End::Exit(0) { old } else { new })?);
    } else if latency(old)? != latency(new)? {
        lines.push(format!("it reports a latency of {} samples instead of {}", latency(new)?, latency(old)?));
    }
    if let Some((old, new)) = sound(old)?.zip(sound(new)?).filter(|_| kind.is_audible()) {
        lines.extend(diagnose(&old, &new).into_iter().chain([apart.to_string()]));
    }
    if kind == Kind::Midi {
        let (old, new) = (text(old, MIDI)?, text(new, MIDI)?);
        let pairs = old.lines().zip_longest(new.lines()).map(|pair| pair.or("nothing", "nothing"));
        let first = pairs.zip(1..).find(|((old, new), _)| old != new);
        lines.extend(first.map(|((old, new), number)| format!("message {number} is {new} instead of {old}")));
    }
    match (spread(old)?, spread(new)?) {
        (Some(spread), _) => lines.push(format!("the reference's own runs differ {spread}")),
        (None, Some(spread)) => lines.push(format!("the reference repeats itself; this build's runs differ {spread}")),
        (None, None) => {}
    }
    Ok(Difference { what, excerpt: lines.iter().filter(|line| !line.is_empty()).join("\n") })
}

impl Compare for Tolerance {
    fn description(&self) -> String {
        format!("{self:?}")
    }

    fn difference(&self, old: &Execution, new: &Execution) -> io::Result<Option<Difference>> {
        self.kind(old, new)?.map(|found| explain(found, old, new)).transpose()
    }
}
