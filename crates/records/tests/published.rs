//! Orders and reductions of published subjects. `-- --ignored --nocapture` prints the figures of the manual.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fewest_rank::{COVERED, FAULTS, Level, ReduceOptions, Replay, Score, Technique, reduce, score};
use fewest_records::{Gathered, Sources, gather};
use itertools::Itertools;
use tempfile::TempDir;

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/ordering").join(name)
}

fn unpacked(name: &str, folder: &TempDir) -> PathBuf {
    let (ran, path) = (
        Command::new("xz").arg("-dc").arg(data(&format!("{name}.xz"))).output().unwrap(),
        folder.path().join(name.replace('/', "-")),
    );
    assert!(ran.status.success(), "cannot unpack {name}");
    fs::write(&path, ran.stdout).unwrap();
    path
}

fn gathered(inputs: &[PathBuf], sources: Sources) -> Gathered {
    gather(&Sources { inputs: inputs.to_vec(), ..sources }).unwrap_or_else(|error| panic!("{error}"))
}

fn technique(name: &str) -> Technique {
    Technique::built_in(name).unwrap()
}

#[test]
#[ignore = "needs the published subjects"]
fn every_optimum_is_proved_and_the_default_finds_faults_sooner_than_additional() {
    let (folder, targets) = (TempDir::new().unwrap(), fs::read_to_string(data("targets.csv")).unwrap());
    let mut lines = targets.lines().map(|line| line.split(',').collect_vec());
    let (header, mut apfds) = (lines.next().unwrap(), Vec::new());
    for cells in lines {
        let cell = |name: &str| cells[header.iter().position(|own| *own == name).unwrap()];
        let file = |name: &str| unpacked(&format!("coverage/{}/{name}.tsv", cell("subject")), &folder);
        let suite =
            gathered(&[file(cell("granularity"))], Sources { faults: Some(file("faults")), ..Sources::default() });
        let [covered, faults] = [COVERED, FAULTS].map(|name| suite.evidence.matrix(name).unwrap());
        assert_eq!(
            [covered.columns(), covered.offsets()[covered.rows()]],
            ["elements", "pairs"].map(|name| cell(name).parse::<usize>().unwrap())
        );

        let cover = reduce(covered, &ReduceOptions::default());
        assert_eq!((cover.tests.len(), cover.is_optimal), (cell("cover_optimum").parse().unwrap(), true), "{cells:?}");
        assert!(!covered.with_rows(cover.tests).holders().contains(&0));

        let costs = vec![1.0; suite.names.len()];
        let apfd = |name| score(&suite.order(&technique(name)).unwrap(), faults, &costs, None, 0).unwrap().apfd;
        apfds.push((cell("fault_kind"), ["default", "additional"].map(apfd)));
    }
    for (kind, own) in apfds.into_iter().into_group_map() {
        let [default, additional] = [0, 1].map(|at| own.iter().map(|apfds| apfds[at]).sum::<f64>() / own.len() as f64);
        println!("{kind}: mean APFD {default:.4}, and {additional:.4} by additional, over {} matrices", own.len());
        assert!(kind != "mutant" || default >= 0.912 && (additional - 0.908).abs() < 0.001);
    }
}

#[test]
#[ignore = "needs the published histories"]
fn the_default_beats_the_best_simple_rule_on_each_history() {
    let folder = TempDir::new().unwrap();
    for (subject, builds, simple, least) in
        [("iofrol", 214, 0.6624, 0.665), ("druid", 71, 0.9792, 0.9795), ("retrofit", 125, 0.7772, 0.795)]
    {
        let suite = gathered(&[unpacked(&format!("history/{subject}.csv"), &folder)], Sources::default());
        let scores = suite.replay(&["default", "failures-per-second"].map(technique), &Replay::default()).unwrap();
        let [default, rule] = [0, 1].map(|at| Score::mean(&scores[at]).unwrap().apfdc);
        println!("{subject}: APFDc {default:.4}, and {rule:.4} by failures per second");
        assert!(scores[0].len() == builds && (rule - simple).abs() < 0.002 && default >= least);
    }
}

#[test]
#[ignore = "needs the pytest sample"]
fn the_forms_of_coverage_py_agree() {
    let folder = TempDir::new().unwrap();
    let files = [
        data("pytest-sample/lines.coverage"),
        data("pytest-sample/branches.coverage"),
        unpacked("pytest-sample/coverage.json", &folder),
    ];
    for file in files {
        let suite = gathered(&[file], Sources { level: Some(Level::Line), ..Sources::default() });
        let covered = suite.evidence.matrix(COVERED).unwrap();
        assert_eq!((covered.rows(), covered.columns(), covered.offsets()[189]), (189, 977, 4958));
        assert_eq!(reduce(covered, &ReduceOptions::default()).tests.len(), 94);
    }
    let collected = fs::read_to_string(data("pytest-sample/collected.txt")).unwrap();
    assert_eq!(gathered(&[data("pytest-sample/junit.xml")], Sources::default()).names, collected.lines().collect_vec());
}

#[test]
#[ignore = "needs the pytest sample"]
fn a_one_line_fault_fails_at_once_wherever_its_line_has_moved() {
    let (folder, mutants) = (TempDir::new().unwrap(), fs::read_to_string(data("pytest-sample/mutants.tsv")).unwrap());
    let inputs = ["lines.coverage", "junit.xml", "collected.txt"].map(|name| data(&format!("pytest-sample/{name}")));
    let mut places = [0; 4];
    for mutant in mutants.lines().skip(1) {
        let (_, file, line, _, failing) = mutant.split('\t').collect_tuple().unwrap();
        let line: u32 = line.parse().unwrap();
        let diff = |name: &str, hunks: &[&str]| {
            let path = folder.path().join(name);
            fs::write(&path, format!("--- a/{file}\n+++ b/{file}\n{}", hunks.concat())).unwrap();
            Some(path.display().to_string())
        };
        let edit = |old: u32, new: u32| format!("@@ -{old} +{new} @@\n-right\n+wrong\n");
        let shift = format!("@@ -0,0 +1,7 @@\n{}", "+import os\n".repeat(7));
        let cases = [
            (&inputs[..], diff("plain", &[&edit(line, line)]), None),
            (&inputs[..1], diff("plain", &[&edit(line, line)]), None),
            (&inputs[..], diff("both", &[&shift, &edit(line, line + 7)]), None),
            (&inputs[..], diff("later", &[&edit(line + 7, line + 7)]), diff("drift", &[&shift])),
        ];
        for ((inputs, diff, recorded_at), sum) in cases.into_iter().zip(&mut places) {
            let suite = gathered(inputs, Sources { diff, recorded_at, ..Sources::default() });
            let order = suite.order(&technique("default")).unwrap();
            *sum += 1 + order.iter().position(|&test| failing.split(' ').contains(&&*suite.names[test])).unwrap();
        }
    }
    let means = places.map(|sum| sum as f64 / 144.0);
    println!("mean first failure: {means:.3?} (all inputs, coverage alone, shifted in the diff, shifted before it)");
    assert!(means.iter().all(|&mean| mean < 1.225) && means[0] == means[2] && means[0] == means[3]);
}
