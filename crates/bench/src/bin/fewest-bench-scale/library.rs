//! Calls to the Rust library, each in a copy of this program so that its memory is its own.

use std::ffi::OsString;
use std::hint::black_box;

use anyhow::{Result, bail};
use fewest::{Choices, Explorer};
use fewest_bench::inputs::Parameters;
use fewest_covering::{Budget, Options, Unwatched};
use fewest_model::{Source, parse_model};
use itertools::Itertools;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// The first argument of such a copy.
pub const CALL: &str = "--call";

pub fn command(function: &str, seed: u64, sizes: &[usize]) -> Result<Vec<OsString>> {
    let words = [std::env::current_exe()?.into(), CALL.into(), function.into(), seed.to_string().into()];
    Ok(words.into_iter().chain(sizes.iter().map(|size| size.to_string().into())).collect())
}

/// Prints the call's CPU seconds and its units.
pub fn call(words: &[OsString]) -> Result<()> {
    let words = words.iter().map(|word| word.to_string_lossy()).collect_vec();
    let [function, seed, sizes @ ..] = &words[..] else { bail!("{CALL} needs a function and a seed") };
    let (seed, sizes): (u64, Vec<usize>) = (seed.parse()?, sizes.iter().map(|size| size.parse()).try_collect()?);
    let explorer = Explorer::new("benchmark").seed(seed);
    match (&**function, &sizes[..]) {
        ("generate", &[parameters, values, constraints]) => {
            let model = Parameters::new(seed, parameters, values, constraints);
            let (source, options) =
                (Source::new("m.pict", &model.pict()), Options { budget: Budget::Fast, ..Options::default() });
            timed(|| {
                black_box(fewest_covering::generate(&parse_model(&source, None)?.space, &options, &Unwatched)?);
                Ok(model.combinations(2))
            })
        }
        ("explore", &[runs, choices]) => {
            timed(|| Ok(explorer.budget(runs as u64).try_run(|c| readings(c, choices))?.runs as usize * choices))
        }
        ("explore-random", &[runs, choices]) => {
            timed(|| Ok(explorer.random(runs as u64).try_run(|c| readings(c, choices))?.runs as usize * choices))
        }
        ("explore-symbolic", &[runs, choices]) => timed(|| {
            Ok(explorer.budget(runs as u64).try_run(|c| symbolic_readings(c, choices))?.runs as usize * choices)
        }),
        _ => bail!("there is no call {function} with {} sizes", sizes.len()),
    }
}

fn timed(job: impl FnOnce() -> Result<usize>) -> Result<()> {
    let cpu = || getrusage(UsageWho::RUSAGE_SELF).map(|own| (own.user_time() + own.system_time()).num_microseconds());
    let (before, units) = (cpu()?, job()?);
    println!("{} {units} 0", (cpu()? - before) as f64 / 1e6);
    Ok(())
}

#[fewest::mcdc]
fn is_alarming(level: i32, last: i32) -> bool {
    level > 90 || level > last + 20 && last > 40
}

fn readings(c: &mut Choices, count: usize) {
    let mut last = 0;
    for _ in 0..count {
        let level = c.int("level", 0..=100);
        black_box(is_alarming(level, std::mem::replace(&mut last, level)));
    }
}

#[fewest::symbolic]
fn symbolic_readings(c: &mut Choices, count: usize) {
    let mut last = 0;
    for _ in 0..count {
        let level = c.symbolic_int("level", 0..=100);
        is_alarming(level, last);
        last = level;
    }
}
