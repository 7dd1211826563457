//! Times `push` and `pull` through `fewest serve` beside `cp` and a hash, and takes the peak memory of both sides.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use fewest_bench::measure::{self, Cost, measure};
use fewest_bench::server::{Server, TOKEN};
use fewest_run::{End, Execution, Journal, Judgement, Manifest, Outcome, Output, Results, Run, STDOUT};
use itertools::Itertools;

/// Measures a baseline's way to the server and back, and exits with 1 if it misses a goal. Needs Linux
#[derive(Parser)]
struct Arguments {
    /// The binary to measure
    #[arg(long, default_value = "target/release/fewest")]
    fewest: PathBuf,
    /// The size of the baseline in MB
    #[arg(long, default_value_t = 1000)]
    megabytes: usize,
    /// How many outputs share them; each number is a case
    #[arg(long, value_delimiter = ',', default_value = "1,16,2600,100000")]
    outputs: Vec<usize>,
    /// Report the quickest of this many rounds
    #[arg(long, default_value_t = 3)]
    repeat: usize,
}

/// Records tests whose outputs are random bytes.
fn write_results(tests: usize, size: usize) -> Result<()> {
    let listed = (0..tests).map(|test| format!(r#"{{"id":"{test:016x}","values":{{"test":{test}}}}}"#)).join(",\n");
    let suite = format!("{{\"version\":1,\"tests\":[\n{listed}\n]}}\n");
    let journal = Journal::begin("results".as_ref(), &Manifest::default(), suite.as_bytes())?;
    let (mut noise, mut bytes) = (blake3::Hasher::new().finalize_xof(), vec![0; size]);
    for test in 0..tests {
        noise.fill(&mut bytes);
        let outputs = [(STDOUT.to_owned(), Output::new(&bytes[..]))].into();
        let execution = Execution { outputs, ..Execution::ended(End::Exit(0)) };
        journal.record(&format!("{test:016x}"), None, &Run { execution, judgement: Judgement::of(Outcome::Pass) })?;
    }
    Ok(journal.finish(|out| out.write_all(b"{}"))?)
}

/// Starts with nothing waiting to be written, so that no step pays for the one before.
fn timed(words: &[OsString]) -> Result<Cost> {
    ensure!(Command::new("sync").args(["-f", "."]).status()?.success());
    let (cost, messages) = measure(words, 600, Path::new("output"))?;
    ensure!(cost.exit_code == Some(0), "{words:?}: {messages}");
    Ok(cost)
}

/// The seconds for `cp -R` and then BLAKE3 on one thread.
fn copy_and_hash() -> Result<f64> {
    let copying = timed(&["cp", "-R", "--reflink=never", "results", "copy"].map(OsString::from))?.wall;
    let copy = Results::open("copy".as_ref())?;
    let (outputs, start) = (copy.outputs()?, Instant::now());
    for (hash, _) in outputs {
        ensure!(blake3::Hasher::new().update_reader(copy.file(&format!("outputs/{hash}"))?)?.finalize() == hash);
    }
    Ok(copying + start.elapsed().as_secs_f64())
}

/// Gives the seconds of the peer, a push, a pull and a second push, and the peak MB of the client and the server.
fn round(fewest: &Path) -> Result<([f64; 4], [f64; 2])> {
    let peer = copy_and_hash()?;
    fs::remove_dir_all("copy")?;
    let (server, url) = Server::start(fewest)?;
    let client = |words: [&str; 4]| {
        timed(&["env".into(), TOKEN.into(), fewest.into()].into_iter().chain(words.map(OsString::from)).collect_vec())
    };
    let (push, pull) = (["push", "results", &url, "--json"], ["pull", &url, "pulled", "--json"]);
    let costs = [client(push)?, client(pull)?, client(push)?];
    let again: serde_json::Value = serde_json::from_reader(File::open("output")?)?;
    ensure!(again["sent"] == 0, "the second push sent content");
    let peaks = [costs.iter().map(|cost| cost.peak_megabytes).fold(0.0, f64::max), server.peak_megabytes()?];
    drop(server);
    ["served", "pulled"].into_iter().try_for_each(fs::remove_dir_all)?;
    Ok(([peer, costs[0].wall, costs[1].wall, costs[2].wall], peaks))
}

fn main() -> Result<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|first| first == measure::LAUNCH) {
        return measure::launch(&words[1..]).map(|()| ExitCode::SUCCESS);
    }
    let Arguments { fewest, megabytes, outputs, repeat } = Arguments::parse();
    let (fewest, folder, mut has_met_goals) = (fewest.canonicalize()?, tempfile::tempdir()?, true);
    std::env::set_current_dir(&folder)?;
    println!("outputs\tcp+hash\tpush\tpull\tagain\tclient MB\tserver MB");
    for count in outputs {
        write_results(count, megabytes * 1_000_000 / count)?;
        let rounds: Vec<_> = (0..repeat).map(|_| round(&fewest)).try_collect()?;
        let [peer, push, pull, again] =
            [0, 1, 2, 3].map(|at| rounds.iter().map(|own| own.0[at]).fold(f64::MAX, f64::min));
        let [client, server] = [0, 1].map(|at| rounds.iter().map(|own| own.1[at]).fold(0.0, f64::max));
        println!("{count}\t{peer:.2}\t{push:.2}\t{pull:.2}\t{again:.2}\t{client:.0}\t{server:.0}");
        has_met_goals &= push.max(pull) <= 2.0 * peer && client.max(server) < 100.0;
        fs::remove_dir_all("results")?;
    }
    Ok(ExitCode::from(u8::from(!has_met_goals)))
}
