//! What each test of a suite covers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde_json::{Value as Json, json};

/// How many elements make up a source file, as its lines.
const LINES: u32 = 500;

/// Tests over more elements than there are tests, a few of which most tests run.
pub struct Coverage(Vec<Vec<u32>>);

impl Coverage {
    /// Each test has 1 to 15 runs of `length` elements, each starting at the cube of a random share.
    pub fn new(seed: u64, tests: usize, length: usize) -> Coverage {
        let hash = |state: u64| SplitMix64::seed_from_u64(state ^ (seed << 32)).next_u64();
        let starts = (tests * length * 2 / 5 + 1).saturating_sub(length);
        let row = |test: u64| {
            let start = |run: u64| {
                let share = (hash(16 * test + run) >> 11) as f64 / (1_u64 << 53) as f64;
                (share * share * share * starts as f64) as u32
            };
            let runs = (0..1 + hash(16 * test + 15) % 15).map(start);
            runs.flat_map(|start| start..start + length as u32).sorted().dedup().collect()
        };
        Coverage((0..tests as u64).map(row).collect())
    }

    /// The elements of all tests.
    pub fn hits(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// As a matrix whose tests are numbered from 1.
    pub fn matrix(&self) -> String {
        self.0.iter().zip(1..).map(|(row, test)| format!("{test}\t{}\n", row.iter().join(" "))).collect()
    }

    /// The files that a test runs, with their lines.
    fn files(&self, test: usize) -> impl Iterator<Item = (u32, Vec<u32>)> {
        let files = self.0[test].chunk_by(|one, other| one / LINES == other / LINES);
        files.map(|own| (own[0] / LINES, own.iter().map(|element| element % LINES + 1).collect()))
    }

    /// As one lcov file.
    pub fn lcov(&self) -> String {
        let record = |test: usize, (file, lines): (u32, Vec<u32>)| {
            let lines = lines.iter().map(|line| format!("DA:{line},1\n")).join("");
            format!("TN:test_{test}\nSF:src/f{file}.c\n{lines}end_of_record\n")
        };
        (0..self.0.len()).flat_map(|test| self.files(test).map(move |own| record(test, own))).collect()
    }

    /// A diff that changes the first line that each of ten tests runs in its last file.
    pub fn diff(&self) -> String {
        let changed: BTreeMap<_, _> = (0..self.0.len().min(10)).filter_map(|test| self.files(test).last()).collect();
        let hunk = |(file, lines): (u32, Vec<u32>)| {
            format!("--- a/src/f{file}.c\n+++ b/src/f{file}.c\n@@ -{0} +{0} @@\n-old();\n+new();\n", lines[0])
        };
        changed.into_iter().map(hunk).collect()
    }

    /// As coverage.py's JSON report.
    pub fn coveragepy_json(&self) -> String {
        let mut files = BTreeMap::<String, BTreeMap<u32, Vec<String>>>::new();
        for test in 0..self.0.len() {
            for (file, lines) in self.files(test) {
                let contexts = files.entry(format!("src/f{file}.py")).or_default();
                lines.into_iter().for_each(|line| contexts.entry(line).or_default().push(context(test)));
            }
        }
        let files: Json = files.into_iter().map(|(path, contexts)| (path, json!({"contexts": contexts}))).collect();
        json!({"meta": {"format": 3, "show_contexts": true}, "files": files}).to_string()
    }

    /// Writes coverage.py's database.
    pub fn write_database(&self, path: &Path) -> Result<()> {
        let database = rusqlite::Connection::open(path)?;
        database.execute_batch(
            "begin; create table coverage_schema (version); insert into coverage_schema values (7);
             create table file (id integer primary key, path); create table context (id integer primary key, context);
             create table line_bits (file_id, context_id, numbits); create table arc (file_id, context_id, fromno, tono);",
        )?;
        let mut files = database.prepare("insert or ignore into file values (?1, 'src/f' || ?1 || '.py')")?;
        let mut bits = database.prepare("insert into line_bits values (?, ?, ?)")?;
        for test in 0..self.0.len() {
            database.execute("insert into context values (?, ?)", (test as i64, context(test)))?;
            for (file, lines) in self.files(test) {
                let mut bytes = vec![0_u8; lines[lines.len() - 1] as usize / 8 + 1];
                lines.iter().for_each(|&line| bytes[line as usize / 8] |= 1 << (line % 8));
                files.execute([file])?;
                bits.execute((file, test as i64, bytes))?;
            }
        }
        Ok(database.execute_batch("commit")?)
    }

    /// Writes a folder of Go's profiles.
    pub fn write_go(&self, folder: &Path) -> Result<()> {
        self.write_each(folder, "out", ["mode: set\n", ""], |file, lines| {
            lines.iter().map(|line| format!("src/f{file}.go:{line}.2,{line}.40 1 1\n")).join("")
        })
    }

    /// Writes a folder of JaCoCo's reports.
    pub fn write_jacoco(&self, folder: &Path) -> Result<()> {
        let frame = ["<report name='r'><package name='app'>", "</package></report>"];
        self.write_each(folder, "xml", frame, |file, lines| {
            let lines = lines.iter().map(|line| format!("<line nr='{line}' mi='0' ci='3' mb='0' cb='0'/>")).join("");
            format!("<sourcefile name='F{file}.java'>{lines}</sourcefile>")
        })
    }

    fn write_each(
        &self,
        folder: &Path,
        ending: &str,
        frame: [&str; 2],
        text: impl Fn(u32, &[u32]) -> String,
    ) -> Result<()> {
        fs::create_dir(folder)?;
        for test in 0..self.0.len() {
            let files = self.files(test).map(|(file, lines)| text(file, &lines)).join("");
            fs::write(folder.join(format!("Test{test}.{ending}")), [frame[0], &files, frame[1]].concat())?;
        }
        Ok(())
    }
}

fn context(test: usize) -> String {
    format!("tests/test_{}.py::test_{test}|run", test / 50)
}
