//! Times large reports: their writing, and their opening in Chromium. docs/benchmarks.md gives the results.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::ensure;
use clap::Parser;
use itertools::Itertools;

/// A page must open in this many milliseconds.
const GOAL: f64 = 1000.0;

/// The milliseconds from the request for the page to its first frame after loading.
const OPENED: &str = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))";

/// The milliseconds that a filter takes, with its layout.
const FILTERED: &str = "{
    const start = performance.now();
    Object.assign($('[type=search]'), { value: '7' }).oninput();
    document.body.offsetHeight;
    performance.now() - start;
}";

#[derive(Parser)]
struct Arguments {
    /// The binary to measure
    #[arg(long)]
    fewest: PathBuf,
    /// How many tests each report has
    #[arg(short = 'n', long, default_value_t = 100_000)]
    tests: usize,
}

/// The seconds that a command takes.
fn timed(fewest: &Path, folder: &Path, words: &str) -> anyhow::Result<f64> {
    let start = Instant::now();
    let ran = Command::new(fewest).args(words.split(' ')).current_dir(folder).stdout(Stdio::null()).output()?;
    ensure!(matches!(ran.status.code(), Some(0 | 1)), "{words}: {}", String::from_utf8_lossy(&ran.stderr));
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> anyhow::Result<()> {
    let Arguments { fewest, tests } = Arguments::parse();
    let (fewest, folder) = (fewest.canonicalize()?, tempfile::tempdir()?);
    let folder = folder.path();
    let model = |parameters| (0..parameters).map(|at| format!("p{at}: {}\n", (0..10).join(", "))).join("");
    let covered = |test: usize| (0..20).map(|at| (test * 7919 + at * 104_729) % 1_000_000).sorted().join(" ");
    let matrix =
        (0..tests).map(|test| format!("tests/test_module_{}.py::test_case_{test}\t{}\n", test / 50, covered(test)));
    for (name, text) in [("m10.pict", model(10)), ("m50.pict", model(50)), ("coverage.tsv", matrix.collect())] {
        std::fs::write(folder.join(name), text)?;
    }
    let drawn = format!("--method random -n {tests}");
    timed(&fewest, folder, &format!("run m10.pict {drawn} --max-trials 5000 -o out -- expr {{p0}} + {{p1}}"))?;

    println!("page\tMB\twrite s\twithout s\topen ms\tslowest\tfilter ms");
    let mut slowest = 0.0_f64;
    for (name, words) in [
        ("a run", "report out".to_owned()),
        ("gen, 10 parameters", format!("gen m10.pict {drawn}")),
        ("gen, 50 parameters", format!("gen m50.pict {drawn}")),
        ("order", "order coverage.tsv --technique additional".to_owned()),
    ] {
        let is_flag = !words.starts_with("report");
        let without = if is_flag { timed(&fewest, folder, &words)? } else { 0.0 };
        let with = timed(&fewest, folder, &format!("{words} {} page.html", if is_flag { "--report" } else { "-o" }))?;
        let page = folder.join("page.html");
        let measure = |_| {
            let mut browser = fewest_testkit::Browser::start();
            browser.open(&page);
            [OPENED, FILTERED].map(|script| browser.evaluate(script).as_f64().unwrap_or(f64::INFINITY))
        };
        let times = (0..5).map(measure).sorted_by(|one, other| one[0].total_cmp(&other[0])).collect_vec();
        let (megabytes, [open, filter], most) = (page.metadata()?.len() as f64 / 1e6, times[2], times[4][0]);
        println!("{name}\t{megabytes:.1}\t{with:.2}\t{without:.2}\t{open:.0}\t{most:.0}\t{filter:.0}");
        slowest = slowest.max(open);
    }
    ensure!(slowest <= GOAL, "a page takes more than {GOAL} ms to open");
    Ok(())
}
