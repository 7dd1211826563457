//! `fewest.order` and `fewest.reduce`.

use std::path::PathBuf;

use fewest::command::{self, Failure};
use fewest::rank::{Budget, Level, ReduceOptions, Technique};
use fewest::records::{Gathered, Known, Sources};
use itertools::Itertools;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PySet};

use crate::arguments::{Arguments, Object, POSITIVE, entries, items, mismatch, whole};
use crate::call::{bad_input, guarded, patiently, refusal};
use crate::elements::Elements;

const LEVELS: [(&str, Level); 4] =
    [("line", Level::Line), ("branch", Level::Branch), ("function", Level::Function), ("file", Level::File)];

/// What is known of the tests.
enum Input {
    Files(Sources),
    Objects(Known),
}

#[pyfunction]
pub fn order<'py>(arguments: Bound<'py, PyDict>) -> PyResult<Vec<Object<'py>>> {
    guarded(|| rank(&Arguments(arguments), |suite, technique| suite.order(technique).map_err(bad_input)))
}

#[pyfunction]
pub fn reduce<'py>(arguments: Bound<'py, PyDict>) -> PyResult<Vec<Object<'py>>> {
    let arguments = &Arguments(arguments);
    guarded(|| {
        let is_by_time = arguments.choice("by", &[("count", false), ("time", true)])?.unwrap_or(false);
        let mut options = ReduceOptions::default();
        (options.effort, options.seed) = (arguments.whole("effort", POSITIVE)?.unwrap_or(1) as f64, arguments.seed()?);
        rank(arguments, move |suite, technique| {
            let costs = is_by_time.then(|| suite.costs().ok_or_else(|| needs_durations("by='time'"))).transpose()?;
            options.costs = costs.map(<[f64]>::to_vec);
            let reduction = suite.reduce(options).ok_or_else(|| bad_input("inputs must hold per-test coverage"))?;
            suite.order_of(&reduction.tests, technique).map_err(bad_input)
        })
    })
}

fn needs_durations(what: &str) -> Failure {
    bad_input(format!("{what} needs the tests' durations; give durations, JUnit XML or a history"))
}

/// The tests that `choose` gives, within the shard and the budget: the caller's keys, or the names in the files.
fn rank<'py>(
    arguments: &Arguments<'py>,
    choose: impl FnOnce(&Gathered, &Technique) -> Result<Vec<usize>, Failure> + Send + 'static,
) -> PyResult<Vec<Object<'py>>> {
    let (py, inputs) = (arguments.py(), arguments.required("inputs"));
    let (input, keys) = match inputs.cast::<PyMapping>() {
        Ok(_) => known(arguments, &inputs).map(|(known, keys)| (Input::Objects(known), Some(keys)))?,
        Err(_) => (Input::Files(sources(arguments)?), None),
    };
    if keys.as_ref().is_some_and(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let technique = word(arguments, "technique")?.unwrap_or_else(|| "default".to_owned());
    let (shard, budget): (_, Option<Budget>) = (shard(arguments)?, arguments.time_or("budget", command::budget)?);
    let (chosen, names) = patiently(py, move |_| {
        let technique = command::technique(&technique)?;
        let suite = match input {
            Input::Files(own) => command::gather_aloud(own, technique.level())?,
            Input::Objects(known) => Gathered::from(known),
        };
        let chosen = suite.within(choose(&suite, &technique)?, shard, budget);
        Ok((chosen.ok_or_else(|| needs_durations("a budget of time"))?, suite.names))
    })?;
    let test =
        |at: usize| keys.as_ref().map_or_else(|| names[at].as_str().into_bound_py_any(py), |keys| Ok(keys[at].clone()));
    chosen.into_iter().map(test).collect()
}

/// A name or a path.
fn word(arguments: &Arguments, name: &str) -> PyResult<Option<String>> {
    let path = |own: Object| own.extract::<PathBuf>().map_err(|_| mismatch(name, "a string or a path", &own));
    Ok(arguments.get(name).map(path).transpose()?.map(|path| path.to_string_lossy().into_owned()))
}

fn shard(arguments: &Arguments) -> PyResult<Option<(usize, usize)>> {
    let Some(given) = arguments.get("shard") else { return Ok(None) };
    let [index, count]: [Object; 2] =
        given.extract().map_err(|_| mismatch("shard", "a pair such as (1, 4)", &given))?;
    let count = whole("the count of shard", &count, 1..=100_000)?;
    Ok(Some((whole("the index of shard", &index, 1..=count)? as usize, count as usize)))
}

fn sources(arguments: &Arguments) -> PyResult<Sources> {
    arguments.refuse(&["durations", "failed", "changed"], "is for inputs in a dict; files take history and diff")?;
    let (inputs, history) = (arguments.paths("inputs")?, arguments.paths("history")?);
    if inputs.is_empty() && history.is_empty() {
        return Err(refusal("inputs must name per-test coverage or past runs"));
    }
    Ok(Sources {
        inputs,
        history,
        tests: arguments.path("tests")?,
        diff: word(arguments, "diff")?,
        level: arguments.choice("level", &LEVELS)?,
        seed: arguments.seed()?,
        ..Sources::default()
    })
}

/// Reads a dict of what each test covers, and gives its keys too.
fn known<'py>(arguments: &Arguments<'py>, inputs: &Object<'py>) -> PyResult<(Known, Vec<Object<'py>>)> {
    arguments.refuse(
        &["history", "diff", "tests", "level"],
        "is for inputs in files; a dict takes durations, failed and changed",
    )?;
    let py = arguments.py();
    let (keys, covered): (Vec<_>, Vec<_>) = entries("inputs", "a dict", inputs)?.into_iter().unzip();
    let mut elements = Elements::new(py);
    for row in covered {
        elements.add_row(items("what a test covers in inputs", "a set or a list", &row)?)?;
        py.check_signals()?;
    }
    let members = |name: &str| arguments.get(name).map(|own| items(name, "a set or a list", &own)).transpose();
    let durations = arguments.get("durations").map(|own| durations(&own, &keys)).transpose()?;
    let failed = members("failed")?.map(|own| PySet::new(py, own.collect::<PyResult<Vec<_>>>()?)).transpose()?;
    let failed = failed.map(|set| keys.iter().map(|own| set.contains(own)).try_collect()).transpose()?;
    let (covered, changed) = elements.finish(members("changed")?)?;
    let known = Known { covered, durations, failed, changed, seed: arguments.seed()? };
    Ok((known, keys))
}

fn durations(given: &Object, tests: &[Object]) -> PyResult<Vec<Option<f64>>> {
    let given = given.cast::<PyMapping>().map_err(|_| mismatch("durations", "a dict of seconds", given))?;
    let of_test = |test: &Object| {
        let Some(own) = given.contains(test)?.then(|| given.get_item(test)).transpose()? else { return Ok(None) };
        let seconds: f64 = own.extract().map_err(|_| mismatch(&format!("durations[{test:?}]"), "a number", &own))?;
        let is_time = (0.0..1e12).contains(&seconds);
        is_time
            .then_some(Some(seconds))
            .ok_or_else(|| refusal(format!("durations[{test:?}] cannot be {seconds:?} seconds")))
    };
    tests.iter().map(of_test).collect()
}
