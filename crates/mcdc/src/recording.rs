//! What a test program writes as it runs: a line with its decisions, and then a line for each new evaluation.
//!
//! Lines are only ever added, so a program that aborts keeps what it measured, and needs no hook at its exit.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::suite::{StoredTest, check_version, parse_json, to_json};
use crate::{Decision, Evaluation, Suite, Test, VERSION};

/// How the files of a recording end.
pub const RECORDING_ENDING: &str = "mcdc";

#[derive(Serialize, Deserialize)]
struct Head<D> {
    version: u32,
    program: String,
    /// When the program was built, in microseconds.
    built: u64,
    decisions: D,
}

/// Writes the recording of this process.
pub struct Recorder {
    file: File,
    decisions: Vec<Decision>,
}

impl Recorder {
    /// Starts a new file in `folder`.
    pub fn create(folder: &Path, decisions: Vec<Decision>) -> io::Result<Recorder> {
        let program = std::env::current_exe()?;
        let built = program.metadata()?.modified()?.duration_since(UNIX_EPOCH).map_or(0, |own| own.as_micros() as u64);
        let (stem, process) = (program.file_stem().unwrap_or_default().display(), std::process::id());
        fs::create_dir_all(folder)?;
        let attempts =
            (0..).map(|copy| File::create_new(folder.join(format!("{stem}-{process}-{copy}.{RECORDING_ENDING}"))));
        let is_taken =
            |attempt: &io::Result<File>| attempt.as_ref().is_err_and(|own| own.kind() == io::ErrorKind::AlreadyExists);
        let mut file = { attempts }.find(|attempt| !is_taken(attempt)).expect("some number is free")?;
        let head = Head { version: VERSION, program: program.display().to_string(), built, decisions: &decisions };
        file.write_all((to_json(&head) + "\n").as_bytes())?;
        Ok(Recorder { file, decisions })
    }

    /// Notes that a test caused an evaluation of the decision with this index.
    pub fn note(&mut self, test: &str, decision: usize, evaluation: Evaluation) -> io::Result<()> {
        let test = Test { id: test.to_owned(), evaluations: vec![(decision, evaluation)], ..Test::default() };
        self.file.write_all((to_json(&StoredTest::new(&test, &self.decisions)) + "\n").as_bytes())
    }
}

impl Suite {
    /// Whether `path` is a recording, or a folder that holds any.
    pub fn is_recording(path: &Path) -> bool {
        !recordings(path).is_empty()
    }

    /// Joins the recordings at `path`, with the tests by name. Of each program, only the latest build counts.
    pub fn read_recording(path: &Path) -> Result<Suite, Diagnostic> {
        let all: Vec<_> = recordings(path).iter().map(|file| parse(&Source::read(file)?)).try_collect()?;
        let latest = all.iter().map(|(head, _)| (head.program.clone(), head.built)).into_grouping_map().max();
        let mut suite =
            Suite::merge(all.into_iter().filter(|(own, _)| latest[&own.program] == own.built).map(|own| own.1));
        suite.tests.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(suite)
    }
}

fn recordings(path: &Path) -> Vec<std::path::PathBuf> {
    let within = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_one = |file: &Path| file.extension().is_some_and(|own| own == RECORDING_ENDING) && file.is_file();
    within.chain([path.to_owned()]).filter(|file| is_one(file)).sorted().collect()
}

fn parse(source: &Source) -> Result<(Head<()>, Suite), Diagnostic> {
    let mut lines = source.text().lines();
    let first = lines.next().unwrap_or(source.text());
    check_version(source, first)?;
    let Head::<Vec<&RawValue>> { version, program, built, decisions } = parse_json(source, first)?;
    let decisions: Vec<_> = decisions.iter().map(|own| Decision::parse(source, own.get())).try_collect()?;
    let tests = lines.map(|line| StoredTest::parse(source, line, &decisions)).try_collect()?;
    Ok((Head { version, program, built, decisions: () }, Suite { decisions, tests, ..Suite::default() }))
}
