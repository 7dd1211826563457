//! Writes tests with their expected outputs.

use fewest_model::{OwnColumn, Space, Suite, SuiteFormat, WriteError, test_ids};
use itertools::Itertools;

use crate::compare::dotted;
use crate::model::{Model, Test};
use crate::value::{Name, Value};

pub(super) const VERSION: i64 = 1;

/// The column that says which rules a test fires.
pub(super) const RULES: &str = "rules";

impl Model {
    /// Each test's id: a hash of its inputs alone.
    pub fn ids(&self, tests: &[Test]) -> Vec<String> {
        test_ids(
            tests.iter().map(|test| {
                test.inputs.leaves().iter().sorted().map(|(name, value)| format!("{name:?}{value}")).collect()
            }),
        )
    }

    /// The rules that fire in a test, counted from 1, under the names of their tables.
    pub fn fired<'m>(&'m self, test: &Test) -> Vec<(&'m str, Vec<usize>)> {
        let rules = |name: &str| {
            let hits = test.hits.iter().filter(|hit| self.tables()[hit.table].name == name);
            hits.flat_map(|hit| &hit.rules).map(|rule| rule + 1).unique().collect_vec()
        };
        let names =
            test.hits.iter().map(|hit| hit.table).sorted().map(|table| self.tables()[table].name.as_str()).unique();
        names.map(|name| (name, rules(name))).filter(|own| !own.1.is_empty()).collect()
    }

    /// The content of a file that holds the tests: the same bytes on every machine.
    pub fn write(&self, tests: &[Test], format: SuiteFormat) -> Result<Vec<u8>, WriteError> {
        if format.is_table() {
            return Suite::of_columns(self.columns(tests)).write(&Space::default(), format);
        }
        let object = |(test, id): (&Test, String)| {
            let numbers = |rules: Vec<usize>| Value::list(rules.into_iter().map(|rule| Value::from(rule as i64)));
            let rules =
                Value::record(self.fired(test).into_iter().map(|(table, rules)| (Name::from(table), numbers(rules))));
            format!(r#"{{"id":"{id}","values":{},"expect":{},"{RULES}":{rules}}}"#, test.inputs, test.outputs)
        };
        let objects = tests.iter().zip(self.ids(tests)).map(object).collect_vec();
        if format == SuiteFormat::Github {
            return Ok(fewest_model::github_matrix(&objects).into_bytes());
        }
        Ok(format!("{{\"version\":{VERSION},\"tests\":[\n{}\n]}}\n", objects.join(",\n")).into_bytes())
    }

    fn columns(&self, tests: &[Test]) -> Vec<OwnColumn> {
        let column =
            |name: String, cell: &dyn Fn(&Test) -> String| OwnColumn { name, cells: tests.iter().map(cell).collect() };
        let (inputs, mut columns) = (self.input_names(), Vec::new());
        columns.extend(inputs.iter().map(|name| column(name.clone(), &|test| cell(dotted(&test.inputs, name)))));
        let outputs = tests.iter().flat_map(|test| test.outputs.leaves()).map(|leaf| leaf.0).unique().collect_vec();
        for name in outputs.iter().filter(|name| !outputs.iter().any(|other| other.starts_with(&format!("{name}.")))) {
            let heading = if inputs.contains(name) { format!("{}{name}", super::read::EXPECTED) } else { name.clone() };
            columns.push(column(heading, &|test| cell(dotted(&test.outputs, name))));
        }
        let is_alone = self.written_tables().count() == 1;
        let of_table = |(table, rules): (&str, Vec<usize>)| {
            if is_alone { rules.iter().join(" ") } else { format!("{table} {}", rules.iter().join(" ")) }
        };
        let heading = if columns.iter().any(|own| own.name == RULES) { "rules fired" } else { RULES };
        columns.push(column(heading.to_owned(), &|test| self.fired(test).into_iter().map(of_table).join(", ")));
        columns
    }
}

/// Text is bare unless it would read back as something else.
fn cell(value: Option<&Value>) -> String {
    match value.unwrap_or(&Value::Null) {
        text @ Value::Text(own)
            if own.is_empty() || own.trim() != &**own || &**own == "null" || own.starts_with('"') =>
        {
            text.to_string()
        }
        value => value.plain(),
    }
}
