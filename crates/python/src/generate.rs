//! `fewest.generate`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use fewest::command::{self, Failure, SampledTests};
use fewest::covering::{self, Budget, GenerateError, Method, Options};
use fewest::model::{Space, Suite};
use itertools::Itertools;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Arguments, Object, POSITIVE};
use crate::call::{Stop, bad_input, briefly, guarded, patiently, refusal, warn};
use crate::model::{AnyModel, Model};
use crate::{probe, witness};

pub const METHODS: [(&str, Method); 2] = [("covering", Method::Covering), ("locating", Method::Locating)];

/// The memory and the cores. Finding them out takes as long as a small job.
static MACHINE: LazyLock<(u64, usize)> = LazyLock::new(|| (command::memory(), command::cores()));

static LAST_SEARCH_NANOS: AtomicU64 = AtomicU64::new(0);

/// How long the engine alone took for the last suite, so that a benchmark can tell what the binding adds.
#[pyfunction]
pub fn last_search_seconds() -> f64 {
    LAST_SEARCH_NANOS.load(Ordering::Relaxed) as f64 / 1e9
}

#[pyfunction]
pub fn generate<'py>(arguments: Bound<'py, PyDict>) -> PyResult<Object<'py>> {
    let arguments = &Arguments(arguments);
    guarded(|| match AnyModel::read(arguments)? {
        AnyModel::Other(path) => crate::command::generate(arguments, path),
        AnyModel::Parameters(mut model) => {
            arguments.refuse(&["goal"], "is not for a model of parameters")?;
            probe::list_numbers(arguments.py(), &mut model)?;
            model.list_functions(arguments.py(), |_| true)?;
            let (suite, _) = cover_combinations(arguments, &model)?;
            Ok(model.objects.dicts(arguments.py(), &model.space, &suite)?.into_any())
        }
    })
}

/// The suite that the arguments ask for, and whether it covers everything.
pub fn cover_combinations(arguments: &Arguments, model: &Model) -> PyResult<(Suite, bool)> {
    let (py, options) = (arguments.py(), options(arguments, model)?);
    let (old, strays) = arguments.get("keep").map(|own| model.suite("keep", &own)).transpose()?.unwrap_or_default();
    for stray in strays {
        warn(py, &format!("keep[{}] is mended, as {}", stray.test, stray.complaint))?;
    }
    let Options { strength, seed, method, most_rows, .. } = options;
    let unlisted = model.functions.iter().find(|own| !own.is_listed);
    if let Some(function) = unlisted.filter(|_| method == Method::Locating || !old.numbers.is_empty()) {
        return Err(function.too_large(""));
    }
    let (space, contradiction) = (Arc::clone(&model.space), model.contradiction());
    let (given, kept) = (old.rows(), old.tests.len() + space.seeds.len());
    let is_brief = is_brief(&space, &options) && kept == 0;
    let job = move |stop: &Stop| extend(&space, &old, options, stop, contradiction);
    let (mut suite, mut mended, mut is_complete) = if is_brief { briefly(py, job) } else { patiently(py, job) }?;
    if unlisted.is_some() {
        let mut rows = witness::complete(py, model, (&suite.rows(), kept), strength, seed)?;
        mended.extend(
            given
                .iter()
                .zip(&rows)
                .positions(|(old, new)| old.iter().zip(new).any(|(old, new)| old.is_some() && old != new)),
        );
        is_complete = most_rows.is_none_or(|most| rows.len() <= most);
        rows.truncate(most_rows.unwrap_or(usize::MAX));
        suite = Suite::new(&model.space, &rows);
    }
    if !mended.is_empty() {
        warn(py, &format!("the constraints forbid keep[{}]; mended", mended.iter().sorted().dedup().join("], keep[")))?;
    }
    for test in 0..suite.tests.len() {
        if let Some(function) = model.broken_by(py, &suite, test)? {
            let reason = if test < kept { "which is to be kept" } else { "so it depends on more than its arguments" };
            return Err(refusal(format!("{} forbids test {test}, {reason}", function.title)));
        }
    }
    Ok((suite, is_complete))
}

/// Whether the search is a fast and plain one over few combinations.
fn is_brief(space: &Space, options: &Options) -> bool {
    const FEW: f64 = 100_000.0;
    let is_plain = space.constraints.is_empty() && space.groups.is_empty() && options.method == Method::Covering;
    let values = space.parameters.iter().map(|own| own.choices.len() as f64).sum::<f64>();
    let combinations = (1..=options.strength).map(|place| values / place as f64).product::<f64>();
    let has_own_strength = space.parameters.iter().any(|own| own.strength.is_some());
    options.budget == Budget::Fast && is_plain && !has_own_strength && combinations <= FEW
}

fn options(arguments: &Arguments, model: &Model) -> PyResult<Options> {
    let effort = arguments.whole("effort", POSITIVE)?.map(|effort| Budget::Effort(effort as u32));
    let budgets = [arguments.flag("fast")?.then_some(Budget::Fast), effort, arguments.time()?.map(Budget::Time)];
    let budget =
        budgets.into_iter().flatten().at_most_one().map_err(|_| refusal("give only one of fast, effort and time"))?;
    Ok(Options {
        strength: model.strength(arguments)?,
        method: arguments.choice("method", &METHODS)?.unwrap_or_default(),
        budget: budget.unwrap_or(Budget::Effort(1)),
        seed: arguments.seed()?,
        threads: arguments.count("jobs", POSITIVE)?.unwrap_or(MACHINE.1),
        most_rows: arguments.count("n", POSITIVE)?,
        memory: MACHINE.0,
        ..Options::default()
    })
}

/// A suite that starts with the `old` one, the places of the old tests that had to change, and whether it is complete.
fn extend(
    space: &Space,
    old: &Suite,
    mut options: Options,
    stop: &Stop,
    contradiction: impl Fn() -> Failure,
) -> Result<(Suite, Vec<usize>, bool), Failure> {
    let sampled = SampledTests::of(old, space)?;
    let no_room = |_| bad_input(format!("keep has {} tests, so n leaves room for no more", old.tests.len()));
    sampled.make_room(old, space, &mut options).map_err(no_room)?;
    let start = Instant::now();
    let mut generated = covering::generate(space, &options, stop).map_err(|error| match error {
        GenerateError::Contradiction => contradiction(),
        GenerateError::TooLarge { combinations, bytes, fitting_strength } => {
            let cure =
                fitting_strength.map_or("no strength would fit".to_owned(), |t| format!("strength={t} would fit"));
            command::refusal_of_size(combinations, bytes, options.memory, &cure)
        }
        GenerateError::TooManyKept { .. } => bad_input(format!("n is too small: {error}")),
        GenerateError::Stopped => bad_input(error),
    })?;
    LAST_SEARCH_NANOS.store(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    let suite = sampled.join(old, space, &mut generated);
    let mended = generated.kept.iter().positions(|kept| !kept.changed.is_empty()).collect();
    Ok((suite, mended, generated.covered == generated.required))
}
