//! How far apart two sounds are.

use std::f64::consts::TAU;
use std::fmt;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use realfft::{RealFftPlanner, RealToComplex};
use serde::{Deserialize, Serialize};

use crate::Sound;

const WINDOW: usize = 2048;

/// Bands count as no weaker than this share of the strongest one's power.
const FLOOR: f64 = 1e-10;

/// Stands for the distance to a sample that is no number.
const FAR: f64 = 1e300;

static TRANSFORM: LazyLock<(Arc<dyn RealToComplex<f64>>, Vec<f64>)> = LazyLock::new(|| {
    let hann = (0..WINDOW).map(|at| 0.5 - 0.5 * libm::cos(TAU * (at as f64 + 0.5) / WINDOW as f64));
    (RealFftPlanner::new().plan_fft_forward(WINDOW), hann.collect())
});

/// Each figure is that of the channel where it is largest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Distance {
    /// The root of the mean square of the differences between samples.
    pub rmse: f64,
    /// The largest difference between two samples.
    pub peak: f64,
    /// The root of the mean square of the differences between the levels of third-octave bands, in dB.
    pub spectral: f64,
}

impl Distance {
    /// The distance between sounds of the same shape.
    pub fn between(old: &Sound, new: &Sound) -> Distance {
        let of_channels = |(old, new): (&Vec<f32>, &Vec<f32>)| {
            let (rmse, peak) = errors(old, new);
            let spectral = if peak > 0.0 { rms(band_changes(old, new).into_iter().map(|band| band.1)) } else { 0.0 };
            Distance { rmse, peak, spectral }
        };
        old.channels.iter().zip(&new.channels).map(of_channels).fold(Distance::default(), Distance::max)
    }

    pub(crate) fn max(self, other: Distance) -> Distance {
        let Distance { rmse, peak, spectral } = other;
        Distance { rmse: self.rmse.max(rmse), peak: self.peak.max(peak), spectral: self.spectral.max(spectral) }
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Distance { rmse, peak, spectral } = self;
        match *peak < FAR {
            true => write!(out, "RMSE {rmse:.2e}, peak {peak:.2e}, spectral distance {spectral:.2} dB"),
            false => write!(out, "no finite distance"),
        }
    }
}

/// Zeros of either sign are the same, and so are all NaNs.
pub(crate) fn is_same(old: f32, new: f32) -> bool {
    old == new || old.is_nan() && new.is_nan()
}

pub(crate) fn finite(sample: f32) -> f64 {
    if sample.is_finite() { sample.into() } else { 0.0 }
}

pub(crate) fn rms(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len().max(1) as f64;
    (numbers.map(|number| number * number).sum::<f64>() / count).sqrt()
}

/// The RMSE and the peak.
pub(crate) fn errors(old: &[f32], new: &[f32]) -> (f64, f64) {
    let error = |(&old, &new): (&f32, &f32)| match is_same(old, new) {
        true => 0.0,
        false => (f64::from(old) - f64::from(new)).abs().min(FAR),
    };
    let errors = || old.iter().zip(new).map(error);
    (rms(errors()).min(FAR), errors().fold(0.0, f64::max))
}

/// The mean power in each bin, over windows that overlap by half.
fn spectrum(samples: &[f32]) -> Vec<f64> {
    let (transform, hann) = &*TRANSFORM;
    let (mut input, mut output) = (transform.make_input_vec(), transform.make_output_vec());
    let mut power = vec![0.0; output.len()];
    // The first window starts before the sound, or its start would weigh nothing.
    for middle in (0..samples.len() + WINDOW / 2).step_by(WINDOW / 2) {
        let sample = |at: usize| samples.get((middle + at).wrapping_sub(WINDOW / 2)).map_or(0.0, |&own| finite(own));
        input.iter_mut().zip(hann).enumerate().for_each(|(at, (place, weight))| *place = sample(at) * weight);
        transform.process(&mut input, &mut output).expect("the buffers come from the transform");
        power.iter_mut().zip(&output).for_each(|(power, bin)| *power += bin.norm_sqr());
    }
    power
}

/// For each band, its middle as a share of the sample rate and its change in dB. Low bands span four bins.
pub(crate) fn band_changes(old: &[f32], new: &[f32]) -> Vec<(f64, f64)> {
    let next = |&edge: &usize| (edge <= WINDOW / 2).then(|| (edge + 4).max(edge * 126 / 100).min(WINDOW / 2 + 1));
    let bands = std::iter::successors(Some(0), next).tuple_windows().map(|(low, high)| low..high).collect_vec();
    let [old, new] = [old, new]
        .map(spectrum)
        .map(|power| bands.iter().map(|band| power[band.clone()].iter().sum::<f64>()).collect_vec());
    let floor = old.iter().chain(&new).fold(1e-200, |most: f64, &power| most.max(power)) * FLOOR;
    let changes = old.iter().zip(&new).map(|(old, new)| 10.0 * libm::log10(new.max(floor) / old.max(floor)));
    bands.iter().map(|band| (band.start + band.end - 1) as f64 / 2.0 / WINDOW as f64).zip(changes).collect()
}

/// By how many samples `new` is late, where its cross-correlation with `old` is strongest. Only the start counts.
pub(crate) fn lag(old: &[f32], new: &[f32]) -> isize {
    const MOST_SAMPLES: usize = 1 << 17;
    let start = old.iter().zip(new).position(|(old, new)| *old != 0.0 || *new != 0.0).unwrap_or(0);
    let size = (2 * (old.len() - start).clamp(1, MOST_SAMPLES)).next_power_of_two();
    let mut planner = RealFftPlanner::<f64>::new();
    let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
    let [old, mut product] = [old, new].map(|samples| {
        let (mut input, mut output) = (forward.make_input_vec(), forward.make_output_vec());
        input[..size / 2].iter_mut().zip(&samples[start..]).for_each(|(place, &sample)| *place = finite(sample));
        forward.process(&mut input, &mut output).expect("the buffers come from the transform");
        output
    });
    // Without their strengths, all frequencies have a say, and a loud steady tone cannot mislead by whole periods.
    for (new, old) in product.iter_mut().zip(old) {
        *new *= old.conj();
        *new /= new.norm_sqr().sqrt().max(1e-300);
    }
    let mut correlation = inverse.make_output_vec();
    inverse.process(&mut product, &mut correlation).expect("the ends of a real spectrum are real");
    let best = correlation.iter().position_max_by(|one, other| one.abs().total_cmp(&other.abs())).unwrap_or(0);
    if best < size / 2 { best as isize } else { best as isize - size as isize }
}
