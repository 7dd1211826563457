//! JUnit XML, as pytest, nextest, CTest, Surefire, Gradle, Jest and others write it.

use std::cell::LazyCell;
use std::path::Path;
use std::time::UNIX_EPOCH;

use fewest_model::{Diagnostic, Source};
use fewest_rank::Outcome;
use foldhash::HashMap;
use itertools::Itertools;

use super::Run;
use crate::xml::{self, Mark, Tag};
use crate::{Names, number_of, sheet};

/// How many nested suites, or dots in the name of one file, are looked at.
const DEEPEST: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Writer {
    Pytest,
    Nextest,
    Node,
    Other,
}

pub(super) fn read(source: &Source, tests: &mut Names) -> Result<Run, Diagnostic> {
    let mut run = Run { outcomes: Vec::new(), started: None, is_part: true };
    // Node's runner ends its report with a summary in comments.
    let is_node = source.text().lines().rev().take(3).any(|line| line.trim_start().starts_with("<!-- duration_ms"));
    let (mut writer, mut open) = (if is_node { Writer::Node } else { Writer::Other }, None::<Outcome>);
    let (mut suites, mut pytest_classes) = (Vec::new(), HashMap::default());
    let has_points = LazyCell::new(|| {
        source
            .text()
            .split(" time=\"")
            .skip(1)
            .any(|rest| last_mark(rest.split('"').next().unwrap_or(rest)) == Some('.'))
    });
    xml::walk(source, |mark| {
        match mark {
            Mark::Open(tag) => match (tag.name(), &mut open) {
                ("testsuites" | "testsuite", _) => {
                    let name = tag.get("name")?;
                    match name.as_deref() {
                        Some("pytest" | "pytest tests") => writer = Writer::Pytest,
                        Some("nextest-run") => writer = Writer::Nextest,
                        _ => {}
                    }
                    suites.push(name.filter(|_| tag.name() == "testsuite"));
                    run.started = run.started.or(tag.get("timestamp")?.as_deref().and_then(moment));
                }
                // pytest reports a module that it could not import as a test without a class.
                ("testcase", _)
                    if writer == Writer::Pytest && tag.get("classname")?.is_some_and(|own| own.is_empty()) => {}
                ("testcase", _) => {
                    let test = number_of(tests, &name(&tag, writer, &suites, &mut pytest_classes)?);
                    let status = tag.get("status")?.unwrap_or_default().to_lowercase();
                    let is_run = !["notrun", "disabled", "skipped"].contains(&&*status);
                    let failed = ["fail", "failed", "error"].contains(&&*status);
                    open = is_run.then_some(Outcome { test, duration: duration(&tag, &has_points)?, failed });
                }
                ("failure" | "error", Some(outcome)) => outcome.failed = true,
                ("skipped", Some(Outcome { failed: false, .. })) => open = None,
                _ => {}
            },
            Mark::Close("testcase") => run.outcomes.extend(open.take()),
            Mark::Close("testsuites" | "testsuite") => _ = suites.pop(),
            Mark::Close(_) => {}
        }
        Ok(())
    })?;
    Ok(run)
}

fn last_mark(number: &str) -> Option<char> {
    number.chars().rfind(|own| ['.', ','].contains(own))
}

fn duration(tag: &Tag, has_points: &LazyCell<bool, impl FnOnce() -> bool>) -> Result<Option<f64>, Diagnostic> {
    let Some(text) = tag.get("time")?.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    // Surefire writes 1,234.5, and a runner in a German locale 1,234 for a little over a second.
    let is_grouped = || !text.contains('.') && sheet::number(text.trim(), '.').is_some() && **has_points;
    let mark = if last_mark(&text) == Some(',') && !is_grouped() { ',' } else { '.' };
    let seconds =
        sheet::number(text.trim(), mark).ok_or_else(|| tag.error(format!("`{text}` is no number of seconds")))?;
    Ok(Some(seconds.max(0.0)))
}

/// The name that the runner itself takes.
fn name(
    tag: &Tag,
    writer: Writer,
    suites: &[Option<String>],
    pytest_classes: &mut HashMap<String, String>,
) -> Result<String, Diagnostic> {
    let (class, name) = (tag.get("classname")?.unwrap_or_default(), tag.require("name")?);
    let first_word = name.split(' ').next().unwrap_or_default();
    Ok(match writer {
        // It gives every test the same class.
        Writer::Node => suites.iter().flatten().take(DEEPEST).chain([&name]).join(" "),
        Writer::Pytest if !class.is_empty() => {
            format!("{}::{name}", pytest_classes.entry(class).or_insert_with_key(|class| pytest_path(class, &name)))
        }
        _ if class.is_empty() || class == name => name,
        Writer::Nextest => format!("{class} {name}"),
        _ if is_own_id(first_word) => first_word.to_owned(),
        _ => format!("{class}.{name}"),
    })
}

/// The file and the classes, as they stand in a node id. The dots do not tell them apart, so the disk must, or else the names.
fn pytest_path(class: &str, test: &str) -> String {
    let parts = class.split('.').collect_vec();
    let by_names = || match class.strip_suffix(test).filter(|_| test.contains('.') && !test.ends_with(']')) {
        // A doctest in a text file is named after that.
        Some(folders) => (folders.replace('.', "/") + test, &parts[..0]),
        None => {
            let named = parts.iter().rposition(|part| part.starts_with("test_") || part.ends_with("_test"));
            let module = named.max(parts.iter().rposition(|part| !part.starts_with(char::is_uppercase))).unwrap_or(0);
            (parts[..=module].join("/") + ".py", &parts[module + 1..])
        }
    };
    let (file, classes) = file_on_disk("", &parts).unwrap_or_else(by_names);
    [&*file].iter().chain(classes).join("::")
}

/// The file within `folder` that the first parts spell, and the other parts.
fn file_on_disk<'p>(folder: &str, parts: &'p [&'p str]) -> Option<(String, &'p [&'p str])> {
    (1..=parts.len().min(DEEPEST)).filter(|&end| !parts[end - 1].is_empty()).find_map(|end| {
        let (path, rest) = (format!("{folder}{}", parts[..end].join(".")), &parts[end..]);
        let inner = Path::new(&path).is_dir().then(|| file_on_disk(&format!("{path}/"), rest)).flatten();
        let mut files = [format!("{path}.py")].into_iter().chain(rest.is_empty().then_some(path));
        inner.or_else(|| Some((files.find(|own| Path::new(own).is_file())?, rest)))
    })
}

/// `fewest run` writes a test's id, and then its values.
fn is_own_id(word: &str) -> bool {
    let hash = word.split('-').next().unwrap_or(word);
    hash.len() == 16 && hash.chars().all(|c| c.is_ascii_hexdigit())
}

/// An ISO 8601 time as seconds since 1970. One without a zone counts as UTC.
fn moment(text: &str) -> Option<i64> {
    let (clock, rest) = text.split_at_checked("2000-01-01T00:00:00".len())?;
    let seconds = humantime::parse_rfc3339_weak(clock).ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs() as i64;
    let zone = rest.find(['+', '-']).map_or(Some(0), |at| rest[at..].replace(':', "").parse::<i16>().ok())?;
    Some(seconds - i64::from(zone / 100 * 60 + zone % 100) * 60)
}
