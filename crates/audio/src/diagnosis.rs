//! Says in words how a sound has changed.

use itertools::Itertools;

use crate::Sound;
use crate::measure::{band_changes, errors, finite, is_same, lag, rms};

/// The share of a sound's level that its rounding errors stay below: -90 dB, and -70 dB for a single sample.
const ROUNDING: (f64, f64) = (3.2e-5, 3.2e-4);

/// A gain and a delay explain a change if they leave less than this share of it, and of the sound.
const UNEXPLAINED: f64 = 0.01;

/// The change in dB from which a band counts as changed.
const LEAST_BAND_CHANGE: f64 = 0.1;

/// Whether no channel differs by more than rounding would explain.
pub(crate) fn is_rounding(old: &Sound, new: &Sound) -> bool {
    old.channels.iter().zip(&new.channels).all(|(old, new)| is_rounded(old, new))
}

fn is_rounded(old: &[f32], new: &[f32]) -> bool {
    let (rmse, peak) = errors(old, new);
    rmse <= ROUNDING.0 * level(old)
        && peak <= ROUNDING.1 * old.iter().fold(0.0, |most, &own| finite(own).abs().max(most))
}

fn level(samples: &[f32]) -> f64 {
    rms(samples.iter().map(|&sample| finite(sample)))
}

/// The first sample that is NaN or infinite.
pub(crate) fn first_broken(samples: &[f32]) -> Option<usize> {
    samples.iter().position(|sample| !sample.is_finite())
}

/// A line for each kind of change, with the channels that have it. The sounds must be of the same shape.
pub fn diagnose(old: &Sound, new: &Sound) -> Vec<String> {
    let changes = (0..old.channels.len()).filter_map(|at| Some((change(old, at, &new.channels[at])?, at + 1)));
    let changes = changes.collect_vec();
    let line = |text: &String| {
        let channels = changes.iter().filter(|own| own.0 == *text).map(|own| own.1).collect_vec();
        format!("channel{} {}: {text}", if channels.len() > 1 { "s" } else { "" }, channels.iter().join(", "))
    };
    changes.iter().map(|own| &own.0).unique().map(line).collect()
}

fn change(sound: &Sound, channel: usize, new: &[f32]) -> Option<String> {
    let (old, rate) = (&sound.channels[channel][..], f64::from(sound.rate));
    let first = old.iter().zip(new).position(|(&old, &new)| !is_same(old, new))?;
    let time = |frame: usize| format!("from {:.4} s on", frame as f64 / rate);
    let other = || sound.channels.iter().position(|own| is_rounded(own, new));
    Some(match (first_broken(old), first_broken(new)) {
        (None, Some(frame)) => format!("NaN or infinity {}", time(frame)),
        (Some(_), None) => "no NaN or infinity any more".to_owned(),
        _ if is_rounded(old, new) => "rounding only".to_owned(),
        _ if level(new) == 0.0 => "silence".to_owned(),
        _ if level(old) == 0.0 => "sound where there was silence".to_owned(),
        _ => (other().map(|other| format!("what channel {} was", other + 1)))
            .or_else(|| scaled_and_shifted(old, new, 0))
            .or_else(|| scaled_and_shifted(old, new, lag(old, new)))
            .unwrap_or_else(|| format!("{}, {}", colour(old, new, rate), time(first))),
    })
}

/// The change, if `new` is `old` times a factor and `lag` samples later.
fn scaled_and_shifted(old: &[f32], new: &[f32], lag: isize) -> Option<String> {
    let most_left = UNEXPLAINED * errors(old, new).0.min(level(new));
    let (whole, shift) = (level(new), lag.unsigned_abs());
    let (old, new) = if lag < 0 { (old.get(shift..)?, new) } else { (old, new.get(shift..)?) };
    let pairs = || old.iter().zip(new).map(|(&old, &new)| (finite(old), finite(new)));
    let factor = pairs().map(|(old, new)| old * new).sum::<f64>() / pairs().map(|(old, _)| old * old).sum::<f64>();
    let is_explained = rms(pairs().map(|(old, new)| new - factor * old)) <= most_left;
    // An overlap that holds little of the sound explains nothing.
    (is_explained && rms(pairs().map(|pair| pair.1)) > whole / 2.0).then_some(())?;
    let gain = 20.0 * libm::log10(factor.abs());
    let parts = [
        (lag != 0).then(|| format!("latency {lag:+} samples")),
        (factor < 0.0).then(|| "polarity inverted".to_owned()),
        (gain.abs() >= 0.0005 || lag == 0 && factor > 0.0).then(|| format!("gain {gain:+.3} dB")),
    ];
    Some(parts.into_iter().flatten().join(", "))
}

fn colour(old: &[f32], new: &[f32], rate: f64) -> String {
    let largest = band_changes(old, new).into_iter().max_by(|one, other| one.1.abs().total_cmp(&other.1.abs()));
    match largest.filter(|band| band.1.abs() >= LEAST_BAND_CHANGE) {
        Some((middle, change)) => format!("spectrum, most near {:.0} Hz ({change:+.1} dB)", middle * rate),
        None => "waveform, but not spectrum".to_owned(),
    }
}
