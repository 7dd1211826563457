//! `fewest shrink`.

use std::path::PathBuf;

use super::flags::refuse;
use super::flags::suite::SuiteFlags;
use super::flags::values::strength;
use super::input::ModelFlags;
use super::outcome::{Failure, Verdict};
use super::remote;
use super::testing::{self, JobFlags, Source};

#[derive(clap::Args)]
#[command(mut_arg("shard", |flag| flag.hide(true)), mut_arg("durations", |flag| flag.hide(true)))]
pub struct Arguments {
    /// A folder that `fewest run -o` wrote. It is only read
    #[arg(index = 1, value_name = "DIR")]
    results: PathBuf,
    /// The model of that run
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// The model's syntax [default: by its ending or content]
    #[arg(long, value_name = "NAME")]
    from: Option<super::input::Reader>,
    /// The size of the combinations to cover again where failures hid them [default: the suite's]
    #[arg(short = 't', long, value_name = "N", value_parser = strength)]
    strength: Option<usize>,
    /// Choose among trials that are equally good
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    job: JobFlags,
    #[command(flatten)]
    machines: super::machines::MachineFlags,
    #[cfg(feature = "audio")]
    #[command(flatten)]
    plugin: super::audio::PluginFlags,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    refuse(&[("--shard", arguments.job.share.shard.is_some())], "is for `fewest run`; shrink the merged folder")?;
    let results = remote::open(&arguments.results)?;
    let mut model = ModelFlags::new(arguments.model.clone(), arguments.from);
    model.machines = arguments.machines.clone();
    #[cfg(feature = "audio")]
    let model = model.with_plugin(arguments.plugin.clone());
    let suite = SuiteFlags::for_trials(arguments.strength, arguments.seed);
    testing::test(&model, &suite, Source::Results(&results), &arguments.job)
}
