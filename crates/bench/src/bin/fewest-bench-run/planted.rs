//! Plants causes in random constrained models, and counts the trials beside picire's ddmin.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use fewest_covering::{Budget, Options, Unwatched, generate};
use fewest_model::Row;
use fewest_run::{Findings, Inquiry, Outcome, find_causes};
use fewest_testkit::Planted;
use itertools::Itertools;
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// A Python that has picire
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// How many models
    #[arg(long, default_value_t = 200)]
    models: u64,
    /// The seed of the first
    #[arg(long, default_value_t = 1000)]
    first: u64,
    /// The suites' strength
    #[arg(short = 't', default_value_t = 2)]
    strength: usize,
}

/// A model, its suite's failing rows, and what the search made of them.
struct Case {
    planted: Planted,
    failing: Vec<Row>,
    findings: Findings,
}

fn case(seed: u64, strength: usize) -> Result<Case> {
    let planted = Planted::new(seed);
    let options = Options { strength, seed, budget: Budget::Fast, ..Options::default() };
    let tests = generate(&planted.space, &options, &Unwatched)?.rows;
    let rows: Vec<Row> = tests.into_iter().map(|test| test.into_iter().flatten().collect()).collect();
    let mut target = |row: &Row| if planted.fails(row) { Outcome::Fail(String::new()) } else { Outcome::Pass };
    let (outcomes, inquiry) = (rows.iter().map(target).collect_vec(), Inquiry { strength, seed, ..Inquiry::default() });
    let Ok(findings) = find_causes(&planted.space, &rows.iter().collect_vec(), &outcomes, inquiry, &mut target);
    let failing = rows.into_iter().filter(|row| planted.fails(row)).collect();
    Ok(Case { planted, failing, findings })
}

/// picire's runs for each failing row of each case.
fn picire(python: &PathBuf, cases: &[Case]) -> Result<Vec<Vec<usize>>> {
    let mut jobs = tempfile::tempfile()?;
    for Case { planted, failing, .. } in cases {
        let rows =
            failing.iter().map(|row| row.iter().enumerate().filter(|own| *own.1 > 0).collect_vec()).collect_vec();
        writeln!(jobs, "{}", json!({"causes": planted.causes, "bans": planted.bans, "rows": rows}))?;
    }
    jobs.rewind()?;
    let ran = Command::new(python).args(["-c", include_str!("picire_rows.py")]).stdin(jobs).output()?;
    ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    Ok(serde_json::Deserializer::from_slice(&ran.stdout).into_iter().try_collect()?)
}

pub fn run(&Arguments { ref python, models, first, strength }: &Arguments) -> Result<bool> {
    let cases: Vec<_> = (first..first + models).map(|seed| case(seed, strength)).try_collect()?;
    let is_found =
        |case: &Case, cause| case.findings.causes.iter().any(|own| own.values == cause && own.needs.is_empty());
    let (mut missed, mut found) = (0, 0);
    for size in 1..=4 {
        let causes = cases.iter().flat_map(|case| case.planted.causes.iter().map(move |cause| (case, cause)));
        let hits =
            causes.filter(|own| own.1.len() == size).map(|(case, cause)| is_found(case, cause.clone())).collect_vec();
        let count = hits.iter().filter(|hit| **hit).count();
        println!("causes of {size}: {count} of {} found", hits.len());
        found += count;
        missed += if size <= strength { hits.len() - count } else { 0 };
    }
    let sum = |part: fn(&Findings) -> usize| cases.iter().map(|case| part(&case.findings)).sum::<usize>();
    let false_causes = sum(|own| own.causes.len()) - found;
    let (shrink, peel) = (sum(|own| own.effort.shrink), sum(|own| own.effort.peel));
    let (confirm, search) = (sum(|own| own.effort.confirm), sum(|own| own.effort.search));
    println!("false causes: {false_causes}");
    println!("fewest: {shrink} to shrink, {peel} for second causes, {confirm} to confirm, {search} to search further");

    let runs = picire(python, &cases)?;
    let all: usize = runs.iter().flatten().sum();
    let (rows, share) = (runs.concat().len(), (shrink + peel) as f64 / all as f64);
    println!("picire: {all} on the {rows} failing rows; shrinking and second causes take {share:.2} of that");
    let first_of_each = cases.iter().zip(&runs).flat_map(|(case, runs)| {
        let holds = |cause: &Vec<(usize, u16)>, row: &Row| cause.iter().all(|&(at, level)| row[at] == level);
        let first = move |cause| case.failing.iter().position(|row| holds(cause, row));
        case.planted.causes.iter().filter_map(first).map(|row| runs[row])
    });
    let told: usize = first_of_each.sum();
    println!(
        "picire, told of one row for each cause: {told}; shrinking takes {:.2} of that",
        shrink as f64 / told as f64
    );
    Ok(missed == 0 && false_causes == 0 && 2 * (shrink + peel) <= all)
}
