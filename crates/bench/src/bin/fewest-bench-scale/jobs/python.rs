//! Cases that go through the Python module.

use anyhow::Result;
use fewest_bench::inputs::Parameters;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::group::{Group, write};

/// The arguments for a model of parameters, and for `tests` drawn from it.
pub fn job(model: &Parameters, tests: usize, units: usize) -> Json {
    let values = |size: usize| (0..size).map(|value| format!("v{value}")).collect_vec();
    let parameters: Json = model.sizes.iter().enumerate().map(|(at, &size)| (format!("p{at}"), values(size))).collect();
    json!({"model": parameters, "constraints": model.constraints("\"").collect_vec(), "tests": tests, "units": units})
}

/// Measures a function of calls.py, if there is a Python.
pub fn case(group: &mut Group, case: &str, function: &str, job: &Json) -> Result<()> {
    let Some(python) = &group.bench.arguments.python else { return Ok(()) };
    let [script, job] =
        [write("calls", "py", include_str!("../calls.py"))?, write(case, "call.json", job.to_string())?];
    group.call(case, &[python.into(), script.into(), function.into(), job.into()])
}
