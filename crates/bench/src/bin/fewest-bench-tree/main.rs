//! Repeats Table III of Rapos and Dingel, and times large symbolic execution trees. docs/benchmarks.md has the results.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fewest_machines::machine::Machine;
use fewest_machines::read::Model;
use fewest_machines::tree::{Bounds, Tree};
use fewest_rank::{Selection, Technique};
use itertools::Itertools;
use nix::sys::resource::{UsageWho, getrusage};

/// How many random orders are averaged.
const SEEDS: u64 = 30;

/// Prints the symbolic states that each tenth of the tests covers in fuzzy, random and `additional` order
#[derive(Parser)]
struct Arguments {
    /// Files or folders of machines
    models: Vec<PathBuf>,
    /// The most symbolic states of a tree
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    max_states: usize,
    /// Leave out trees with fewer tests
    #[arg(long, value_name = "N", default_value_t = 10)]
    min_tests: usize,
    /// Instead, print the time and the peak memory for building and ranking each tree
    #[arg(long)]
    time: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let bounds = Bounds { states: arguments.max_states, steps: usize::MAX };
    let [fuzzy, random] = ["fuzzy", "random"].map(|name| Technique::built_in(name).context(name));
    let (fuzzy, random, mut margins) = (fuzzy?, random?, Vec::new());
    match arguments.time {
        true => println!("machine\tstates\ttests\tbuild_s\trank_s\tfuzzy_s\tpeak_MB"),
        false => println!("machine\tstates\ttests\torder\t{}", (1..=10).map(|tenth| format!("{tenth}0%")).join("\t")),
    }
    for path in &arguments.models {
        for machine in &Model::read(path, None).map_err(|error| anyhow::anyhow!("{error}"))?.machines {
            if arguments.time {
                time(machine, bounds, &fuzzy)?;
                continue;
            }
            let tree = Tree::new(machine, bounds);
            if tree.leaves().count() >= arguments.min_tests {
                margins.push(compare(&tree, &fuzzy, &random)?);
            }
        }
    }
    if !margins.is_empty() {
        let means = [0, 1].map(|at| margins.iter().map(|own| own[at]).sum::<f64>() / margins.len() as f64);
        let [wins, losses] = [1.0, -1.0].map(|sign| margins.iter().filter(|own| own[0] * sign > 0.05).count());
        println!("In {} trees, fuzzy beats random in {wins} and loses in {losses}.", margins.len());
        println!(
            "From 10% to 90% of the tests, fuzzy covers {:+.1} points of the states beside random, and additional {:+.1}.",
            means[0], means[1]
        );
    }
    Ok(())
}

/// Prints a tree's rows, and gives the mean lead of fuzzy and of `additional` over random, in points of all states.
fn compare(tree: &Tree, fuzzy: &Technique, random: &Technique) -> Result<[f64; 2]> {
    let (best, by_priority) = (tree.coverage(&tree.rank_by_gain().leaves), tree.coverage(&tree.rank(fuzzy, 0)?.leaves));
    ensure!(best.iter().zip(&by_priority).all(|(best, other)| best >= other), "fuzzy beats the default order");
    let by_chance: Vec<_> =
        (0..SEEDS).map(|seed| tree.rank(random, seed).map(|own| tree.coverage(&own.leaves))).try_collect()?;
    let tenths = |curves: &[Vec<usize>]| {
        let places = (1..=10).map(|tenth| Selection::Top(f64::from(tenth) / 10.0).count(best.len(), |_| 0.0) - 1);
        places
            .map(|place| curves.iter().map(|curve| curve[place] as f64).sum::<f64>() / curves.len() as f64)
            .collect_vec()
    };
    let rows = [tenths(&[by_priority]), tenths(&by_chance), tenths(std::slice::from_ref(&best))];
    for (order, row) in ["fuzzy", "random", "additional"].iter().zip(&rows) {
        println!("{}\t{}\t{}\t{order}\t{:.0}", tree.machine().name, tree.size(), best.len(), row.iter().format("\t"));
    }
    let sum = |row: &[f64]| row[..9].iter().sum::<f64>() / 9.0 * 100.0 / tree.size() as f64;
    Ok([0, 2].map(|at| sum(&rows[at]) - sum(&rows[1])))
}

fn time(machine: &Machine, bounds: Bounds, fuzzy: &Technique) -> Result<()> {
    let start = Instant::now();
    let tree = Tree::new(machine, bounds);
    let (built, tests) = (start.elapsed(), tree.rank_by_gain().leaves.len());
    let ranked = start.elapsed();
    ensure!(tree.rank(fuzzy, 0)?.leaves.len() == tests, "the orders differ in length");
    let [build, rank, fuzzy] = [built, ranked - built, start.elapsed() - ranked].map(|own| own.as_secs_f64());
    let megabytes = getrusage(UsageWho::RUSAGE_SELF)?.max_rss() / 1024;
    println!("{}\t{}\t{tests}\t{build:.2}\t{rank:.2}\t{fuzzy:.2}\t{megabytes}", machine.name, tree.size());
    Ok(())
}
