//! An order in the form that a test runner takes.

use std::fmt::Write;

use fewest_model::Diagnostic;
use itertools::Itertools;

/// nextest has the priorities from -100 to 100. The highest is for tests that the order does not know, these many go
/// to one test each, and the rest are shared.
const OWN_PRIORITIES: usize = 150;
const SHARED_PRIORITIES: usize = 50;

/// Who reads an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// Anyone: a name on each line.
    Any,
    /// A file of node ids for `pytest @FILE`.
    Pytest,
    /// A file for `cargo nextest run --tool-config-file`.
    Nextest,
    /// A `CTestTestfile.cmake` for a folder of its own within the build folder.
    Ctest,
}

/// What a runner does with tests that were written after the order, where its format can say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// It runs them.
    Run,
    /// It leaves them out, because another shard runs them or the list of tests is complete.
    Skip,
}

impl Runner {
    /// Makes the runner run the `chosen` tests in their order, and not those that are `left_out`.
    pub fn write(self, chosen: &[&str], left_out: &[&str], unknown: Unknown) -> Result<String, Diagnostic> {
        let refuse_unless = |is_fit: fn(&str) -> bool, what: &str, how: &str| match chosen
            .iter()
            .chain(left_out)
            .find(|name| !is_fit(name))
        {
            Some(name) => Err(Diagnostic::error(format!("`{name}` is no {what}"))
                .with_help(format!("give the output of `{how}` with --tests"))),
            None => Ok(()),
        };
        let lines = || chosen.iter().flat_map(|name| [name, "\n"]).collect();
        match self {
            Runner::Any => Ok(lines()),
            // Without any node id, pytest would run the whole suite.
            Runner::Pytest if chosen.is_empty() => Ok("--collect-only\n-qq\n".to_owned()),
            // pytest would take a line that starts with `-` for an option, and one with `@` for another file.
            Runner::Pytest => {
                let is_node_id =
                    |name: &str| (name.contains("::") || name.ends_with(".py")) && !name.starts_with(['-', '@']);
                refuse_unless(is_node_id, "node id of pytest", "pytest --collect-only -q").map(|()| lines())
            }
            Runner::Nextest => {
                refuse_unless(|name| name.contains(' '), "binary and test of nextest", "cargo nextest list")
                    .map(|()| nextest(chosen, left_out, unknown))
            }
            Runner::Ctest => Ok(ctest(chosen, left_out)),
        }
    }
}

fn nextest(chosen: &[&str], left_out: &[&str], unknown: Unknown) -> String {
    // A string of JSON is one of TOML too.
    let quoted = |filter: String| serde_json::Value::from(filter).to_string();
    let mut text = "# Written by fewest, for: cargo nextest run --tool-config-file \"fewest:$PWD/FILE\"\n".to_owned();
    let wanted = || match unknown {
        Unknown::Run => format!("not ({})", filter(left_out)),
        Unknown::Skip => filter(chosen),
    };
    // A tool's file can set the default filter only in an override for a platform.
    let selection = "\n[[profile.default.overrides]]\nplatform = \"cfg(all())\"\ndefault-filter = ";
    text.extend((!left_out.is_empty()).then(|| format!("{selection}{}\n", quoted(wanted()))));
    let (first, rest) = chosen.split_at(chosen.len().min(OWN_PRIORITIES));
    let ranks = first.chunks(1).chain(rest.chunks(rest.len().div_ceil(SHARED_PRIORITIES).max(1))).map(filter);
    for (filter, priority) in ranks.zip((-100..100).rev()).chain([("all()".to_owned(), 100)]) {
        let _ = write!(text, "\n[[profile.default.overrides]]\nfilter = {}\npriority = {priority}\n", quoted(filter));
    }
    text
}

/// A filterset for just these tests.
fn filter(tests: &[&str]) -> String {
    let exactly = |name: &str| name.replace('\\', "\\\\").replace(')', "\\)").replace(',', "\\,");
    let binaries = tests.iter().filter_map(|test| test.split_once(' ')).into_group_map();
    let of_binary = |(binary, tests): (&str, Vec<&str>)| {
        let tests = any_of(&tests.into_iter().map(|test| format!("test(={})", exactly(test))).collect_vec());
        format!("(binary_id(={}) & {tests})", exactly(binary))
    };
    any_of(&binaries.into_iter().sorted().map(of_binary).collect_vec())
}

/// A union in nested halves, because nextest walks a long chain by recursion.
fn any_of(sets: &[String]) -> String {
    match sets {
        [] => "none()".to_owned(),
        [only] => only.clone(),
        _ => format!("({} | {})", any_of(&sets[..sets.len() / 2]), any_of(&sets[sets.len() / 2..])),
    }
}

/// CTest runs the tests with the highest cost first.
fn ctest(chosen: &[&str], left_out: &[&str]) -> String {
    let quoted = |name: &str| format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"));
    let costs = chosen.iter().zip((1..=chosen.len()).rev());
    let costs = costs.map(|(name, cost)| format!("set_tests_properties({} PROPERTIES COST {cost})\n", quoted(name)));
    let lines = costs.chain(left_out.iter().map(|name| format!("leave_out({})\n", quoted(name))));
    let functions = if left_out.is_empty() { "" } else { include_str!("leave_out.cmake") };
    let start =
        "# Written by fewest. Save it as BUILD/order/CTestTestfile.cmake, and run: ctest --test-dir BUILD/order\n";
    format!("{start}{functions}subdirs(\"..\")\n{}", lines.collect::<String>())
}
