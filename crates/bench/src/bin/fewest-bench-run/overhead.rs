//! Times the same trivial commands through `xargs -P2` and through `fewest run -j 2`.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use fewest_bench::measure::{Cost, measure};
use itertools::Itertools;

const PARAMETERS: usize = 10;

/// CPU seconds after which a command is stopped.
const LIMIT: u64 = 600;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many tests
    #[arg(short = 'n', long, default_value_t = 5000)]
    tests: usize,
    /// Report the quickest of this many rounds
    #[arg(long, default_value_t = 3)]
    repeat: usize,
}

/// Writes a model, a suite in which every test is different, and the same as lines for xargs.
fn write_job(folder: &Path, tests: usize) -> Result<()> {
    let names = || (0..PARAMETERS).map(|at| format!("p{at}"));
    fs::write(folder.join("m.pict"), names().map(|name| format!("{name}: a, b, c, d, e\n")).join(""))?;
    let value = |test: usize, at: usize| ["a", "b", "c", "d", "e"][test / 5_usize.pow(at as u32) % 5];
    let lines = (0..tests).map(|test| (0..PARAMETERS).map(|at| value(test, at)).join("\t") + "\n").join("");
    fs::write(folder.join("suite.tsv"), names().join("\t") + "\n" + &lines)?;
    Ok(fs::write(folder.join("lines"), lines)?)
}

pub fn run(fewest: &Path, &Arguments { tests, repeat }: &Arguments) -> Result<bool> {
    let (fewest, folder) = (fewest.canonicalize()?, tempfile::tempdir()?);
    write_job(folder.path(), tests)?;
    std::env::set_current_dir(&folder)?;
    let command = format!("-- echo {}", (0..PARAMETERS).map(|at| format!("{{p{at}}}")).join(" "));
    let own = |flags: &str| -> Vec<OsString> {
        let words = format!("run m.pict -j 2 {flags} {command}");
        [fewest.clone().into()].into_iter().chain(words.split(' ').map(OsString::from)).collect()
    };
    let ways = |round: usize| {
        [
            ("xargs -P2", "xargs -P2 -L1 -a lines echo".split(' ').map(OsString::from).collect()),
            ("fewest run", own("--suite suite.tsv")),
            ("fewest run -o", own(&format!("--suite suite.tsv -o results{round}"))),
            ("fewest run --baseline", own("--baseline results0")),
        ]
    };
    let mut best = [None::<Cost>; 4];
    for round in 0..repeat {
        for ((_, words), best) in ways(round).iter().zip(&mut best) {
            let (cost, messages) = measure(words, LIMIT, Path::new("output"))?;
            ensure!(cost.exit_code == Some(0), "{words:?}: {messages}");
            *best = best.filter(|best| best.wall < cost.wall).or(Some(cost));
        }
    }
    let (costs, mut has_met_goals) = (best.map(Option::unwrap_or_default), true);
    println!("{tests} tests\tms a test\tover xargs\tCPU ms a test\tpeak MB");
    for ((name, _), cost) in ways(0).iter().zip(costs) {
        let [wall, extra, cpu] = [cost.wall, cost.wall - costs[0].wall, cost.cpu].map(|all| all * 1e3 / tests as f64);
        println!("{name}\t{wall:.3}\t{extra:+.3}\t{cpu:.3}\t{:.0}", cost.peak_megabytes);
        has_met_goals &= extra <= 0.5 && cost.peak_megabytes <= 200.0;
    }
    Ok(has_met_goals)
}
