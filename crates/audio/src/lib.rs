//! Regression tests of audio plugins in VST3, CLAP, LV2, VST2 and LADSPA.
//!
//! A [`Plugin`] is loaded by workers only, which a [`Launcher`] starts. Its [`Description`] gives a [`Model`], whose
//! space any generator can cover. A [`Renderer`] is the [`Target`](fewest_run::Target) for tests of that space, and a
//! [`Listener`] the [`Oracle`](fewest_run::Oracle) that compares them with another build or with a baseline.
//!
//! ```no_run
//! use fewest_audio::{Launcher, Model, Plugin, Renderer};
//!
//! let (program, arguments) = ("fewest".into(), vec!["audio-worker".into()]);
//! let launcher = Launcher { program, arguments, limits: Default::default(), may_fork: true };
//! let plugin = Plugin::open("Comp.clap".as_ref(), None, &launcher)?;
//! let model = Model::new(plugin.description(), None);
//! let renderer = Renderer::new(&plugin, &model, &[])?;
//! let values = serde_json::json!({"Ratio": 8.0, "host.signal": "sweep"});
//! let sound = renderer.sound(values.as_object().unwrap())?;
//! # Ok::<(), fewest_audio::Error>(())
//! ```

mod changes;
mod clip;
mod comparison;
mod description;
mod diagnosis;
mod host;
mod listener;
mod location;
mod measure;
mod midi;
mod model;
mod plugin;
mod process;
mod renderer;
mod score;
mod script;
mod signal;
mod sound;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use changes::changes;
pub use clip::Clip;
pub use comparison::{ACROSS_PLATFORMS, LATENCY, SOUND, Tolerance};
pub use description::{Bus, Control, Description, Entry, Format, Layout};
pub use diagnosis::diagnose;
pub use host::lv2_controls;
pub use listener::Listener;
pub use location::is_plugin;
pub use measure::Distance;
pub use model::{LONGEST, Model};
pub use plugin::Plugin;
pub use process::{Launcher, serve};
pub use renderer::{Recorded, Renderer};
pub use signal::Signal;
pub use sound::Sound;

/// Why a plugin cannot be tested.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was passed cannot be used.
    #[error("{0}")]
    Refused(String),
    /// The plugin does not get as far as describing itself.
    #[error("{message}")]
    Broken {
        /// The whole story.
        message: String,
        /// What it came to.
        execution: fewest_run::Execution,
    },
    /// The system failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
