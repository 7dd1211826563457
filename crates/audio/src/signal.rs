//! What goes into a plugin. Only IEEE arithmetic and libm are used, so the bits are the same everywhere.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::Sound;

/// The levels of the steps in dB. They rise and fall, so that both attack and release are heard.
const STEPS: [f64; 8] = [-48.0, -24.0, -9.0, 0.0, -36.0, 3.0, -15.0, -66.0];

/// A generated signal. Each channel gets its own version of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Steps, silence, a sine, an impulse, silence and a sweep, one after the other.
    Mix,
    /// Noise at levels from -66 to +3 dB.
    Steps,
    /// A sine that rises from 20 Hz to near half the sample rate.
    Sweep,
    /// White noise at -6 dB.
    Noise,
    /// One sample at full scale.
    Impulse,
    /// Nothing.
    Silence,
    /// White noise at full scale, the same on every channel.
    MonoNoise,
}

impl Signal {
    /// Each signal with its name.
    pub const NAMES: [(&str, Signal); 7] = [
        ("mix", Signal::Mix),
        ("steps", Signal::Steps),
        ("sweep", Signal::Sweep),
        ("noise", Signal::Noise),
        ("impulse", Signal::Impulse),
        ("silence", Signal::Silence),
        ("mono-noise", Signal::MonoNoise),
    ];

    /// The signal.
    pub fn generate(self, rate: u32, channels: usize, frames: usize) -> Sound {
        Sound { rate, channels: (0..channels).map(|channel| self.channel(rate.into(), channel, frames)).collect() }
    }

    fn channel(self, rate: f64, channel: usize, frames: usize) -> Vec<f32> {
        let mut random = Random::seed_from_u64(if self == Signal::MonoNoise { 0 } else { channel as u64 + 1 });
        let mut noise = move || f64::from(random.random::<u32>()) / 2_147_483_648.0 - 1.0;
        let own = channel as f64;
        let sample: &mut dyn FnMut(usize) -> f64 = match self {
            Signal::Mix => return mix(rate, channel, frames),
            Signal::Steps => {
                let gains = STEPS.map(|level| libm::pow(10.0, level / 20.0));
                &mut move |at| noise() * gains[(at * STEPS.len() / frames + channel * 3) % STEPS.len()]
            }
            Signal::Sweep => {
                let (low, seconds) = (20.0 + 3.0 * own, frames as f64 / rate);
                let growth = libm::log(0.48 * rate / low) / seconds;
                &mut move |at| 0.5 * libm::sin(TAU * low * libm::expm1(growth * at as f64 / rate) / growth)
            }
            Signal::Noise => &mut |_| 0.5 * noise(),
            Signal::Impulse => &mut |at| f64::from(at == (frames / 16 + 7 * channel) % frames),
            Signal::Silence => &mut |_| 0.0,
            Signal::MonoNoise => &mut |_| noise(),
        };
        (0..frames).map(|at| sample(at) as f32).collect()
    }
}

fn mix(rate: f64, channel: usize, frames: usize) -> Vec<f32> {
    let part = |signal: Signal, twentieths: usize| signal.channel(rate, channel, frames * twentieths / 20);
    let step = TAU * (110.0 + 887.0 * channel as f64) / rate;
    let sine = (0..frames * 3 / 20).map(|at| (0.8 * libm::sin(step * at as f64)) as f32).collect();
    let parts =
        [part(Signal::Steps, 8), part(Signal::Silence, 2), sine, part(Signal::Impulse, 2), part(Signal::Sweep, 3)];
    let mut samples = parts.concat();
    samples.resize(frames, 0.0);
    samples
}
