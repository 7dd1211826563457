//! `run` and `shrink`. Their CPU time includes that of the programs that they start, which do nearly nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use fewest_bench::inputs::{Graph, Table};

use super::{parameters, python};
use crate::group::{Bench, Group, OUTPUT, write};

/// Fails just where two parameters have their second values.
const FAILS_ON_A_PAIR: &str = "-- test {p1}{p2} != v1v1";

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.job("run parameters", "executions", commands)?;
    bench.job("run, large outputs", "bytes", outputs)?;
    bench.job("run table", "executions", |group| {
        for (case, [rules, inputs]) in group.sizes([("rules", 3, 100), ("inputs", 2, 6)]) {
            let file = write(&case, "csv", Table::tiling(group.seed, rules, inputs).csv())?;
            group.counted(&case, &format!("run {file} --json -- echo 1"), executions)?;
        }
        Ok(())
    })?;
    bench.job("run machine", "transitions", machines)?;
    if bench.arguments.python.is_some() {
        bench.job("Python run", "cells", |group| {
            for (case, [tests, size]) in group.sizes([("tests", 10, 2000), ("parameters", 4, 20)]) {
                let model = parameters::model(group, &case, [size, 8, 0])?.0;
                python::case(group, &case, "run", &python::job(&model, tests, tests * size))?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

pub fn executions() -> Result<usize> {
    let report: serde_json::Value = serde_json::from_slice(&fs::read(OUTPUT)?)?;
    Ok(report["executions"].as_u64().context("no executions")? as usize)
}

fn commands(group: &mut Group) -> Result<()> {
    let directions = [("tests", 4, 100), ("parameters", 4, 20), ("values", 3, 8)];
    for (case, [tests, size, values]) in group.sizes(directions) {
        let file = parameters::model(group, &case, [size, values, size / 2])?.1;
        group.counted(&case, &format!("run {file} --method random -n {tests} --json -- echo {{p0}}"), executions)?;
    }
    let usual = format!("run usual.pict --method random -n {} --json", group.usual(directions)[0]);
    group.counted("-o, --junit", &format!("{usual} -o new --junit junit.xml -- echo {{p0}}"), executions)?;
    group.counted("a cause", &format!("run usual.pict --fast --json {FAILS_ON_A_PAIR}"), executions)?;
    let wide = parameters::model(group, "wide", [group.grown(directions, 1)[1], 4, 20])?.1;
    group.counted("a cause, 10x parameters", &format!("run {wide} --fast --json {FAILS_ON_A_PAIR}"), executions)?;
    group.prepare(&format!("run usual.pict --fast --no-shrink -o failed {FAILS_ON_A_PAIR}"))?;
    group.counted("shrink", &format!("shrink failed --model usual.pict --json {FAILS_ON_A_PAIR}"), executions)
}

fn outputs(group: &mut Group) -> Result<()> {
    const TESTS: usize = 4;
    let (file, directions) = (parameters::model(group, "m", [4, 3, 0])?.1, [("lines", 10, 100_000)]);
    let case = |group: &mut Group, case: &str, lines: usize, flags: &str| {
        let text =
            |last: f64| (0..lines).map(|line| format!("step {line} took 0.25 ms, loss {last}\n")).collect::<String>();
        fs::write("old.txt", text(1.5))?;
        fs::write("new.txt", text(1.5001))?;
        let words = format!("run {file} --method random -n {TESTS} --no-shrink {flags}");
        group.case(case, &words, 2 * TESTS * text(1.5).len())
    };
    for (name, [lines]) in group.sizes(directions) {
        case(group, &name, lines, "--against cat -- cat old.txt")?;
    }
    let [lines] = group.usual(directions);
    case(group, "-o", lines, "-o new --against cat -- cat old.txt")?;
    fs::set_permissions(write("old", "sh", "#!/bin/sh\nexec cat old.txt")?, Permissions::from_mode(0o755))?;
    for (name, flags) in [("all lines differ", ""), ("--mask", "--mask loss.*"), ("--tolerance", "--tolerance 0.01")] {
        case(group, name, lines, &format!("{flags} --against ./old.sh -- cat new.txt"))?;
    }
    Ok(())
}

/// The adapter is right, as it repeats the states that the suite expects.
fn machines(group: &mut Group) -> Result<()> {
    write("adapter", "sh", "cat answers & cat >/dev/null; wait")?;
    for (case, [states, each]) in group.sizes([("states", 3, 1000), ("transitions a state", 2, 3)]) {
        let file = write(&case, "json", Graph::new(group.seed, states, states * each, 0.0).graphwalker())?;
        group.prepare(&format!("gen {file} --format json"))?;
        let suite: serde_json::Value = serde_json::from_slice(&fs::read(OUTPUT)?)?;
        let steps =
            [&suite["tests"][0]["start"]].into_iter().chain(suite["tests"][0]["steps"].as_array().context("no steps")?);
        fs::write("answers", steps.map(|step| format!("{}\n", step["expect"])).collect::<String>())?;
        group.case(&case, &format!("run {file} -- sh adapter.sh"), states * each)?;
    }
    Ok(())
}
