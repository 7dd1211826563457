//! Checks the fuzzy controller against scikit-fuzzy on random inputs, and times both.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fewest_model::Source;
use fewest_rank::Technique;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Deserialize;

/// scikit-fuzzy samples the priorities, and its mean of maxima is off by some steps of that.
const TOLERANCE: f64 = 0.001;

/// Runs the paper's rules through fewest and scikit-fuzzy
#[derive(Parser)]
struct Arguments {
    /// A Python that has scikit-fuzzy
    #[arg(long, value_name = "FILE")]
    python: PathBuf,
    /// How many random inputs
    #[arg(short, default_value_t = 2000)]
    n: usize,
}

#[derive(Deserialize)]
struct Reply {
    priorities: Vec<f64>,
    seconds: f64,
}

fn main() -> Result<()> {
    let (arguments, folder) = (Arguments::parse(), tempfile::tempdir()?);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let rows: Vec<_> =
        (0..arguments.n).map(|_| [700.0, 1100.0, 100.0, 100.0].map(|most| random.random_range(0.0..most))).collect();
    let (rules, inputs) = (folder.path().join("rules.toml"), folder.path().join("inputs.json"));
    std::fs::write(&inputs, serde_json::to_vec(&rows)?)?;
    println!("and\tdefuzzify\tlargest_difference\tfewest_us\tscikit_fuzzy_us\tratio");
    for (norm, method) in [("min", "mean-of-maxima"), ("min", "centroid"), ("product", "centroid")] {
        // scikit-fuzzy has no other way with conflicts than to let both rules fire.
        let text = Technique::built_in_file("fuzzy").context("no fuzzy technique")?.replace("\"earlier\"", "\"both\"");
        let text = text.replace("\"min\"", &format!("{norm:?}")).replace("mean-of-maxima", method);
        std::fs::write(&rules, &text)?;
        let technique = Technique::parse(&Source::new("rules.toml", &text))?;
        let start = Instant::now();
        let own = technique.controller().context("no controller")?.priorities(&rows);
        let seconds = start.elapsed().as_secs_f64();

        let ran =
            Command::new(&arguments.python).args(["-c", include_str!("peer.py")]).args([&rules, &inputs]).output()?;
        ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        let peer: Reply = serde_json::from_slice(&ran.stdout)?;
        let difference = own.iter().zip(&peer.priorities).map(|(own, peer)| (own - peer).abs()).fold(0.0, f64::max);
        let [ours, theirs] = [seconds, peer.seconds].map(|seconds| seconds * 1e6 / rows.len() as f64);
        println!("{norm}\t{method}\t{difference:.6}\t{ours:.2}\t{theirs:.0}\t{:.0}", theirs / ours);
        ensure!(peer.priorities.len() == own.len() && difference <= TOLERANCE, "the priorities differ");
    }
    Ok(())
}
