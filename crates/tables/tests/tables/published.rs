//! Tables that others have written, with the results that they expect.

use std::path::{Path, PathBuf};

use fewest_tables::{FindingKind, Goal, Model};
use itertools::Itertools;

fn data(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/decision-tables").join(folder)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted().collect()
}

fn read(path: &Path) -> Model {
    Model::read(path, None).unwrap_or_else(|errors| panic!("{errors}"))
}

/// Checks the cases in a file, and the model's own suite; gives the number of cases.
fn confirm(model: &Model, cases: &Path) -> usize {
    let cases = model.read_cases(cases).unwrap().cases;
    assert_eq!(model.cover(&cases, Goal::Rules).invalid, [], "{}", model.name);
    let written = model.write_tck(&model.generate(Goal::Rules).tests);
    let coverage = model.cover(&model.decode_cases("own.xml", written.as_bytes()).unwrap().cases, Goal::Rules);
    assert_eq!((coverage.missing, coverage.invalid), (Vec::new(), Vec::new()), "{}", model.name);
    cases.len()
}

#[test]
#[ignore = "needs the published tables"]
fn the_tck_and_jdm_cases_evaluate_as_expected() {
    let folders = entries(&data("tck")).into_iter().flat_map(|level| entries(&level));
    let cases = folders.map(|folder| entries(&folder)).map(|files| confirm(&read(&files[1]), &files[0]));
    assert_eq!(cases.sum::<usize>(), 47);
    assert!(entries(&data("jdm"))[1..].iter().all(|path| confirm(&read(path), path) > 0));
}

#[test]
#[ignore = "needs the published tables"]
fn findings_agree_with_drools_or_have_a_witness() {
    let mut differences = Vec::new();
    for line in std::fs::read_to_string(data("drools/expected.csv")).unwrap().lines().skip(1) {
        let cells = line.split(',').collect_vec();
        let model = read(&data("drools").join(cells[0]));
        let findings = model.check();
        for (kind, expected) in
            [FindingKind::Gap, FindingKind::Overlap, FindingKind::Masked].into_iter().zip(&cells[3..])
        {
            let found = findings.iter().filter(|finding| finding.kind == kind).collect_vec();
            for finding in found
                .iter()
                .filter(|finding| kind == FindingKind::Gap || finding.is_fault && kind == FindingKind::Overlap)
            {
                let hits = model.evaluate(&finding.witness).hits;
                assert!(
                    hits.iter()
                        .any(|hit| hit.rules.is_empty() && hit.fault.is_some() == (kind == FindingKind::Overlap)),
                    "{line}"
                );
            }
            if !expected.is_empty() && found.is_empty() != (*expected == "0") {
                differences.push(format!("{} {kind:?} {}", cells[0], !found.is_empty()));
            }
        }
    }
    // Drools takes text to be only what the cells name, and does not analyse cells that test for null.
    assert_eq!(
        differences,
        ["nulltestdt.dmn Gap true", "nulltestdt.dmn Overlap true", "simpleStringNoGap.dmn Gap true"]
    );
}
