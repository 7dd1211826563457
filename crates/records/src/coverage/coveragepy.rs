//! coverage.py's SQLite database, and its JSON report with contexts.

use std::borrow::Cow;

use fewest_model::{Diagnostic, Source};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use rusqlite::{Connection, MAIN_DB};
use serde::Deserialize;

use super::{Hit, Recording, not_per_test};
use crate::input::Input;
use crate::{Names, number_of};

const SCHEMA: i64 = 7;

const HOW: &str = "record it with `pytest --cov --cov-context=test` (from Python 3.14, with `core = ctrace` under `[run]`); \
                   for JSON, then run `coverage json --show-contexts`";

/// The row for each context. Code that runs on import has the empty context, and belongs to no test.
fn rows_of(contexts: &[&str], name: &str, recording: &mut Recording) -> Result<Vec<Option<usize>>, Diagnostic> {
    fn without_phase(context: &str) -> Option<&str> {
        ["|run", "|setup", "|teardown"].iter().find_map(|phase| context.strip_suffix(phase))
    }
    /// A static context, such as `py311`, goes before the test's.
    fn without_static(context: &str) -> &str {
        context.split_once('|').filter(|(first, _)| !first.contains("::")).map_or(context, |(_, test)| test)
    }
    let is_pytest = contexts.iter().any(|context| without_phase(context).is_some());
    let statics: HashSet<_> = contexts.iter().filter_map(|context| Some(context.split_once('|')?.0)).collect();
    let tests = contexts.iter().map(|&context| match context {
        _ if is_pytest => without_phase(context).map(without_static),
        _ if context.is_empty() || statics.contains(context) => None,
        _ => Some(without_static(context)),
    });
    let tests = tests.collect_vec();
    if tests.iter().flatten().count() < if is_pytest { 1 } else { 2 } {
        return Err(not_per_test(name, HOW));
    }
    Ok(tests.into_iter().map(|test| test.map(|test| recording.test(test))).collect())
}

pub(crate) fn read_database(input: &Input, recording: &mut Recording) -> Result<(), Diagnostic> {
    read_tables(input, recording)
        .map_err(|error| Diagnostic::error(format!("{} is no sound database of coverage.py: {error}", input.name())))?
}

fn read_tables(input: &Input, recording: &mut Recording) -> rusqlite::Result<Result<(), Diagnostic>> {
    // A copy in memory leaves the user's file, and its folder, alone.
    let mut database = Connection::open_in_memory()?;
    database.deserialize_read_exact(MAIN_DB, &input.bytes[..], input.bytes.len(), true)?;
    let schema: i64 = database.query_row("select version from coverage_schema", [], |row| row.get(0))?;
    if schema != SCHEMA {
        let error = Diagnostic::error(format!("{} has schema {schema}, and this program reads {SCHEMA}", input.name()));
        return Ok(Err(error.with_help("give the report of `coverage json --show-contexts`")));
    }
    let texts = |query: &str| -> rusqlite::Result<Vec<(i64, String)>> {
        database.prepare(query)?.query_map([], |row| row.try_into())?.collect()
    };
    let contexts = texts("select id, context from context order by id")?;
    let tests = match rows_of(&contexts.iter().map(|(_, context)| &**context).collect_vec(), &input.name(), recording) {
        Ok(rows) => contexts.iter().zip(rows).filter_map(|((id, _), row)| Some((*id, row?))).collect::<HashMap<_, _>>(),
        Err(error) => return Ok(Err(error)),
    };
    let files: HashMap<i64, u32> =
        texts("select id, path from file")?.iter().map(|(id, path)| (*id, recording.file(path))).collect();
    let owners =
        |row: &rusqlite::Row| -> rusqlite::Result<_> { Ok(tests.get(&row.get(0)?).zip(files.get(&row.get(1)?))) };

    let mut lines = database.prepare("select context_id, file_id, numbits from line_bits")?;
    let mut rows = lines.query([])?;
    while let Some(row) = rows.next()? {
        let Some((&test, &file)) = owners(row)? else { continue };
        for (byte, at) in row.get_ref(2)?.as_blob()?.iter().zip(0_u32..).filter(|(byte, _)| **byte != 0) {
            let lines = (0..8).filter(|bit| byte >> bit & 1 == 1).map(|bit| at.saturating_mul(8) | bit);
            lines.for_each(|line| recording.hit(test, file, Hit::Line(line)));
        }
    }

    let mut arcs = database.prepare("select context_id, file_id, fromno, tono from arc")?;
    let mut rows = arcs.query([])?;
    while let Some(row) = rows.next()? {
        let Some((&test, &file)) = owners(row)? else { continue };
        // A negative end is the entry to, or the exit from, a function.
        let (from, to): (i32, i32) = (row.get(2)?, row.get(3)?);
        let (line, other) = if from > 0 { (from, to) } else { (to, from) };
        let which = u64::from(other.cast_unsigned()) << 1 | u64::from(from > 0);
        recording.hit(test, file, Hit::Branch(line.unsigned_abs(), which));
        [from, to]
            .into_iter()
            .filter(|&end| end > 0)
            .for_each(|end| recording.hit(test, file, Hit::Line(end.unsigned_abs())));
    }
    Ok(Ok(()))
}

#[derive(Deserialize)]
pub(crate) struct FileReport<'a> {
    #[serde(default, borrow)]
    contexts: IndexMap<u32, Vec<Context<'a>>>,
    #[serde(default)]
    functions: IndexMap<String, FunctionReport>,
}

#[derive(Deserialize)]
struct Context<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct FunctionReport {
    start_line: Option<u32>,
    executed_lines: Vec<u32>,
    #[serde(default)]
    missing_lines: Vec<u32>,
}

pub(crate) fn read_report(
    source: &Source,
    files: &IndexMap<String, FileReport>,
    recording: &mut Recording,
) -> Result<(), Diagnostic> {
    let mut contexts = Names::default();
    for context in files.values().flat_map(|file| file.contexts.values().flatten()) {
        number_of(&mut contexts, &context.0);
    }
    let rows = rows_of(&contexts.iter().map(String::as_str).collect_vec(), source.name(), recording)?;
    for (path, report) in files {
        let file = recording.file(path);
        let tests_of = |line: &u32| {
            report.contexts.get(line).into_iter().flatten().filter_map(|own| rows[contexts.get_index_of(&*own.0)?])
        };
        for line in report.contexts.keys() {
            tests_of(line).for_each(|test| recording.hit(test, file, Hit::Line(*line)));
        }
        for (name, function) in report.functions.iter().filter(|(name, _)| !name.is_empty()) {
            let lines = function.executed_lines.iter().chain(&function.missing_lines).chain(&function.start_line);
            let Some((&first, &last)) = lines.minmax().into_option() else { continue };
            recording.function(file, first, Some(last), name);
            function
                .executed_lines
                .iter()
                .flat_map(tests_of)
                .for_each(|test| recording.hit(test, file, Hit::Function(first)));
        }
    }
    Ok(())
}
