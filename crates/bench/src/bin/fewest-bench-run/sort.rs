//! Runs the real programs, and checks the causes against a table of every valid row.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder with fewest.toml, input.txt and truth.tsv
    job: PathBuf,
    /// How many seeds, from 0
    #[arg(long, default_value_t = 20)]
    seeds: usize,
}

/// Options that are not at their default, as `name=value`.
type Cause = BTreeSet<String>;

/// The differing rows that hold no other. The first row of the table has every default.
fn true_causes(table: &str, column: &str) -> Vec<Cause> {
    let rows = table.lines().map(|line| line.split('\t').collect_vec()).collect_vec();
    let Some(verdict) = rows[0].iter().position(|name| *name == column) else { return Vec::new() };
    let options = |row: &Vec<&str>| -> Cause {
        let changed = (0..row.len() - 2).filter(|&at| row[at] != rows[1][at]);
        changed.map(|at| format!("{}={}", rows[0][at], row[at])).collect()
    };
    let differing = rows[1..].iter().filter(|row| row[verdict] != "same").map(options).collect_vec();
    let is_least = |own: &&Cause| !differing.iter().any(|other| other != *own && other.is_subset(own));
    differing.iter().filter(is_least).cloned().collect()
}

fn found_causes(report: &Value) -> Option<Vec<Cause>> {
    let option = |(name, value): (&String, &Value)| format!("{name}={}", value.to_string().trim_matches('"'));
    report["causes"]
        .as_array()?
        .iter()
        .map(|cause| Some(cause["values"].as_object()?.iter().map(option).collect()))
        .collect()
}

pub fn run(fewest: &Path, &Arguments { ref job, seeds }: &Arguments) -> Result<bool> {
    let table = std::fs::read_to_string(job.join("truth.tsv"))?;
    let mut has_met_goals = true;
    println!("program\tt\tcauses\tseeds with all up to t\tseeds with all\tfalse causes\tmean executions\tmost");
    for (program, column) in [("coreutils sort", "uutils"), ("busybox sort", "busybox"), ("sort", "none")] {
        let truth = true_causes(&table, column);
        for (strength, most) in [(2, 300), (3, 500)] {
            let (mut with_owed, mut with_all, mut false_causes, mut executions) = (0, 0, 0, Vec::new());
            for seed in 0..seeds {
                let flags = format!("--against sort --json -t {strength} --seed {seed}");
                let mut command = Command::new(fewest);
                let ran = command.arg("run").arg(job).args(["--program", program]).args(flags.split(' ')).output()?;
                let report: Value =
                    serde_json::from_slice(&ran.stdout).context(String::from_utf8_lossy(&ran.stderr).into_owned())?;
                let found = found_causes(&report).context("the report has no causes")?;
                with_owed += usize::from(truth.iter().all(|cause| cause.len() > strength || found.contains(cause)));
                with_all += usize::from(truth.iter().all(|cause| found.contains(cause)));
                false_causes += found.iter().filter(|cause| !truth.contains(cause)).count();
                executions.push(report["executions"].as_u64().context("the report has no executions")?);
            }
            let (mean, worst) = (executions.iter().sum::<u64>() / seeds as u64, executions.iter().max().unwrap_or(&0));
            println!(
                "{program}\t{strength}\t{}\t{with_owed}\t{with_all}\t{false_causes}\t{mean}\t{worst}",
                truth.len()
            );
            has_met_goals &= with_owed == seeds && 10 * with_all >= 9 * seeds && false_causes == 0 && *worst <= most;
        }
    }
    Ok(has_met_goals)
}
