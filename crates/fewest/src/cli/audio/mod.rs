//! Plugins as models: the flags that shape one, and loading it.

pub mod compare;
pub mod info;

use std::path::{Path, PathBuf};
use std::time::Duration;

use fewest::audio::{self, Clip, Description, Launcher, Model, Plugin};
use fewest::run::process::Limits;
use itertools::Itertools;

use super::flags::refuse;
use super::flags::values::duration;
use super::outcome::Failure;
use super::wording::printable;

/// The hidden command that makes this program a worker.
const WORKER: &str = "audio-worker";

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginFlags {
    /// The id or name of the plugin, in a file that holds several
    #[arg(long, value_name = "ID")]
    pub plugin: Option<String>,
    /// Give a parameter or setting just these values, such as host.rate=48000,192000; may be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    set: Vec<String>,
    /// Play this WAV or MIDI file instead of the generated signals or notes; may be repeated
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// How much sound each test renders [default: 1s, or all of the input]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    length: Option<Duration>,
    /// Load the plugin anew for each test, instead of forking a process that has loaded it
    #[arg(long)]
    no_fork: bool,
}

impl From<audio::Error> for Failure {
    fn from(error: audio::Error) -> Failure {
        let message = error.to_string().lines().map(printable).join("\n");
        match error {
            audio::Error::Refused(_) => Failure::BadInput(message),
            _ => Failure::Unfinished(message),
        }
    }
}

/// Does not return if this process was started as a worker.
pub fn serve_if_worker(arguments: &[std::ffi::OsString]) {
    if arguments.first().is_some_and(|word| word == WORKER) {
        audio::serve(&arguments[1..].iter().map(|word| word.to_string_lossy().into_owned()).collect_vec());
    }
}

/// Whether `path` is meant as a plugin. So is a folder of them, about which there is something to say.
pub fn is_meant(path: &Path) -> bool {
    let children = || path.read_dir().into_iter().flatten().flatten().map(|child| child.path());
    audio::is_plugin(path) || !path.join("fewest.toml").exists() && children().any(|child| audio::is_plugin(&child))
}

impl PluginFlags {
    /// Without `--plugin`, `recorded` chooses among several.
    pub fn open(&self, path: &Path, recorded: Option<&str>, limits: &Limits) -> Result<Plugin, audio::Error> {
        let (program, arguments) = (super::program::path()?, vec![WORKER.to_owned()]);
        let launcher = Launcher { program, arguments, limits: limits.clone(), may_fork: !self.no_fork };
        match Plugin::open(path, self.plugin.as_deref(), &launcher) {
            Err(audio::Error::Refused(_)) if self.plugin.is_none() && recorded.is_some() => {
                Plugin::open(path, recorded, &launcher)
            }
            opened => opened,
        }
    }

    pub fn clips(&self) -> Result<Vec<Clip>, Failure> {
        Ok(self.input.iter().map(|path| Clip::read(path)).try_collect()?)
    }

    pub fn model(&self, new: &Description, old: Option<&Description>, clips: &[Clip]) -> Result<Model, Failure> {
        let mut model = Model::new(new, old);
        model.set_clips(clips)?;
        self.shape(model)
    }

    /// Lays the flags over a model.
    pub fn shape(&self, mut model: Model) -> Result<Model, Failure> {
        self.length.map(|length| model.set_length(length)).transpose()?;
        for set in &self.set {
            let refusal = || Failure::BadInput(format!("--set takes NAME=VALUE,VALUE, not `{}`", printable(set)));
            let (name, values) = set.rsplit_once('=').ok_or_else(refusal)?;
            model.limit(name.trim(), values.split(',').map(|value| value.trim().to_owned()).collect())?;
        }
        Ok(model)
    }

    /// The parameter model of the plugin at `path`, or none if that is some other model.
    pub fn read(&self, path: &Path, is_plugin: bool) -> Result<Option<fewest::model::Model>, Failure> {
        if !is_plugin {
            let flags = [
                ("--plugin", self.plugin.is_some()),
                ("--set", !self.set.is_empty()),
                ("--input", !self.input.is_empty()),
                ("--length", self.length.is_some()),
                ("--no-fork", self.no_fork),
            ];
            return refuse(&flags, "is for audio plugins").map(|()| None);
        }
        let plugin = self.open(path, None, &Limits::default())?;
        let space = self.model(plugin.description(), None, &self.clips()?)?.space();
        Ok(Some(fewest::model::Model { space, recipe: Default::default(), warnings: Vec::new() }))
    }
}
