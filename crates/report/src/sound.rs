//! Waveforms, spectra and players for an old sound, a new one and their difference.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::plot::{self, Tick};

/// How many columns a waveform has, and how many bands a spectrum.
const COLUMNS: usize = 400;
const BANDS: usize = 160;

/// The samples of one transform.
const WINDOW: usize = 4096;

const LOWEST_HERTZ: f64 = 20.0;

/// What stands for silence, in dB.
const FLOOR: f32 = -200.0;

/// How much of a sound a player holds.
const MOST_SECONDS: usize = 10;

/// A difference below the first share of the sounds' peak is magnified, and played at the second.
const FAINT: f32 = 0.1;
const AUDIBLE: f32 = 0.5;

/// The sounds of one test, reduced to what a page shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sounds {
    rate: u32,
    seconds: f64,
    /// The channel that is drawn, from 1, and how many there are.
    channel: [usize; 2],
    tracks: Vec<Track>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Track {
    name: String,
    /// The largest finite sample of the channel that is drawn.
    peak: f32,
    /// What the waveform's full height stands for.
    scale: f32,
    /// The least and the greatest sample of each column; none where one is NaN or infinite.
    outline: Vec<Option<[f32; 2]>>,
    /// The level of each band in dB, where a sine at full scale has 0.
    spectrum: Vec<f32>,
    /// A WAV file of 16 bits in Base64, and by what its samples were multiplied.
    player: Option<(String, f32)>,
}

struct Wave {
    rate: u32,
    channels: Vec<Vec<f32>>,
}

impl Wave {
    fn read(wav: &[u8]) -> Option<Wave> {
        let reader = hound::WavReader::new(wav).ok()?;
        let (rate, count) = (reader.spec().sample_rate, usize::from(reader.spec().channels));
        let samples: Vec<f32> = reader.into_samples().try_collect().ok()?;
        let channel = |at| samples.chunks_exact(count).map(|frame| frame[at]).collect();
        (rate > 0 && count > 0 && samples.len() >= count)
            .then(|| Wave { rate, channels: (0..count).map(channel).collect() })
    }

    fn minus(&self, other: &Wave) -> Wave {
        let less =
            |(own, other): (&Vec<f32>, &Vec<f32>)| own.iter().zip(other).map(|(own, other)| own - other).collect();
        Wave { rate: self.rate, channels: self.channels.iter().zip(&other.channels).map(less).collect() }
    }

    /// The pair of channels that holds `channel`.
    fn pair(&self, channel: usize) -> &[Vec<f32>] {
        self.channels.chunks(2).nth(channel / 2).unwrap_or(&self.channels[..1])
    }

    fn player(&self, channel: usize, gain: f32) -> hound::Result<String> {
        let (pair, mut bytes) = (self.pair(channel), Cursor::new(Vec::new()));
        let (channels, sample_format) = (pair.len() as u16, hound::SampleFormat::Int);
        let spec = hound::WavSpec { channels, sample_rate: self.rate, bits_per_sample: 16, sample_format };
        let mut writer = hound::WavWriter::new(&mut bytes, spec)?;
        for frame in 0..pair[0].len().min(MOST_SECONDS * self.rate as usize) {
            pair.iter()
                .try_for_each(|own| writer.write_sample((finite(own[frame]) * gain * 32767.0).round() as i16))?;
        }
        writer.finalize()?;
        Ok(BASE64_STANDARD.encode(bytes.into_inner()))
    }
}

fn finite(sample: f32) -> f32 {
    if sample.is_finite() { sample } else { 0.0 }
}

fn peak<'s>(channels: impl IntoIterator<Item = &'s Vec<f32>>) -> f32 {
    channels.into_iter().flatten().fold(0.0, |peak, &sample| peak.max(finite(sample).abs()))
}

fn outline(samples: &[f32]) -> Vec<Option<[f32; 2]>> {
    let columns = COLUMNS.min(samples.len());
    let extremes = |at: usize| {
        let part = &samples[at * samples.len() / columns..(at + 1) * samples.len() / columns];
        let widen = |[least, most]: [f32; 2], &own: &f32| own.is_finite().then(|| [least.min(own), most.max(own)]);
        part.iter().try_fold([f32::MAX, f32::MIN], widen)
    };
    (0..columns).map(extremes).collect()
}

/// Welch's method with Hann windows. Each band shows its strongest bin, so that a pure tone keeps its level.
fn spectrum(samples: &[f32], rate: u32) -> Vec<f32> {
    let transform = realfft::RealFftPlanner::<f64>::new().plan_fft_forward(WINDOW);
    let (mut power, mut bins) = (vec![0.0; WINDOW / 2 + 1], transform.make_output_vec());
    let length = samples.len().min(WINDOW);
    let hann =
        (0..length).map(|at| (std::f64::consts::PI * (at as f64 + 0.5) / length as f64).sin().powi(2)).collect_vec();
    let parts = samples.windows(length.max(1)).step_by(WINDOW / 2);
    let full_scale = (hann.iter().sum::<f64>() / 2.0).powi(2) * parts.len() as f64;
    for part in parts {
        let weighed = part.iter().zip(&hann).map(|(&sample, weight)| f64::from(finite(sample)) * weight);
        transform.process(&mut weighed.pad_using(WINDOW, |_| 0.0).collect_vec(), &mut bins).expect("the lengths fit");
        power.iter_mut().zip(&bins).for_each(|(sum, bin)| *sum += bin.norm_sqr() / full_scale);
    }
    let highest = f64::from(rate) / 2.0;
    let edge = |band: usize| {
        let hertz = LOWEST_HERTZ * (highest / LOWEST_HERTZ).powf(band as f64 / BANDS as f64);
        ((hertz / f64::from(rate) * WINDOW as f64).round() as usize).min(WINDOW / 2)
    };
    let level = |band| power[edge(band)..edge(band + 1).max(edge(band) + 1)].iter().copied().fold(0.0, f64::max);
    (0..BANDS).map(|band| (10.0 * level(band).log10() as f32).max(FLOOR)).collect()
}

fn decibels(amplitude: f32) -> f32 {
    20.0 * amplitude.log10()
}

impl Sounds {
    /// Reduces WAV files of floats. Players are added while they fit into `room` bytes, and take from it.
    pub fn new(old: Option<&[u8]>, new: Option<&[u8]>, room: &mut usize) -> Option<Sounds> {
        let (old, new) = (old.and_then(Wave::read), new.and_then(Wave::read));
        let difference = new.as_ref().zip(old.as_ref()).map(|(new, old)| new.minus(old));
        let telling = difference.as_ref().or(new.as_ref()).or(old.as_ref())?;
        let energy = |at: &usize| -> f64 {
            telling.channels[*at].iter().map(|&own| if own.is_finite() { f64::from(own).powi(2) } else { 1e80 }).sum()
        };
        let channel = (0..telling.channels.len()).rev().max_by(|one, other| energy(one).total_cmp(&energy(other)))?;
        // Old and new share their scale and their gain, or a change of level would not show.
        let loudest = peak(old.iter().chain(&new).flat_map(|wave| wave.pair(channel)));
        let track = |name: &str, wave: &Wave, scale: f32, gain: f32| {
            let (samples, gain) = (&wave.channels[channel], finite(gain));
            let player = (*room > 0).then(|| wave.player(channel, gain).ok()).flatten().map(|wav| (wav, gain));
            let (outline, spectrum) = (outline(samples), spectrum(samples, wave.rate));
            Track { name: name.to_owned(), peak: peak([samples]), scale, outline, spectrum, player }
        };
        let plain = [("Old", &old), ("New", &new)].into_iter().filter_map(|(name, wave)| Some((name, wave.as_ref()?)));
        let mut tracks = plain.map(|(name, wave)| track(name, wave, loudest, 1.0 / loudest.max(1.0))).collect_vec();
        tracks.extend(difference.iter().map(|wave| {
            let scale = peak(wave.pair(channel));
            match scale < FAINT * loudest {
                true => track("Difference", wave, scale, AUDIBLE * loudest.min(1.0) / scale),
                false => track("Difference", wave, scale.max(loudest), 1.0 / scale.max(loudest).max(1.0)),
            }
        }));
        let size: usize = tracks.iter().flat_map(|track| &track.player).map(|player| player.0.len()).sum();
        if size > *room {
            tracks.iter_mut().for_each(|track| track.player = None);
        }
        *room = room.saturating_sub(size);
        let seconds = telling.channels[channel].len() as f64 / f64::from(telling.rate);
        Some(Sounds { rate: telling.rate, seconds, channel: [channel + 1, telling.channels.len()], tracks })
    }

    pub(crate) fn can_be_played(&self) -> bool {
        self.tracks.iter().any(|track| track.player.is_some())
    }

    pub(crate) fn html(&self) -> Markup {
        html! {
            .sounds {
                .waves { @for (at, track) in self.tracks.iter().enumerate() { (track.html(at)) } }
                .spectra {
                    (self.spectra())
                    ul.legend {
                        @for (at, track) in self.tracks.iter().enumerate() {
                            li {
                                svg.stroke aria-hidden="true" { path class={ "track-" (at) } d="M0 5h28" {} } (track.name)
                            }
                        }
                    }
                    p.note {
                        "Channel " (self.channel[0]) " of " (self.channel[1]) ", "
                        (format!("{:.3}", self.seconds)) " s at " (self.rate) " Hz."
                        @if !self.can_be_played() { " The page has no room for more players." }
                    }
                }
            }
        }
    }

    fn spectra(&self) -> Markup {
        let tops = self.tracks.iter().map(|track| track.spectrum.iter().copied().fold(FLOOR, f32::max));
        let (quietest, loudest) = tops.filter(|&top| top > FLOOR).minmax().into_option().unwrap_or_default();
        // The range takes in even a faint difference.
        let top = f64::from(loudest / 10.0).ceil() * 10.0;
        let step = ((top - f64::from(quietest) + 40.0) / 40.0).ceil().max(2.0) * 10.0;
        let up: Vec<Tick> =
            (0..=4).map(f64::from).map(|at| (1.0 - at / 4.0, format!("{} dB", top - at * step + 0.0))).collect();
        let place = |hertz: f64| (hertz / LOWEST_HERTZ).log(f64::from(self.rate) / 2.0 / LOWEST_HERTZ);
        let across =
            [(100.0, "100 Hz"), (1e3, "1 kHz"), (1e4, "10 kHz")].map(|(hertz, label)| (place(hertz), label.to_owned()));
        let across = across.into_iter().filter(|tick| tick.0 <= 1.0).collect_vec();
        let point = |(band, &level): (usize, &f32)| {
            [(band as f64 + 0.5) / BANDS as f64, 1.0 - (top - f64::from(level)) / (4.0 * step)]
        };
        let shapes = html! {
            @for (at, track) in self.tracks.iter().enumerate() {
                polyline class={ "track-" (at) } points=(plot::points(track.spectrum.iter().enumerate().map(point))) {}
            }
        };
        plot::chart("Spectra", &across, &up, shapes)
    }
}

impl Track {
    fn html(&self, at: usize) -> Markup {
        let across = |column: usize| column as f64 / (self.outline.len().max(2) - 1) as f64;
        let edge = |side: usize| {
            let up = move |own: &Option<[f32; 2]>| {
                0.5 + f64::from(finite(own.unwrap_or_default()[side] / self.scale)) * 0.48
            };
            self.outline.iter().enumerate().map(move |(column, own)| [across(column), up(own)])
        };
        let broken = self.outline.iter().positions(Option::is_none).collect_vec();
        let shapes = html! {
            polygon class={ "wave track-" (at) } points=(plot::points(edge(1).chain(edge(0).rev()))) {}
            @for run in broken.chunk_by(|one, other| one + 1 == *other) {
                @let [start, end] = [run[0], run[run.len() - 1] + 1].map(across);
                polygon.broken points=(plot::points([[start, 0.0], [start, 1.0], [end, 1.0], [end, 0.0]])) {}
            }
        };
        html! {
            figure {
                figcaption {
                    span {
                        b { (self.name) } " "
                        @if self.peak > 0.0 { (format!("peak {:.1} dB", decibels(self.peak))) } @else { "silent" }
                        @if !broken.is_empty() { ", " span.tag.bad { "NaN or infinity" } }
                        @if let Some((_, gain)) = self.player.as_ref().filter(|own| own.1 != 1.0 && own.1 > 0.0) {
                            (format!(", played at {:+.0} dB", decibels(*gain)))
                        }
                    }
                    @if let Some((wav, _)) = &self.player {
                        audio controls aria-label=(self.name) src={ "data:audio/wav;base64," (wav) } {}
                    }
                }
                (plot::chart(&format!("Waveform: {}", self.name), &[], &[], shapes))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sine_has_its_level_in_its_band() {
        let sine = (0..48_000).map(|at| 0.1 * (std::f32::consts::TAU * 3000.0 * at as f32 / 48_000.0).sin());
        let levels = spectrum(&sine.collect_vec(), 48_000);
        let band = levels.iter().position_max_by(|one, other| one.total_cmp(other)).unwrap();
        assert_eq!(band, ((3000.0 / LOWEST_HERTZ).log(24_000.0 / LOWEST_HERTZ) * BANDS as f64) as usize);
        assert!((levels[band] + 20.0).abs() < 0.1, "{}", levels[band]);
        assert!(levels[band - 10] < -80.0);
    }
}
