//! Reads tests from our own formats, a spreadsheet, TCK XML, or the `tests` of a JDM file.

use std::cmp::Reverse;
use std::path::Path;

use fewest_model::{Diagnostic, Grid, GridRow, Source, read_bytes, unguarded};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::write::{RULES, VERSION};
use super::{Case, CaseFile, tck};
use crate::compare::dotted;
use crate::inputs::{Variable, place};
use crate::model::Model;
use crate::value::{Kind, Temporal, Value, number};

/// What the heading of an output may start with, as it must if an input has the same name.
pub(super) const EXPECTED: &str = "expected ";

/// How far down a table its header is looked for.
const MOST_TITLE_ROWS: usize = 200;

fn loose(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || "_-".contains(c), "").to_lowercase()
}

impl Model {
    /// Reads the suite in a file. Its content tells the format.
    pub fn read_cases(&self, path: &Path) -> Result<CaseFile, Diagnostic> {
        self.decode_cases(&path.display().to_string(), &read_bytes(path)?)
    }

    /// As [`Model::read_cases`], from the bytes of a file called `name`.
    pub fn decode_cases(&self, name: &str, bytes: &[u8]) -> Result<CaseFile, Diagnostic> {
        let source = (!bytes.starts_with(b"PK\x03\x04")).then(|| Source::decode(name, bytes)).transpose()?;
        let mut warnings = Vec::new();
        let cases = match source.as_ref().map(|source| (source, source.text().trim_start().chars().next())) {
            Some((source, Some('<'))) => tck::read(source)?,
            Some((source, Some('{' | '['))) => self.json_cases(source)?,
            Some((source, Some('|'))) => self.sheet_cases(&Grid::of_markdown(source), name, &mut warnings)?,
            _ => self.sheet_cases(&Grid::decode_all(name, bytes)?, name, &mut warnings)?,
        };
        let is_absent =
            |input: &String| !cases.is_empty() && cases.iter().all(|case| dotted(&case.inputs, input).is_none());
        let absent = self.input_names().into_iter().filter(is_absent).join(", ");
        warnings.extend(
            (!absent.is_empty()).then(|| Diagnostic::error(format!("{name} has no value for {absent}")).into_warning()),
        );
        Ok(CaseFile { cases, warnings })
    }

    fn json_cases(&self, source: &Source) -> Result<Vec<Case>, Diagnostic> {
        let refusal = |reason: &dyn std::fmt::Display| {
            Diagnostic::error(format!("{} is not a suite in JSON: {reason}", source.name()))
        };
        let whole = Value::from_json(source.text()).map_err(|error| refusal(&error))?;
        if whole.get("version").is_some_and(|version| *version != VERSION.into()) {
            return Err(refusal(&format_args!("this release of fewest reads suites of version {VERSION}")));
        }
        let tests = whole.get("tests").or(whole.get("include")).unwrap_or(&whole);
        let batches = tests
            .items()
            .iter()
            .flat_map(|own| own.get("batch").and(own.get("tests")).map_or(std::slice::from_ref(own), Value::items));
        if tests.kind() != Kind::List || batches.clone().any(|test| test.kind() != Kind::Record) {
            return Err(refusal(&"it has no list of \"tests\" that are objects"));
        }
        let case = |test: &Value| {
            let record =
                |keys: [&str; 3]| keys.into_iter().find_map(|key| test.get(key).filter(|own| own.kind() >= Kind::List));
            let expected = match record(["expect", "expected", "output"]) {
                Some(list @ Value::List(_)) => {
                    Value::record(self.decisions.outputs.last().map(|own| (own.name.clone(), list.clone())))
                }
                other => other.cloned().unwrap_or(Value::record([])),
            };
            Case { inputs: record(["values", "input", "inputs"]).unwrap_or(test).clone(), expected }
        };
        Ok(batches.map(case).collect())
    }

    fn sheet_cases(&self, grids: &[Grid], name: &str, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Case>, Diagnostic> {
        let variables = self
            .inputs
            .variables
            .iter()
            .filter(|own| own.root().len() == own.path.len())
            .map(|own| (own.root_name(), own))
            .collect_vec();
        let exact: FxHashMap<_, _> = variables.iter().rev().map(|own| (own.0.as_str(), own.1)).collect();
        let lenient: FxHashMap<_, _> = variables.iter().rev().map(|own| (loose(&own.0), own.1)).collect();
        let variable = |heading: &str| exact.get(unguarded(heading)).or_else(|| lenient.get(&loose(heading))).copied();
        let named = |row: &GridRow| row.filled().filter(|cell| variable(&cell.1.text).is_some()).count();
        let rows = grids.iter().flat_map(|grid| (0..grid.rows.len().min(MOST_TITLE_ROWS)).map(move |at| (grid, at)));
        let Some((grid, top)) = rows
            .min_by_key(|&(grid, at)| Reverse(named(&grid.rows[at])))
            .filter(|&(grid, at)| named(&grid.rows[at]) > 0)
        else {
            return Err(Diagnostic::error(format!("{name} has no header that names an input"))
                .with_nearest("", variables.iter().map(|own| own.0.as_str())));
        };
        let (header, mut evaluator) = (&grid.rows[top], self.evaluator());
        let has_commas = grid.has_semicolons();

        let (mut cases, mut used) = (Vec::new(), vec![false; header.cells.len()]);
        let columns =
            header.cells.iter().map(|cell| variable(&cell.text).filter(|_| !cell.text.is_empty())).collect_vec();
        let in_header = named(header);
        // Most rows show by their first cells that they are no header again.
        let is_test = |row: &&GridRow| {
            let Some(spare) = row.filled().count().checked_sub(in_header) else { return true };
            row.filled().filter(|cell| variable(&cell.1.text).is_none()).nth(spare).is_some()
        };
        for row in grid.rows[top + 1..].iter().filter(is_test) {
            let cells = || {
                header.filled().map(|(at, heading)| {
                    (at, heading.text.as_str(), row.cells.get(at).filter(|cell| !cell.text.is_empty()))
                })
            };
            let mut inputs = Value::record([]);
            for (at, heading, cell) in cells() {
                let Some(own) = columns[at] else { continue };
                let unreadable = |cell: &fewest_model::Cell| {
                    grid.source.error(
                        cell.span.clone(),
                        format!(
                            "row {}, column {}: `{heading}` is {}, but `{}` is not",
                            row.line,
                            at + 1,
                            own.kind,
                            cell.text
                        ),
                    )
                };
                let value =
                    cell.map(|cell| input(own, &cell.text, has_commas).ok_or_else(|| unreadable(cell))).transpose()?;
                (*place(&mut inputs, &own.path), used[at]) = (value.unwrap_or_default(), true);
            }
            let outputs = self.evaluate_with(&mut evaluator, inputs.clone()).outputs;
            let mut expected = Vec::new();
            for (at, heading, cell) in cells().filter(|own| columns[own.0].is_none()) {
                let name =
                    heading.strip_prefix(EXPECTED).filter(|_| dotted(&outputs, heading).is_none()).unwrap_or(heading);
                let Some((own, cell)) = dotted(&outputs, name).zip(cell) else { continue };
                expected.push((
                    name.into(),
                    typed(&cell.text, own.kind(), has_commas).unwrap_or_else(|| cell.text.as_str().into()),
                ));
                used[at] = true;
            }
            cases.push(Case { inputs, expected: Value::record(expected) });
        }
        for (_, heading) in
            header.filled().filter(|(at, heading)| !used[*at] && !cases.is_empty() && !heading.text.starts_with(RULES))
        {
            warnings.push(
                grid.source
                    .error(heading.span.clone(), format!("the column `{}` is no input or output", heading.text))
                    .into_warning(),
            );
        }
        Ok(cases)
    }
}

fn input(variable: &Variable, text: &str, has_commas: bool) -> Option<Value> {
    typed(text, variable.kind, has_commas)
        .or_else(|| (!variable.is_declared && variable.kind == Kind::Bool).then(|| text.into()))
}

fn typed(text: &str, kind: Kind, has_commas: bool) -> Option<Value> {
    let text = unguarded(text);
    match kind {
        _ if text == "null" => Some(Value::Null),
        Kind::Text => {
            Some(Value::from_json(text).ok().filter(|own| own.kind() == Kind::Text).unwrap_or_else(|| text.into()))
        }
        Kind::Bool => [("true", "yes", true), ("false", "no", false)]
            .into_iter()
            .find(|own| [own.0, own.1, &own.1[..1]].contains(&text.to_lowercase().as_str()))
            .map(|own| own.2.into()),
        Kind::Number => {
            number::parse(&if has_commas { text.replace(',', ".") } else { text.to_owned() }).map(Value::Number)
        }
        _ if kind.is_temporal() => Temporal::parse(text)?.converted(kind).map(Value::Temporal),
        _ => Value::from_json(text).ok(),
    }
}
