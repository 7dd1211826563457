//! Times `fewest gen` on state machines, beside xstate. docs/benchmarks.md gives the results.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fewest_bench::inputs::Graph;
use fewest_bench::measure::{self, Cost};
use itertools::Itertools;
use serde_json::{Value as Json, json};

/// The CPU seconds after which a run is stopped.
const LIMIT: u64 = 60;

#[derive(Parser)]
struct Arguments {
    /// Files or folders of machines
    models: Vec<PathBuf>,
    /// Also measure a seeded graph with so many edges, and the same with a guard on every twentieth
    #[arg(long, value_name = "EDGES")]
    random: Vec<usize>,
    /// What to cover
    #[arg(long, default_value = "transitions")]
    goal: String,
    /// Also run xstate on GraphWalker files; NODE_PATH must lead to it
    #[arg(long)]
    xstate: bool,
    /// Report the quickest of N runs of fewest
    #[arg(long, value_name = "N", default_value_t = 5)]
    repeat: usize,
    /// The binary to measure
    #[arg(long, default_value = "target/release/fewest")]
    fewest: PathBuf,
}

fn main() -> Result<()> {
    let words = std::env::args_os().skip(1).collect_vec();
    if words.first().is_some_and(|first| first == measure::LAUNCH) {
        return measure::launch(&words[1..]);
    }
    let (arguments, scratch) = (Arguments::parse(), tempfile::tempdir()?);
    let (output, script) = (scratch.path().join("output"), scratch.path().join("xstate.cjs"));
    fs::write(&script, include_str!("xstate.cjs"))?;
    let mut models = arguments.models.clone();
    for (&edges, (name, share)) in arguments.random.iter().cartesian_product([("plain", 0.0), ("guarded", 0.05)]) {
        let path = scratch.path().join(format!("{name}-{edges}.json"));
        fs::write(&path, Graph::new(1, edges.div_ceil(3), edges, share).graphwalker())?;
        models.push(path);
    }
    println!("model\ttool\ttests\tsteps\tms\tMB\tproved");
    for model in &models {
        let name = model.file_name().unwrap_or_default().display();
        let show = |tool: &str, (tests, steps): (&Json, &Json), cost: Cost, proved: &str| {
            println!("{name}\t{tool}\t{tests}\t{steps}\t{:.1}\t{:.1}\t{proved}", cost.wall * 1e3, cost.peak_megabytes);
        };
        let flags = ["--format", "json", "--goal", &arguments.goal].map(OsString::from);
        let command =
            [arguments.fewest.clone().into(), "gen".into(), model.into()].into_iter().chain(flags).collect_vec();
        let runs: Vec<_> = (0..arguments.repeat).map(|_| run(&command, &output)).try_collect()?;
        let (cost, messages, suite) =
            runs.into_iter().min_by(|one, other| one.0.wall.total_cmp(&other.0.wall)).context("no runs")?;
        let tests = suite["tests"].as_array().context("no tests")?;
        let steps: usize = tests.iter().filter_map(|test| test["steps"].as_array()).map(Vec::len).sum();
        show(
            "fewest",
            (&json!(tests.len()), &json!(steps)),
            cost,
            if messages.ends_with("be shorter") { "yes" } else { "no" },
        );
        if arguments.xstate && model.extension().is_some_and(|ending| ending == "json") {
            match run(&["node".into(), script.clone().into(), model.into()], &output) {
                Ok((cost, _, found)) => show("xstate", (&found["tests"], &found["steps"]), cost, "no"),
                Err(_) => println!("{name}\txstate\tfailed, or took over {LIMIT} s"),
            }
        }
    }
    Ok(())
}

fn run(command: &[OsString], output: &Path) -> Result<(Cost, String, Json)> {
    let (cost, messages) = measure::measure(command, LIMIT, output)?;
    ensure!(cost.exit_code == Some(0), "{messages}");
    Ok((cost, messages, serde_json::from_slice(&fs::read(output)?)?))
}
