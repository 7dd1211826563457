//! Reads suites and recorded traces: JSON, JSON lines, tables, and plain lists of events.

use std::path::Path;

use fewest_model::{Diagnostic, Grid, Source, read_bytes, unguarded};
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::json::{payload, shown_name, untyped};
use super::write::{VERSION, outputs_cell};
use super::{Mismatch, Observation, Refusal, Test};
use crate::interpreter::{Input, Interpreter, Step};
use crate::machine::{Machine, Semantics};
use crate::value::Value;

const OUTPUTS_CELL: &str = "outputs in a table";

/// A test of a file, played on its machine.
#[derive(Clone, Debug)]
pub struct Recorded<'m> {
    /// The part that the model allows.
    pub test: Test<'m>,
    /// The number of the first step that it does not, and why.
    pub refusal: Option<(usize, Refusal)>,
}

/// A test as it is written, with each step in the JSON of `gen`.
#[derive(Default)]
struct Written {
    machine: Option<String>,
    start: Json,
    steps: Vec<Json>,
}

/// The tests of a file, before they are played.
pub struct Stored {
    name: String,
    tests: Vec<Written>,
}

impl Stored {
    /// Reads the file once, as it may be a pipe.
    pub fn read(path: &Path) -> Result<Stored, Diagnostic> {
        Ok(Stored { name: path.display().to_string(), tests: read(path)? })
    }

    /// The names of the machines that it has tests of.
    pub fn machines(&self) -> Vec<String> {
        self.tests.iter().filter_map(|written| written.machine.clone()).unique().collect()
    }
}

fn read(path: &Path) -> Result<Vec<Written>, Diagnostic> {
    let (name, bytes) = (path.display().to_string(), read_bytes(path)?);
    Ok(match Source::decode(&*name, &bytes) {
        Ok(source) if source.text().trim_start().starts_with(['{', '[']) => of_json(&source)?,
        Ok(source) => {
            let mut grids = Grid::of_markdown(&source);
            grids.extend(Grid::parse(source.clone()).ok());
            grids.iter().find_map(of_grid).unwrap_or_else(|| of_lines(source.text()))
        }
        Err(_) => {
            let table = Grid::decode_all(&name, &bytes)?.iter().find_map(of_grid);
            table.ok_or_else(|| Diagnostic::error(format!("{name} has no column `event`")))?
        }
    })
}

/// Reads a file's tests of these machines. Tests of machines that are named in `others` are passed over.
///
/// With `is_strict`, a test also ends where the states, outputs or times that it records are not the model's.
pub fn read_suite<'m>(
    path: &Path,
    interpreters: &[&Interpreter<'m>],
    others: &[String],
    is_strict: bool,
) -> Result<Vec<Recorded<'m>>, Diagnostic> {
    play_suite(Stored::read(path)?, interpreters, others, is_strict)
}

/// As [`read_suite`], for a file that has been read.
pub fn play_suite<'m>(
    Stored { name, tests: written }: Stored,
    interpreters: &[&Interpreter<'m>],
    others: &[String],
    is_strict: bool,
) -> Result<Vec<Recorded<'m>>, Diagnostic> {
    // The only machine of a file may have been renamed since.
    let is_of_one = written.iter().filter_map(|own| own.machine.as_ref()).all_equal();
    let play = |written: Written| {
        let names = || interpreters.iter().map(|own| &*own.machine.name);
        let interpreter = match (&written.machine, interpreters) {
            (Some(wanted), _) if names().contains(&&**wanted) => {
                interpreters.iter().find(|own| own.machine.name == *wanted)
            }
            (Some(wanted), _) if others.contains(wanted) => return None,
            (_, [only]) if is_of_one => Some(only),
            _ => None,
        };
        let missing = || match &written.machine {
            Some(wanted) => Diagnostic::error(format!("{name} tests `{wanted}`, which the model lacks"))
                .with_nearest(wanted, names()),
            None => Diagnostic::error(format!("{name} does not say which machine it tests"))
                .with_help("pick one with --capsule"),
        };
        Some(interpreter.map(|interpreter| play(interpreter, &written, is_strict)).ok_or_else(missing))
    };
    written.into_iter().filter_map(play).collect()
}

/// The items of a list, a suite, or a GitHub matrix with its batches; or else the value itself.
fn listed(mut value: Json) -> Vec<Json> {
    if let Some(jobs) = value.get_mut("include").and_then(Json::as_array_mut) {
        return std::mem::take(jobs).into_iter().flat_map(listed).collect();
    }
    match value {
        Json::Array(items) => items,
        mut value if value["tests"].is_array() => listed(value["tests"].take()),
        value => vec![value],
    }
}

fn of_json(source: &Source) -> Result<Vec<Written>, Diagnostic> {
    let values: Vec<Json> = serde_json::Deserializer::from_str(source.text())
        .into_iter()
        .try_collect()
        .map_err(|error| source.json_error(source.text(), &error).within("this is not JSON"))?;
    if let Some(version) = values.iter().find_map(|own| own.get("version")?.as_u64()).filter(|&own| own != VERSION) {
        return Err(Diagnostic::error(format!(
            "{} has version {version}, and only version {VERSION} can be read",
            source.name()
        )));
    }
    let (mut tests, mut is_open) = (Vec::<Written>::new(), false);
    for value in values.into_iter().flat_map(listed) {
        let text = |name: &str| value[name].as_str().map(str::to_owned);
        if let Some(steps) = [&value, &value["steps"], &value["events"]].into_iter().find_map(Json::as_array) {
            tests.push(Written { machine: text("machine"), start: value["start"].clone(), steps: steps.clone() });
            is_open = false;
        } else if value.get("start").is_some() {
            tests.push(Written { machine: text("start"), start: value, steps: Vec::new() });
            is_open = true;
        } else if event_of(&value).is_some() {
            tests.extend((!std::mem::replace(&mut is_open, true)).then(Written::default));
            tests.last_mut().into_iter().for_each(|test| test.steps.push(value.clone()));
        } else {
            let error = Diagnostic::error(format!(
                "{} holds {}, which is no test and no step",
                source.name(),
                crate::brief(&value.to_string())
            ));
            return Err(error.with_help("a test has `steps`, and a step has an `event`"));
        }
    }
    Ok(tests)
}

/// The tests of a table that has a column of events. Rows above its heading are a title.
fn of_grid(grid: &Grid) -> Option<Vec<Written>> {
    let is_event = |text: &str| text.eq_ignore_ascii_case("event") || text.eq_ignore_ascii_case("events");
    let top = grid.rows.iter().take(20).position(|row| row.cells.iter().any(|cell| is_event(&cell.text)))?;
    let headings = grid.rows[top]
        .cells
        .iter()
        .map(|cell| if is_event(&cell.text) { "event".to_owned() } else { cell.text.to_lowercase() })
        .collect_vec();
    let (mut tests, mut current) = (Vec::<Written>::new(), None);
    // Only in a generated table is it known how outputs are spelled.
    let has_outputs = ["outputs", "transitions"].iter().all(|name| headings.iter().any(|own| own == name));
    for row in &grid.rows[top + 1..] {
        let cell = |name: &str| {
            let text = &row.cells.get(headings.iter().position(|own| own == name)?)?.text;
            Some(unguarded(text).to_owned()).filter(|text| !text.is_empty())
        };
        let list = |name: &str| cell(name).map(|text| text.split(';').map(|own| own.trim().to_owned()).collect_vec());
        let parsed = |name: &str| cell(name).map(|text| serde_json::from_str(&text).unwrap_or(Json::String(text)));
        if tests.is_empty() || cell("test").is_some() && cell("test") != current {
            current = cell("test");
            tests.push(Written { machine: cell("machine"), ..Written::default() });
        }
        let step = json!({
            "event": cell("event").unwrap_or_default(),
            "args": parsed("args"),
            "after": parsed("after"),
            "transitions": list("transitions"),
            "states": list("states").or(list("state")),
            OUTPUTS_CELL: has_outputs.then(|| cell("outputs").unwrap_or_default()),
        });
        match tests.last_mut() {
            Some(test) if cell("step").as_deref() == Some("0") => test.start = step,
            test => test?.steps.push(step),
        }
    }
    Some(tests)
}

/// An event on each line, perhaps with its arguments in JSON. An empty line starts a new test, and `#` a comment.
fn of_lines(text: &str) -> Vec<Written> {
    let step = |line: &str| {
        let (event, written) = line.split_at(line.find(['{', '[']).unwrap_or(line.len()));
        let arguments =
            serde_json::from_str(written).unwrap_or(if written.is_empty() { Json::Null } else { json!(written) });
        json!({"event": event.trim(), "args": arguments})
    };
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect_vec();
    let tests = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    tests.map(|lines| Written { steps: lines.iter().copied().map(step).collect(), ..Written::default() }).collect()
}

/// The step's event, also as SCION's scripts and GraphWalker's output name it.
fn event_of(step: &Json) -> Option<&str> {
    [step, &step["event"], &step["event"]["name"], &step["name"], &step["currentElementName"]]
        .into_iter()
        .find_map(Json::as_str)
}

fn arguments_of(step: &Json) -> &Json {
    [&step["args"], &step["data"], &step["event"]["data"]].into_iter().find(|own| !own.is_null()).unwrap_or(&Json::Null)
}

fn play<'m>(interpreter: &Interpreter<'m>, written: &Written, is_strict: bool) -> Recorded<'m> {
    let mut test = Test::new(interpreter.machine);
    let mut steps = [&written.start].into_iter().chain(&written.steps).enumerate();
    let refusal = steps.find_map(|(at, step)| Some((at, play_step(interpreter, &mut test, step, is_strict).err()?)));
    Recorded { test, refusal }
}

fn play_step(interpreter: &Interpreter, test: &mut Test, written: &Json, is_strict: bool) -> Result<(), Refusal> {
    let machine = test.machine;
    let seen = Observation::of(written.get("expect").unwrap_or(written)).filter(|_| is_strict).unwrap_or_default();
    // A chart drops any event, but one that it never waits for is more likely a slip, unless its effect is on record.
    let is_foreign =
        |event: &&str| !machine.transitions.iter().flat_map(|own| &own.triggers).any(|own| own.matches(event));
    let is_doubtful =
        is_strict && machine.semantics == Semantics::Scxml && !test.moves.is_empty() && seen.states.is_none();
    if let Some(event) = event_of(written).filter(|_| is_doubtful).filter(is_foreign) {
        let near = fewest_model::nearest(event, machine.inputs.iter().map(|own| &*own.name));
        let help = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        return Err(Refusal::Invalid(format!("no transition waits for `{}`{help}", crate::brief(event))));
    }
    let mut first_refusal = None;
    for input in inputs(machine, test, written).map_err(Refusal::Invalid)? {
        // The clock of a trace may be a little off, but a step that names its transitions was generated.
        let after = written["after"].as_u64().filter(|_| is_strict && written["transitions"].is_array());
        if let Some(after) = after.filter(|&after| after != input.after) {
            return Err(Refusal::Invalid(format!("it waits {after} ms, where the timer has {} ms left", input.after)));
        }
        let refusal = match test.preview(interpreter, &input) {
            Ok(step) => {
                match seen.mismatch(machine, &step).or_else(|| other_outputs(written, &step).filter(|_| is_strict)) {
                    Some(mismatch) => Refusal::Invalid(format!(
                        "it records {mismatch}, where the model has {}",
                        super::expectation(machine, &step)
                    )),
                    None => {
                        test.moves.push((input, step));
                        return Ok(());
                    }
                }
            }
            Err(refusal) => refusal,
        };
        first_refusal.get_or_insert(refusal);
    }
    first_refusal.map_or(Ok(()), Err)
}

fn other_outputs(written: &Json, step: &Step) -> Option<Mismatch> {
    let bare = |text: &str| text.replace(char::is_whitespace, "");
    (bare(written[OUTPUTS_CELL].as_str()?) != bare(&outputs_cell(step))).then_some(Mismatch::WrongOutput)
}

/// The inputs that a written step may mean. There are none if it only names the vertex that a walk is in.
fn inputs(machine: &Machine, test: &Test, written: &Json) -> Result<Vec<Input>, String> {
    let arguments = arguments_of(written);
    let Some((_, last)) = test.moves.last() else {
        return Ok(vec![Input::new("", payload(&machine.start_parameters, arguments)?)]);
    };
    let event = event_of(written).ok_or("it names no event")?;
    let mut input = Input { after: written["after"].as_u64().unwrap_or(0), ..Input::new(event, Value::Undefined) };
    let timer = last.configuration.timers.iter().find(|timer| &*timer.message.event == event);
    match (machine.semantics, machine.inputs.iter().find(|own| &*own.name == event), timer) {
        (Semantics::Walk, ..) => {
            let is_named =
                |&edge: &usize| machine.transitions[edge].triggers.first().map_or("", |own| &own.event) == event;
            let leaving = last.configuration.active().flat_map(|state| &machine.states[state].outgoing);
            let mut edges = leaving.copied().filter(is_named).collect_vec();
            let id = written["transition"].as_str().or(written["transitions"][0].as_str());
            edges.sort_by_key(|&edge| Some(&*machine.transitions[edge].name) != id);
            if edges.is_empty() && last.configuration.active().any(|state| shown_name(machine, state) == event) {
                return Ok(Vec::new());
            }
            let chosen = edges.into_iter().map(|edge| Input { edge: Some(edge), ..input.clone() });
            return Ok(chosen.chain([input.clone()]).collect());
        }
        (_, _, Some(timer)) => {
            let latest = last.configuration.time_left().unwrap_or(u64::MAX);
            (input.message, input.after) = (timer.message.clone(), timer.left.unwrap_or(input.after.min(latest)));
        }
        (Semantics::UmlRt, Some(own), _) => input.message.payload = payload(&own.parameters, arguments)?,
        (_, event, _) if arguments.is_null() || *arguments == json!({}) => {
            if event.is_some_and(|event| event.parameters.iter().any(|own| !own.name.is_empty())) {
                input.message.payload = Value::record([]);
            }
        }
        _ => input.message.payload = untyped(arguments),
    }
    Ok(vec![input])
}
