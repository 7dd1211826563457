//! Writes tests with what they expect.

use fewest_model::{OwnColumn, Space, Suite, SuiteFormat, WriteError, test_ids};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::{Test, arguments, expectation, request};
use crate::interpreter::{Input, Step};
use crate::machine::Semantics;

pub(super) const VERSION: u64 = 1;

/// In a table, what stands for further outputs that the model does not know.
const MORE: &str = "...";

/// Each test's id: a hash of its machine's name and its inputs.
pub fn ids(tests: &[Test]) -> Vec<String> {
    test_ids(tests.iter().map(Test::requests))
}

impl Test<'_> {
    /// What an adapter is sent for the start or a step.
    pub fn request(&self, at: usize) -> Json {
        let (input, step) = &self.moves[at];
        if at == 0 {
            return json!({"start": self.machine.name, "args": arguments(&input.message.payload)});
        }
        let mut request = request(input);
        if let Some(&edge) = step.transitions.first().filter(|_| self.machine.semantics == Semantics::Walk) {
            request["transition"] = json!(self.machine.transitions[edge].name);
        }
        request
    }

    /// All that an adapter is sent, a line for each request.
    pub fn requests(&self) -> String {
        (0..self.moves.len()).map(|at| self.request(at)).join("\n")
    }

    fn names(&self, step: &Step) -> Vec<&str> {
        step.transitions.iter().map(|&transition| &*self.machine.transitions[transition].name).collect()
    }

    fn json(&self, id: &str) -> String {
        let outcome = |mut head: Json, step: &Step| {
            (head["transitions"], head["expect"]) = (json!(self.names(step)), expectation(self.machine, step));
            head
        };
        let mut moves = self.moves.iter();
        let start = moves.next().map(|(input, step)| outcome(json!({"args": arguments(&input.message.payload)}), step));
        let steps = moves.map(|(input, step)| outcome(request(input), step)).join(",\n  ");
        format!(
            "{{\"id\":\"{id}\",\"machine\":{},\"start\":{},\"steps\":[\n  {steps}]}}",
            json!(self.machine.name),
            json!(start)
        )
    }
}

/// The content of a file that holds the tests. JSON also gets the fields of the object `head`.
pub fn write(tests: &[Test], format: SuiteFormat, head: impl Serialize) -> Result<Vec<u8>, WriteError> {
    if format.is_table() {
        return Suite::of_columns(columns(tests)).write(&Space::default(), format);
    }
    let objects = tests.iter().zip(ids(tests)).map(|(test, id)| test.json(&id));
    if format == SuiteFormat::Github {
        let objects = objects.map(|object| object.replace("\n  ", "")).collect_vec();
        return Ok(fewest_model::github_matrix(&objects).into_bytes());
    }
    let head = serde_json::to_string(&head).unwrap_or_default();
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(&head).unwrap_or_default();
    let fields = fields.iter().map(|(name, field)| format!("{}:{field},\n", json!(name))).join("");
    Ok(format!("{{\"version\":{VERSION},\"kind\":\"machine\",{fields}\"tests\":[\n{}\n]}}\n", objects.format(",\n"))
        .into_bytes())
}

/// Arguments as a cell has them: nothing if there are none.
fn cell(arguments: &Json) -> String {
    if *arguments == json!({}) { String::new() } else { arguments.to_string() }
}

pub(super) fn outputs_cell(step: &Step) -> String {
    let outputs = step.outputs.iter().map(|output| format!("{}{}", output.event, cell(&arguments(&output.payload))));
    outputs.chain(step.open_outputs.map(|_| MORE.to_owned())).join("; ")
}

/// Inputs as people read them, the start first. Of more than `most` steps, only the last are shown.
pub fn spelled<'a>(inputs: impl ExactSizeIterator<Item = &'a Input>, most: usize) -> String {
    let skipped = inputs.len().saturating_sub(most + 1);
    let spell = |(at, input): (usize, &Input)| {
        let (event, arguments) = (&*input.message.event, cell(&arguments(&input.message.payload)));
        match (at, event) {
            (0, _) if arguments.is_empty() => None,
            (0, _) => Some(format!("the start with {arguments}")),
            _ if at <= skipped => (at == 1).then(|| format!("{skipped} steps")),
            (_, "") => Some("an edge without a name".to_owned()),
            _ if input.after > 0 => Some(format!("{event}{arguments} after {} ms", input.after)),
            _ => Some(format!("{event}{arguments}")),
        }
    };
    Some(inputs.enumerate().filter_map(spell).join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or("the start".to_owned())
}

/// A row for each step. The start has one too, numbered 0, if it has anything to say.
fn columns(tests: &[Test]) -> Vec<OwnColumn> {
    const NAMES: [&str; 9] = ["test", "machine", "step", "after", "event", "args", "transitions", "states", "outputs"];
    let mut columns = NAMES.map(|name| OwnColumn { name: name.to_owned(), cells: Vec::new() });
    for (test, number) in tests.iter().zip(1..) {
        let is_told = |(at, (input, step)): &(usize, &(Input, Step))| {
            *at > 0
                || test.steps() == 0
                || !step.outputs.is_empty()
                || !cell(&arguments(&input.message.payload)).is_empty()
        };
        for (at, (input, step)) in test.moves.iter().enumerate().filter(is_told) {
            let expect = expectation(test.machine, step);
            let states = expect["states"].as_array().into_iter().flatten().filter_map(Json::as_str).join("; ");
            let cells = [
                format!("{number}"),
                test.machine.name.clone(),
                at.to_string(),
                if input.after == 0 { String::new() } else { input.after.to_string() },
                input.message.event.to_string(),
                cell(&arguments(&input.message.payload)),
                test.names(step).join("; "),
                states,
                outputs_cell(step),
            ];
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.cells.push(cell));
        }
    }
    let is_shown = |column: &OwnColumn| match &*column.name {
        "machine" => {
            !tests.iter().all(|test| test.machine.semantics != Semantics::UmlRt) || !column.cells.iter().all_equal()
        }
        "after" | "args" | "outputs" => column.cells.iter().any(|cell| !cell.is_empty()),
        _ => true,
    };
    columns.into_iter().filter(is_shown).collect()
}
