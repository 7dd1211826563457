//! Times isolated tests of one second of stereo noise, at 44.1 kHz in blocks of 512.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fewest_audio::{Launcher, Model, Plugin, Renderer};
use fewest_run::{End, Target, Test, Values};
use itertools::Itertools;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

#[derive(clap::Args)]
pub struct Arguments {
    /// VST3 plugins with two inputs and two outputs
    #[arg(required = true)]
    plugins: Vec<PathBuf>,
    /// A Python that has pedalboard
    #[arg(long)]
    python: PathBuf,
    /// How many tests to time
    #[arg(short = 'n', default_value_t = 200)]
    count: u32,
}

struct Noise;

impl Test for Noise {
    fn id(&self) -> &str {
        "noise"
    }

    fn values(&self) -> Values {
        [("host.signal".to_owned(), "noise".into())].into_iter().collect()
    }
}

/// Of this process, and of those that have ended.
fn cpu_milliseconds() -> Result<f64> {
    let mut total = 0;
    for who in [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN] {
        let usage = getrusage(who)?;
        total += (usage.user_time() + usage.system_time()).num_microseconds();
    }
    Ok(total as f64 / 1000.0)
}

/// Milliseconds for a second of sound: inside the plugin, on the clock, and of CPU with the worker's start.
fn time(path: &Path, launcher: &Launcher, count: u32, seconds: u32, jobs: u32) -> Result<[f64; 3]> {
    let before = cpu_milliseconds()?;
    let plugin = Plugin::open(path, None, launcher)?;
    let mut model = Model::new(plugin.description(), None);
    model.set_length(Duration::from_secs(seconds.into()))?;
    let (renderer, start) = (Renderer::new(&plugin, &model, &[])?, Instant::now());
    let work = || {
        for _ in 0..count / jobs {
            ensure!(renderer.execute(&Noise)?.end == End::Exit(0), "{} fails", path.display());
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = (0..jobs).map(|_| scope.spawn(work)).collect_vec();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no panic"))
    })?;
    let [inside, wall] = [renderer.own_time(), start.elapsed()].map(|time| time.as_secs_f64() * 1000.0);
    drop(renderer);
    drop(plugin);
    Ok([inside, wall, cpu_milliseconds()? - before].map(|total| total / f64::from(count / jobs * jobs * seconds)))
}

pub fn run(arguments: &Arguments, launcher: &Launcher) -> Result<bool> {
    println!(
        "| plugin | processing alone | inside the plugin | wall | CPU | wall, all cores | pedalboard, reset: wall | reload: CPU |"
    );
    let mut is_met = true;
    for path in &arguments.plugins {
        // In a long test, setting up counts for nearly nothing.
        let [alone, ..] = time(path, launcher, 1, 30, 1)?;
        let [inside, wall, cpu] = time(path, launcher, arguments.count, 1, 1)?;
        let cores = thread::available_parallelism()?.get() as u32;
        let [_, parallel, _] = time(path, launcher, arguments.count.max(cores), 1, cores)?;
        let script = include_str!("../../../audio/pedalboard_times.py");
        let output =
            Command::new(&arguments.python).args(["-c", script]).arg(path).arg(arguments.count.to_string()).output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let times = text
            .lines()
            .find_map(|line| line.strip_prefix("times ")?.split(' ').flat_map(str::parse::<f64>).collect_array());
        let [reset, _, _, reload] = times.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let figures =
            [alone, inside, wall, cpu, parallel, reset, reload].map(|figure| format!("{figure:.2}")).join(" | ");
        println!("| {} | {figures} |", path.file_stem().unwrap_or_default().display());
        is_met &= wall <= alone + 1.0 && parallel <= reset && 5.0 * cpu <= reload;
    }
    Ok(is_met)
}
