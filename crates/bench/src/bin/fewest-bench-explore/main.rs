//! Benchmarks of exploration. docs/benchmarks.md gives their results.

extern crate fewest_explore as fewest;

mod subjects;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};
use clap::Parser;
use fewest::{Choices, Explorer, Report};
use itertools::Itertools;

type Body = fn(&mut Choices);

#[derive(Parser)]
struct Arguments {
    /// A Python that has crosshair-tool, to run beside
    #[arg(long)]
    python: Option<PathBuf>,
    /// The seconds after which CrossHair is stopped
    #[arg(long, default_value_t = 120)]
    limit: u32,
    /// Report the quickest of this many runs
    #[arg(long, default_value_t = 5)]
    repeat: usize,
    /// Measure only the bodies whose name has this part
    #[arg(long, default_value = "")]
    only: String,
}

fn trivial(c: &mut Choices) {
    black_box((c.bool("a"), c.int("b", 0..1000), c.int("c", 0..5000)));
}

#[fewest::mcdc]
fn alarm(armed: bool, door: bool, level: i32) -> bool {
    armed && (door || level > 40)
}

fn instrumented(c: &mut Choices) {
    black_box(alarm(c.bool("armed"), c.bool("door"), c.int("level", 0..1_000_000)));
}

/// The least seconds for a whole exploration, its reduction included.
fn time(body: Body, threads: usize, repeat: usize) -> anyhow::Result<(f64, Report)> {
    let once = |_| {
        let start = Instant::now();
        let report = Explorer::new("benchmark").budget(u64::MAX).try_run_on(threads, body)?;
        ensure!(report.is_complete(), "{report}");
        Ok((start.elapsed().as_secs_f64(), report))
    };
    let all: Vec<_> = (0..repeat).map(once).try_collect()?;
    all.into_iter().min_by(|one, other| one.0.total_cmp(&other.0)).context("--repeat must be above 0")
}

/// Its seconds, its paths, and whether those were all.
fn crosshair(python: &Path, name: &str, limit: u32) -> anyhow::Result<(f64, f64, bool)> {
    let folder = tempfile::tempdir()?;
    let script = folder.path().join("crosshair_times.py");
    std::fs::write(&script, include_str!("crosshair_times.py"))?;
    let output = Command::new(python).arg(script).args([name, &limit.to_string()]).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let numbers: Vec<f64> = str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse).try_collect()?;
    let (seconds, paths, is_complete) = numbers.into_iter().collect_tuple().context("CrossHair gave no figures")?;
    Ok((seconds, paths, is_complete == 1.0))
}

fn main() -> anyhow::Result<()> {
    let Arguments { python, limit, repeat, only } = Arguments::parse();
    println!("body\truns\tms\truns a second\tms on 2 threads\tratio");
    let bodies = [
        ("trivial", trivial as Body),
        ("alarm", instrumented),
        ("sort 8", subjects::sort::<8>),
        ("collision", subjects::collision),
    ];
    for (name, body) in bodies.into_iter().filter(|own| own.0.contains(&only)) {
        let ((one, report), (two, same)) = (time(body, 1, repeat)?, time(body, 2, repeat)?);
        ensure!(report == same, "two threads gave another report");
        let (runs, ratio) = (report.runs, one / two);
        println!("{name}\t{runs}\t{:.1}\t{:.0}\t{:.1}\t{ratio:.2}", one * 1e3, runs as f64 / one, two * 1e3);
    }

    println!("\nfunction\tpaths\tpairs\ttests\tms\tCrossHair's paths\tms\tratio");
    let functions = [
        ("triangle", subjects::triangle as Body),
        ("date", subjects::date),
        ("sort", subjects::sort::<5>),
        ("collision", subjects::collision),
    ];
    for (name, body) in functions.into_iter().filter(|own| own.0.contains(&only)) {
        let (seconds, report) = time(body, 1, repeat)?;
        let mcdc = report.mcdc();
        print!("{name}\t{}\t{} of {}\t{}\t{:.2}", report.runs, mcdc.covered, mcdc.required, mcdc.tests, seconds * 1e3);
        if let Some((theirs, paths, is_complete)) =
            python.as_deref().map(|python| crosshair(python, name, limit)).transpose()?
        {
            let more = if is_complete { "" } else { "> " };
            print!("\t{more}{paths}\t{more}{:.0}\t{more}{:.0}", theirs * 1e3, theirs / seconds);
        }
        println!();
    }
    Ok(())
}
