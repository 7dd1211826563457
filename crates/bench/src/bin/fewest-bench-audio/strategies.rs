//! The ways to choose tests, and to judge them.

use anyhow::Result;
use fewest_audio::{Model, Plugin, Sound};
use fewest_covering::{Budget, Options, Unwatched, generate};
use fewest_model::{Listing, Space, Suite};
use fewest_sampling::{Method, Points, Profile, sample};
use itertools::Itertools;

pub const THESIS: &str = "the thesis's set-up";
pub const DEFAULT: &str = "the default";

const THRESHOLD: f64 = 0.001;

#[derive(Clone, Copy)]
enum Choosing {
    Drawn(Method, Profile),
    Covering(usize),
}

/// What is played, and what counts as a difference.
#[derive(Clone, Copy, PartialEq)]
enum Rig {
    /// Every setting, and exact comparison.
    Ours,
    /// Mono noise at any rate, block size and layout, and the RMSE. A synthesizer gets a melody.
    Thesis,
    /// As the thesis's own tool has it: no notes, and only the last channel, in 16 bits.
    Tool,
}

pub struct Strategy {
    pub name: String,
    listing: Listing,
    choosing: Choosing,
    rig: Rig,
}

pub fn all() -> Vec<Strategy> {
    let drawn = |name: &str, method, step, (default_chance, boundary_chance), keeps_discrete| Strategy {
        name: name.to_owned(),
        listing: Listing { step, ..Listing::default() },
        choosing: Choosing::Drawn(
            method,
            Profile { default_chance, boundary_chance, keeps_discrete, is_rounded: true },
        ),
        rig: Rig::Ours,
    };
    let mut all = vec![
        Strategy { rig: Rig::Tool, ..drawn("the thesis's tool", Method::Random, None, (0.1, 0.0), false) },
        Strategy { rig: Rig::Thesis, ..drawn(THESIS, Method::Random, None, (0.1, 0.0), false) },
        drawn(DEFAULT, Method::Sobol, None, (0.1, 0.1), false),
        drawn("random", Method::Random, None, (0.1, 0.0), false),
        drawn("random, boundaries", Method::Random, None, (0.1, 0.1), false),
        drawn("random, steps of 0.25", Method::Random, Some(0.25), (1.0 / 6.0, 0.0), false),
        drawn("random, steps of 0.1", Method::Random, Some(0.1), (1.0 / 12.0, 0.0), false),
        drawn("random, boundaries, discrete", Method::Random, None, (0.1, 0.1), true),
    ];
    for ((strength, step), keeps_discrete) in
        [2, 3].into_iter().cartesian_product([0.25, 0.1]).cartesian_product([false, true])
    {
        all.push(Strategy {
            name: format!("t={strength}, steps of {step}{}", if keeps_discrete { ", discrete" } else { "" }),
            listing: Listing { step: Some(step), keeps_discrete, boundaries: false },
            choosing: Choosing::Covering(strength),
            rig: Rig::Ours,
        });
    }
    all
}

impl Strategy {
    pub fn model(&self, plugin: &Plugin) -> Result<Model> {
        let mut model = Model::new(plugin.description(), None);
        let settings = model.space().parameters.split_off(model.controls().len());
        for setting in settings.iter().filter(|_| self.rig != Rig::Ours) {
            let values = match setting.name.as_str() {
                "host.layout" => continue,
                "host.signal" => "mono-noise",
                "host.rate" => "44100 48000 88200 96000",
                "host.block" => "32 64 128 256 512 1024 2048 4096",
                // JUCE, which the thesis builds on, processes in place.
                "host.buffers" => "shared",
                "host.notes" if self.rig == Rig::Tool => "none",
                _ => &setting.choices[0].spellings[0],
            };
            model.limit(&setting.name, values.split(' ').map(str::to_owned).collect())?;
        }
        Ok(model)
    }

    pub fn suite(&self, space: &mut Space, count: usize, seed: u64) -> Result<Suite> {
        space.relist(self.listing)?;
        let mut suite = match self.choosing {
            Choosing::Drawn(method, profile) => sample(space, Points::scrambled(method, seed), profile, count)?.suite,
            Choosing::Covering(strength) => {
                let options = Options { strength, seed, budget: Budget::Fast, ..Options::default() };
                Suite::new(space, &generate(space, &options, &Unwatched)?.rows)
            }
        };
        suite.tests.truncate(count);
        suite.list_numbers(space)?;
        Ok(suite)
    }

    /// Whether it takes sounds that are not the same bytes for different.
    pub fn tells_apart(&self, old: &Sound, new: &Sound) -> bool {
        let pairs = || old.channels.iter().zip(&new.channels);
        let exceeds = |(old, new): (&Vec<f32>, &Vec<f32>), stored: fn(f32) -> f32| {
            let squares: f64 =
                old.iter().zip(new).map(|(&old, &new)| f64::from(stored(old) - stored(new)).powi(2)).sum();
            squares.is_nan() || (squares / old.len() as f64).sqrt() > THRESHOLD
        };
        match self.rig {
            Rig::Ours => old != new,
            Rig::Thesis => pairs().any(|pair| exceeds(pair, |sample| sample)),
            Rig::Tool => {
                pairs().next_back().is_some_and(|pair| exceeds(pair, |own| f32::from((own * 32768.0) as i16) / 32768.0))
            }
        }
    }
}
