//! Sound in 32-bit floats, and its WAV files.

use std::io::{self, Read};
use std::iter::repeat_n;
use std::sync::Arc;

use fewest_run::Output;
use itertools::Itertools;

const HEADER: usize = 44;

/// Channels of equal length.
#[derive(Clone, Debug, PartialEq)]
pub struct Sound {
    /// Samples a second.
    pub rate: u32,
    /// The samples of each channel.
    pub channels: Vec<Vec<f32>>,
}

/// Written here so that a worker's samples can follow it as they are, at no cost for each.
fn header(rate: u32, channels: usize, frames: usize) -> Vec<u8> {
    const FLOAT: u32 = 3;
    let (frame, size) = (channels as u32 * 4, (channels * frames * 4) as u32);
    let tag = |text: &[u8; 4]| u32::from_le_bytes(*text);
    let format = [16, FLOAT | (channels as u32) << 16, rate, rate.saturating_mul(frame), frame | 32 << 16];
    let words = [&[tag(b"RIFF"), size + 36, tag(b"WAVE"), tag(b"fmt ")][..], &format, &[tag(b"data"), size]];
    words.concat().into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The WAV file with these interleaved samples.
pub(crate) fn wav(rate: u32, channels: usize, frames: usize, mut samples: impl Read) -> io::Result<Output> {
    let mut bytes: Arc<[u8]> = repeat_n(0, HEADER + channels * frames * 4).collect();
    let (head, body) = Arc::make_mut(&mut bytes).split_at_mut(HEADER);
    head.copy_from_slice(&header(rate, channels, frames));
    samples.read_exact(body)?;
    Ok(Output::new(bytes))
}

/// Whether any sample of what [`wav`] made is such, given its bits without the sign.
fn has_sample(output: &Output, is_such: impl Fn(u32) -> bool) -> io::Result<bool> {
    let bytes = output.bytes()?;
    let samples = bytes.get(HEADER..).unwrap_or_default().as_chunks().0;
    // Without a way out of the inner loop, it runs on vectors.
    let has = |part: &[[u8; 4]]| part.iter().fold(false, |has, &own| has | is_such(u32::from_le_bytes(own) << 1 >> 1));
    Ok(samples.chunks(1024).any(has))
}

pub(crate) fn is_finite(output: &Output) -> io::Result<bool> {
    has_sample(output, |bits| bits >= f32::INFINITY.to_bits()).map(|has| !has)
}

pub(crate) fn is_audible(output: &Output) -> io::Result<bool> {
    has_sample(output, |bits| bits != 0)
}

impl Sound {
    /// The length of a channel.
    pub fn frames(&self) -> usize {
        self.channels.first().map_or(0, Vec::len)
    }

    pub(crate) fn interleaved(&self) -> Vec<f32> {
        (0..self.frames()).flat_map(|frame| self.channels.iter().map(move |channel| channel[frame])).collect()
    }

    pub(crate) fn of_interleaved(rate: u32, count: usize, samples: &[f32]) -> Sound {
        let channel = |at| samples.chunks_exact(count).map(|frame| frame[at]).collect();
        Sound { rate, channels: (0..count).map(channel).collect() }
    }

    /// As a WAV file.
    pub fn to_wav(&self) -> Vec<u8> {
        let head = header(self.rate, self.channels.len(), self.frames());
        head.into_iter().chain(self.interleaved().into_iter().flat_map(f32::to_le_bytes)).collect()
    }

    /// Reads the output [`SOUND`](crate::SOUND) of an execution.
    pub fn of_output(output: &Output) -> io::Result<Sound> {
        let bytes = output.bytes()?;
        let (head, body) = bytes.split_at_checked(HEADER).ok_or_else(|| io::Error::other("a sound is damaged"))?;
        let count = u16::from_le_bytes([head[22], head[23]]);
        let rate = u32::from_le_bytes([head[24], head[25], head[26], head[27]]);
        let samples = body.as_chunks().0.iter().map(|&sample| f32::from_le_bytes(sample)).collect_vec();
        Ok(Sound::of_interleaved(rate, count.into(), &samples))
    }

    /// Its channels in turn, cut or followed by silence.
    pub(crate) fn fitted(&self, channels: usize, frames: usize) -> Sound {
        let fit = |channel: &Vec<f32>| channel.iter().copied().chain(std::iter::repeat(0.0)).take(frames).collect();
        Sound { rate: self.rate, channels: self.channels.iter().cycle().take(channels).map(fit).collect() }
    }

    /// What is left of this sound without `other`.
    pub fn minus(&self, other: &Sound) -> Sound {
        let less =
            |(own, other): (&Vec<f32>, &Vec<f32>)| own.iter().zip(other).map(|(own, other)| own - other).collect();
        Sound { rate: self.rate, channels: self.channels.iter().zip(&other.channels).map(less).collect() }
    }
}
