//! Techniques, and what they rank by.

use fewest_model::Source;
use fewest_rank::{Evidence, FAULTS, Matrix, Technique};
use fewest_records::ledger::{Collected, Ending, Ledger, Notes, Place, Request, Tracing};
use fewest_records::{Sources, gather};

use crate::{Outcome, Scratch, parts, show};

/// What stands before a ledger's checksum.
const LEDGER_HEAD: &[u8] = b"fewest history 1\n";

const TESTS: [&str; 3] = ["a.py::one", "a.py::two", "a.py::three"];

pub fn techniques() -> Vec<Vec<u8>> {
    let files = ["default", "fn-diff-fep-addtl", "fn-bfi-fb", "optimal", "fuzzy"].map(Technique::built_in_file);
    crate::split_seeds(&files.map(|file| file.expect("these are built in")))
}

/// Formulas or fuzzy rules.
pub fn technique(input: &[u8]) -> Outcome {
    let technique = Technique::parse(&Source::decode("technique.toml", input)?)?;
    let rows = || Matrix::of_rows([vec![0, 1], vec![1, 2, 3], vec![], vec![3]]);
    let mut evidence = Evidence::of_coverage(rows());
    evidence.set_matrix(FAULTS, rows());
    evidence.set_random(0);
    for name in ["fault_index", "changed"] {
        evidence.set_per_column(name, fewest_rank::COVERED, vec![0.0, 1.0, 2.5, 1.0]);
    }
    evidence.set_per_cell("fep", fewest_rank::COVERED, vec![0.5; 6]);
    show(technique.controller().into_iter().flat_map(|own| own.warnings()));
    for name in technique.controller().into_iter().flat_map(|own| own.inputs()).chain(["cost"]) {
        evidence.set_per_test(name, vec![1.0, 0.5, 40.0, 1e9]);
    }
    fewest_rank::explain(&technique, &evidence)?;
    Ok(())
}

/// Up to three files of coverage, past runs, numbers, names or changes.
pub fn records(input: &[u8]) -> Outcome {
    thread_local!(static DEFAULT: Technique = Technique::built_in("default").expect("it is built in"));
    let scratch = Scratch::new();
    let files = ["a", "b", "c.csv"].into_iter().zip(parts::<3>(input)).filter(|file| !file.1.is_empty());
    let inputs = files.map(|(name, content)| scratch.write(name, content)).collect();
    let gathered = gather(&Sources { inputs, ..Sources::default() })?;
    show(&gathered.warnings);
    DEFAULT.with(|technique| gathered.explain(technique))?;
    Ok(())
}

fn session() -> Notes {
    let mut notes = Notes::default();
    for ((name, ending), line) in TESTS.into_iter().zip([Ending::Passed, Ending::Failed, Ending::Skipped]).zip(1..) {
        notes.test(name.to_owned(), 0.5, ending, Some(vec![("a.py".to_owned(), vec![line, 4])]));
    }
    notes.fixture("a.py::database".to_owned(), 2.0, None);
    notes
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.py", "one = 1\ntwo = 2\nthree = 3\nfour = 4\n");
    scratch
}

pub fn ledgers() -> Vec<Vec<u8>> {
    let (mut ledger, project) = (Ledger::default(), project());
    ledger.record(session(), project.0.path(), true);
    vec![ledger.to_bytes().split_off(LEDGER_HEAD.len() + size_of::<u32>()), session().to_bytes()]
}

/// A worker's notes, or what follows a ledger's checksum.
pub fn ledger(input: &[u8]) -> Outcome {
    let mut notes = Notes::default();
    if notes.merge(input) && notes.to_bytes() == input {
        return Ok(());
    }
    let mut ledger = Ledger::from_bytes(&[LEDGER_HEAD, &crc32fast::hash(input).to_le_bytes(), input].concat())?;
    let tests = TESTS.map(|name| Collected { name: name.to_owned(), ..Collected::default() }).to_vec();
    ledger.plan(&Request {
        tests,
        places: vec![Place::default()],
        budget: None,
        workers: 2,
        tracing: Tracing::AsNeeded,
    });
    ledger.record(session(), project().0.path(), true);
    Ok(())
}
