//! `order`, `reduce` and `score`.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fewest_bench::inputs::{Coverage, History};
use serde_json::json;

use super::{parameters, python};
use crate::group::{Bench, Direction, Group, file_name, write};

const COVERAGE: [Direction; 2] = [("tests", 5, 5000), ("coverage a test", 5, 25)];
const HISTORY: [Direction; 2] = [("tests", 5, 1000), ("builds", 3, 30)];

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.job("order coverage", "hits", |group| {
        let usual = matrices(group, "order")?;
        for technique in ["additional", "total", "random"] {
            group.case(technique, &format!("order usual.tsv --technique {technique}"), usual.hits())?;
        }
        group.case("--explain", "order usual.tsv --explain", usual.hits())?;
        group.case("--report", "order usual.tsv --report page.html", usual.hits())?;
        formats(group, &usual)
    })?;
    bench.job("reduce coverage", "hits", |group| matrices(group, "reduce").map(drop))?;
    bench.job("score coverage", "hits", |group| {
        for (case, [tests, length]) in group.sizes(COVERAGE) {
            let coverage = Coverage::new(group.seed, tests, length);
            let file = write(&case, "tsv", coverage.matrix())?;
            let faults = write(&case, "faults.tsv", Coverage::new(group.seed + 1, tests, 1).matrix())?;
            group.case(
                &case,
                &format!("score {file} --faults {faults} --technique default,additional"),
                coverage.hits(),
            )?;
        }
        Ok(())
    })?;
    for command in ["order", "score"] {
        bench.job(&format!("{command} history"), "results", |group| histories(group, command))?;
    }
    for command in ["order", "reduce"] {
        bench.job(&format!("{command} suite"), "pairs in tests", |group| {
            for (case, [tests, size]) in group.sizes([("tests", 10, 500), ("parameters", 4, 15)]) {
                let (file, suite) = (parameters::model(group, &case, [size, 8, 1])?.1, file_name(&case, "tsv"));
                group.prepare(&format!("gen {file} --method random -n {tests} -o {suite}"))?;
                group.case(&case, &format!("{command} {file} {suite}"), tests * size * (size - 1) / 2)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Gives the coverage of the usual case.
fn matrices(group: &mut Group, command: &str) -> Result<Coverage> {
    for (case, [tests, length]) in group.sizes(COVERAGE) {
        let coverage = Coverage::new(group.seed, tests, length);
        group.case(&case, &format!("{command} {}", write(&case, "tsv", coverage.matrix())?), coverage.hits())?;
    }
    let [tests, length] = group.usual(COVERAGE);
    let usual = Coverage::new(group.seed, tests, length);
    python::case(group, "Python", command, &json!({"matrix": "usual.tsv", "units": usual.hits()}))?;
    Ok(usual)
}

fn formats(group: &mut Group, coverage: &Coverage) -> Result<()> {
    coverage.write_database(Path::new(".coverage"))?;
    coverage.write_go(Path::new("go"))?;
    coverage.write_jacoco(Path::new("jacoco"))?;
    let inputs = [
        ("from lcov", write("coverage", "lcov", coverage.lcov())?),
        ("from lcov, --diff", format!("coverage.lcov --diff {}", write("change", "diff", coverage.diff())?)),
        ("from coverage.py", ".coverage".to_owned()),
        ("from coverage.py's JSON", write("coverage", "json", coverage.coveragepy_json())?),
        ("from Go", "go".to_owned()),
        ("from JaCoCo", "jacoco".to_owned()),
    ];
    group.usual_format("usual.tsv")?;
    inputs.iter().try_for_each(|(case, words)| {
        let file = words.split(' ').next().unwrap_or(words);
        group.in_format(case, &format!("order {words}"), coverage.hits(), file)
    })
}

fn histories(group: &mut Group, command: &str) -> Result<()> {
    for (case, [tests, builds]) in group.sizes(HISTORY) {
        let file = write(&case, "csv", History::new(group.seed, tests, builds).csv())?;
        group.case(&case, &format!("{command} --history {file} --technique default"), tests * builds)?;
    }
    let [tests, builds] = group.usual(HISTORY);
    fs::create_dir("junit")?;
    for (build, report) in History::new(group.seed, tests, builds).junit().enumerate() {
        fs::write(format!("junit/{build:04}.xml"), report)?;
    }
    group.case("from JUnit", &format!("{command} --history junit --technique default"), tests * builds)
}
